//! The objects in the store's namespace at the end of a run, in a form that two runs can be compared in.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

/// Statements, each with how often it holds. One names an object, as `Pod store-*` does, or also one of its fields, as
/// `Pod store-* /metadata/labels/app = "store"` does.
pub type Objects = BTreeMap<String, u32>;

/// What is expected of the objects.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct EndState {
    /// How often each statement must hold, which may be never.
    pub has: Objects,
    /// If it is given, no other statement may hold but of these kinds, objects and fields.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nothing_else_but: Option<BTreeSet<String>>,
}

/// A statement that does not hold as often as it should.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference<'a> {
    /// The statement.
    pub statement: &'a str,
    /// How often it should hold.
    pub expected: u32,
    /// How often it does.
    pub found: u32,
}

impl EndState {
    /// All that two runs have in common, which leaves open whatever differs between them.
    pub fn common_to(one: &Objects, other: &Objects) -> Self {
        let field = |statement: &str| statement.split(" = ").next().unwrap_or_default().to_owned();
        let fields = [one, other].map(|run| BTreeSet::from_iter(run.keys().map(|it| field(it))));
        let differing = one.keys().chain(other.keys()).filter(|it| one.get(*it) != other.get(*it));
        let parent = |field: &str| match field.rsplit_once('/') {
            Some((parent, _)) => parent.trim_end().to_owned(),
            None => field.split(' ').next().unwrap_or_default().to_owned(),
        };
        // Where each run has a name that the other lacks, a third may make up yet another.
        let parents_of_its_own = |[own, rest]: [usize; 2]| {
            let is_own = |subject: &String| !fields[rest].iter().any(|it| covers(subject, it));
            let outermost = |field: &String| {
                std::iter::successors(Some(field.clone()), |it| Some(parent(it)).filter(|up| up != it))
                    .take_while(is_own)
                    .last()
            };
            BTreeSet::from_iter(
                fields[own].difference(&fields[rest]).filter_map(outermost).map(|it| parent(&it)),
            )
        };
        let made_up = &parents_of_its_own([0, 1]) & &parents_of_its_own([1, 0]);
        let all: BTreeSet<String> = differing.map(|it| field(it)).chain(made_up).collect();
        let is_widest = |it: &&String| !all.iter().any(|other| other != *it && covers(other, it));
        let open: BTreeSet<String> = all.iter().filter(is_widest).cloned().collect();
        let mut has = one.clone();
        has.retain(|statement, _| !open.iter().any(|it| covers(it, statement)));
        Self { has, nothing_else_but: Some(open) }
    }

    /// An object that is missing or left over is one difference, and its fields are none.
    pub fn differences<'a>(&'a self, found: &'a Objects) -> Vec<Difference<'a>> {
        let is_closed = |statement: &&String| {
            self.nothing_else_but.as_ref().is_some_and(|open| !open.iter().any(|it| covers(it, statement)))
        };
        let statements: BTreeSet<&String> = self.has.keys().chain(found.keys().filter(is_closed)).collect();
        let mut differences: Vec<Difference<'a>> = Vec::new();
        for statement in statements {
            let [expected, found] = [&self.has, found].map(|it| it.get(statement).copied().unwrap_or(0));
            if expected != found && !differences.last().is_some_and(|it| covers(it.statement, statement)) {
                differences.push(Difference { statement, expected, found });
            }
        }
        differences
    }
}

/// Whether a statement is about this kind, object or field, or something in it.
fn covers(subject: &str, statement: &str) -> bool {
    statement.strip_prefix(subject).is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '/']))
}

impl fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} found, {} expected", self.statement, self.found, self.expected)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const USUAL: [&str; 6] =
        ["Pod p", "Pod p /spec/node = 1", "Pod p /spec/size = 1", "Map m", "Map m /data/a1 = 1", "Job a"];

    fn objects(changes: &str) -> Objects {
        let mut objects = Objects::from_iter(USUAL.map(|it| (it.to_owned(), 1)));
        for (sign, statement) in changes.split(", ").filter(|it| !it.is_empty()).map(|it| it.split_at(1)) {
            match sign {
                "+" => *objects.entry(statement.to_owned()).or_default() += 1,
                _ => objects.retain(|it, _| !covers(statement, it)),
            }
        }
        objects
    }

    #[rstest]
    #[case::the_same("", "")]
    #[case::a_value_that_varies("-Pod p /spec/node, +Pod p /spec/node = 3", "")]
    #[case::a_key_that_varies("-Map m /data, +Map m /data/a3 = 1", "")]
    #[case::a_name_that_varies("+Job c, +Job c /spec/x = 1", "")]
    #[case::a_missing_object("-Pod p", "Pod p: 0 found, 1 expected")]
    #[case::one_too_many("+Pod p, +Pod p /spec/size = 1", "Pod p: 2 found, 1 expected")]
    #[case::a_longer_name("+Pod p2, +Pod p2 /spec/node = 1", "Pod p2: 1 found, 0 expected")]
    #[case::a_longer_kind("+JobSet s", "JobSet s: 1 found, 0 expected")]
    #[case::a_new_field("+Pod p /spec/nodes = 1", "Pod p /spec/nodes = 1: 1 found, 0 expected")]
    #[case::a_lost_field("-Pod p /spec/size", "Pod p /spec/size = 1: 0 found, 1 expected")]
    fn only_what_two_runs_agree_on_is_expected_of_a_third(#[case] third: &str, #[case] differences: &str) {
        let second = objects(
            "-Pod p /spec/node, +Pod p /spec/node = 2, -Map m /data, +Map m /data/a2 = 1, -Job a, +Job b, +Pod rare, +Pod p /spec/rare = 1",
        );
        let (expected, third) = (EndState::common_to(&objects(""), &second), objects(third));
        assert_eq!(
            Vec::from_iter(expected.differences(&third).iter().map(ToString::to_string)).join("; "),
            differences
        );
    }

    #[test]
    fn without_a_list_of_exceptions_only_what_is_named_counts() {
        let expected =
            EndState { has: [("Pod p".into(), 1), ("Job j".into(), 0)].into(), nothing_else_but: None };
        assert_eq!(["", "+Job k", "+Job j"].map(|it| expected.differences(&objects(it)).len()), [0, 0, 1]);
    }
}
