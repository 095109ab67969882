//! From the records of two undisturbed runs to the moments at which the operator is to be disturbed.

use std::collections::BTreeSet;
use std::time::Duration;

use quorate_evidence::{Event, Objects, Record, Verb, Write};
use quorate_plan::WritePattern;
use serde_json::{Value, json};

use crate::util::span;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Point {
    Crash(WritePattern),
    LostAnswer(WritePattern),
    /// The watches of this resource.
    Stale(String),
}

/// What an undisturbed run shows, from its first step until the store has recovered.
#[derive(Default)]
pub(super) struct Survey {
    pub writes: Vec<Write>,
    pub watched: BTreeSet<String>,
    pub time: Duration,
    pub objects: Objects,
}

impl Survey {
    pub fn of(record: &Record) -> Self {
        let (mut survey, mut began, mut is_over) = (Self::default(), None, false);
        for stamped in &record.events {
            match (&stamped.event, began.filter(|_| !is_over)) {
                (Event::StepStarted { .. }, None) => began = Some(stamped.at_ns),
                (Event::OperatorWrite(write), Some(_)) => survey.writes.push(write.clone()),
                (Event::OperatorSaw(resource), Some(_)) => drop(survey.watched.insert(resource.clone())),
                (Event::WorkloadStopped, Some(began)) => {
                    (survey.time, is_over) =
                        (Duration::from_nanos(stamped.at_ns.saturating_sub(began)), true);
                }
                (Event::Objects(objects), _) => survey.objects.clone_from(objects),
                _ => {}
            }
        }
        survey
    }
}

/// A pattern for each write that does something which no earlier one has done, and how many such writes have none since
/// only one run made them. A trial might wait for those in vain.
fn fold(runs: &[Survey; 2]) -> (Vec<WritePattern>, usize) {
    let (mut patterns, mut by_chance) = (Vec::new(), 0);
    let is_first = |pattern: &WritePattern, earlier: &[Write]| !earlier.iter().any(|it| pattern.matches(it));
    let is_certain = |pattern: &&WritePattern| runs.iter().all(|run| !is_first(pattern, &run.writes));
    for (number, Survey { writes, .. }) in runs.iter().enumerate() {
        for (index, write) in writes.iter().enumerate() {
            let mut firsts = descriptions(write);
            firsts.retain(|it| {
                is_first(it, &writes[..index]) && (number == 0 || is_first(it, &runs[0].writes))
            });
            match firsts.iter().find(is_certain) {
                Some(pattern) => patterns.push(pattern.clone()),
                None => by_chance += usize::from(!firsts.is_empty()),
            }
        }
    }
    (patterns, by_chance)
}

fn descriptions(write: &Write) -> Vec<WritePattern> {
    let name = Some(write.pattern.clone()).filter(|it| !it.is_empty());
    let any = WritePattern {
        verb: Some(write.verb),
        resource: Some(write.resource.clone()),
        name,
        ..WritePattern::default()
    };
    let changing = |(field, to): (&String, &Option<String>)| WritePattern {
        changes: Some(field.clone()),
        to: to.clone(),
        ..any.clone()
    };
    if write.changes.is_empty() { vec![any.clone()] } else { write.changes.iter().map(changing).collect() }
}

/// The points, with the likeliest to find something first, and the number of writes that were left out.
pub(super) fn points(runs: &[Survey; 2], loses_answers: bool) -> (Vec<Point>, usize) {
    let (patterns, by_chance) = fold(runs);
    let lost = patterns.iter().filter(|_| loses_answers).cloned().map(Point::LostAnswer);
    let stale = runs[0].watched.intersection(&runs[1].watched).cloned().map(Point::Stale);
    let mut points: Vec<Point> =
        patterns.iter().cloned().map(Point::Crash).chain(stale).chain(lost).collect();
    points.sort_by_key(|point| match point {
        Point::Crash(it) if it.verb != Some(Verb::Update) => 0,
        Point::Stale(resource) if resource == "pods" => 1,
        Point::Crash(_) => 2,
        Point::Stale(_) => 3,
        Point::LostAnswer(_) => 4,
    });
    (points, by_chance)
}

impl Point {
    /// The step that waits for it, for so long.
    pub fn step(&self, timeout: Duration) -> Value {
        let timeout = span(timeout).to_string();
        match self {
            Self::Crash(after) => json!({"operator-kill": {"after": after, "timeout": timeout}}),
            Self::LostAnswer(after) => json!({"lost-answer": {"after": after, "timeout": timeout}}),
            Self::Stale(resource) => json!({"stale-watch": {"resource": resource, "timeout": timeout}}),
        }
    }

    /// A word or three for the name of its trial.
    pub fn label(&self) -> String {
        let of = |it: &WritePattern| {
            format!("{}-{}", it.verb.unwrap_or(Verb::Update), it.resource.as_deref().unwrap_or_default())
        };
        match self {
            Self::Crash(after) => format!("kill-{}", of(after)),
            Self::LostAnswer(after) => format!("lose-{}", of(after)),
            Self::Stale(resource) => format!("stale-{resource}"),
        }
    }

    /// A sentence.
    pub fn about(&self) -> String {
        match self {
            Self::Crash(after) => format!("The operator is killed right after {after}."),
            Self::LostAnswer(after) => {
                format!("The operator gets an error for {after}, which has succeeded.")
            }
            Self::Stale(resource) => format!("The operator's watches on {resource} fall behind for a while."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each write as its verb, its object's name and what it changes.
    fn survey(writes: &[&str], watched: &[&str]) -> Survey {
        let write = |text: &&str| {
            let words: Vec<&str> = text.split(' ').collect();
            let change = |it: &&str| {
                it.split_once('=')
                    .map_or((it.to_string(), None), |(field, to)| (field.into(), Some(to.into())))
            };
            Write {
                verb: serde_json::from_value(json!(words[0])).unwrap(),
                resource: "pods".into(),
                name: words[1].into(),
                pattern: quorate_evidence::statements::fold(words[1], "ns"),
                changes: words[2..].iter().map(change).collect(),
            }
        };
        Survey {
            writes: writes.iter().map(write).collect(),
            watched: watched.iter().map(|it| it.to_string()).collect(),
            ..Survey::default()
        }
    }

    #[test]
    fn writes_that_are_alike_are_folded_and_each_point_is_one_that_both_runs_reach() {
        let both =
            ["update p-1 /status/phase=New", "delete p-1", "delete p-2", "update p-2 /status/phase=Done"];
        let first =
            [&both[..], &["update p-2 /spec/a /spec/b", "update p-2 /spec/b", "create rare"]].concat();
        let second = [&["update p-1 /spec/b", "create other"], &both[..]].concat();
        let (points, left_out) =
            points(&[survey(&first, &["pods", "rare"]), survey(&second, &["pods"])], false);
        let killed = |what: &str| format!("The operator is killed right after the first {what}.");
        assert_eq!(
            Vec::from_iter(points.iter().map(Point::about)),
            [
                killed("deletion of pods/p-*"),
                Point::Stale("pods".into()).about(),
                killed("update of pods/p-* that changes /status/phase to New"),
                killed("update of pods/p-* that changes /status/phase to Done"),
                killed("update of pods/p-* that changes /spec/b"),
            ]
        );
        assert_eq!(left_out, 2);
    }
}
