//! What every report says of a run: each cause once, and the time that was excused.

use std::collections::BTreeSet;

use crate::verdict::{CheckReport, Excuse, RunReport, Verdict};

/// Up to this many checks that share a cause are named. More are counted.
const NAMED: usize = 3;

/// The checks that say the same thing, as after a failed set-up.
pub(super) struct Cause<'a> {
    pub verdict: Verdict,
    pub checks: String,
    pub headline: String,
    /// The evidence that no earlier cause has shown.
    pub detail: Vec<&'a str>,
}

/// The causes of some of a run's checks, in their order.
pub(super) fn causes_of<'a>(
    run: &RunReport,
    checks: impl Iterator<Item = &'a CheckReport>,
) -> Vec<Cause<'a>> {
    let mut groups: Vec<Vec<&CheckReport>> = Vec::new();
    for check in checks {
        match groups.iter_mut().find(|it| (it[0].verdict, &it[0].message) == (check.verdict, &check.message))
        {
            Some(group) => group.push(check),
            None => groups.push(vec![check]),
        }
    }
    let mut shown: BTreeSet<&str> = BTreeSet::new();
    let cause = |group: Vec<&'a CheckReport>| {
        let checks = match group.len() {
            ..=NAMED => group.iter().map(|check| check.name.as_str()).collect::<Vec<_>>().join(", "),
            count if count == run.checks.len() => "all checks".to_owned(),
            count => format!("{count} checks"),
        };
        let detail: Vec<&str> =
            group[0].detail.iter().map(String::as_str).filter(|it| !shown.contains(it)).collect();
        shown.extend(&detail);
        Cause { verdict: group[0].verdict, checks, headline: group[0].headline(), detail }
    };
    groups.into_iter().map(cause).collect()
}

/// The seconds that were excused in all, if the clients ever started.
pub(super) fn excused_seconds(run: &RunReport) -> Option<f64> {
    Some(run.excused.as_ref()?.iter().fold(0.0, |sum, excuse| sum + excuse.seconds))
}

/// A line for each excused time, or one that says that there was none.
pub(super) fn excuses(run: &RunReport) -> Vec<String> {
    let line = |Excuse { at_seconds, seconds, reason }: &Excuse| {
        format!("excused: {seconds:.1} s from +{at_seconds:.1}s, because {reason}")
    };
    match run.excused.as_deref() {
        None => Vec::new(),
        Some([]) => vec!["excused: 0 s".to_owned()],
        Some(all) => all.iter().map(line).collect(),
    }
}
