//! `durable`: on keys written once, acknowledged is present with its value, refused is absent, unknown is either.
//!
//! No window excuses it. What a deleted store must bring back is for `restored` to say.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Event, Measure, Nanos, Op, Operation, Outcome};

use super::copies::{Copies, EXAMPLES, shown};
use crate::size::Size;
use crate::span::seconds;
use crate::timeline::Timeline;
use crate::verdict::Finding;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    Lost,
    Altered,
    Revived,
}

/// A member that showed something other than what a write's outcome allows.
#[derive(Debug)]
struct Violation<'a> {
    harm: Harm,
    write: &'a Operation,
    pod: &'a str,
    found: Option<&'a String>,
    seen_at: Nanos,
}

fn harm(write: &Operation, found: Option<&String>) -> Option<Harm> {
    match (write.outcome, found) {
        (Outcome::Ok, None) => Some(Harm::Lost),
        (Outcome::Refused, Some(_)) => Some(Harm::Revived),
        (_, Some(value)) if Some(value) != write.value.as_ref() => Some(Harm::Altered),
        _ => None,
    }
}

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let history = &timeline.record.history;
    let mut writes: BTreeMap<&str, &Operation> = BTreeMap::new();
    for write in history.iter().filter(|op| op.op == Op::Put && op.purpose.writes_once()) {
        if writes.insert(&write.key, write).is_some() {
            return Finding::error(format!("the workload wrote {} twice", write.key));
        }
    }
    let copies = Copies::of(timeline);

    let mut violations: Vec<Violation<'_>> = Vec::new();
    // A read that needs consensus shows a loss when it happens, and also one that is later papered over.
    for read in history.iter().filter(|op| op.op == Op::Get && op.outcome == Outcome::Ok) {
        if let Some(&write) = writes.get(read.key.as_str()).filter(|write| write.end_ns < read.start_ns) {
            let (pod, found, seen_at) = (read.pod.name.as_str(), read.value.as_ref(), read.end_ns);
            violations.extend(harm(write, found).map(|harm| Violation { harm, write, pod, found, seen_at }));
        }
    }
    for held in &copies.read {
        for &write in writes.values() {
            let (pod, found, seen_at) = (held.pod, held.data.get(&write.key), held.read_at);
            violations.extend(harm(write, found).map(|harm| Violation { harm, write, pod, found, seen_at }));
        }
    }
    let lives = &timeline.lives;
    violations.retain(|it| it.harm != Harm::Lost || lives.at(it.write.start_ns) == lives.at(it.seen_at));
    violations.sort_by_key(|it| (it.seen_at, it.write.end_ns));
    if let Some(first) = violations.first() {
        return failure(timeline, first.seen_at, &violations);
    }

    let mut acknowledged = timeline.acknowledged();
    acknowledged.retain(|write| write.purpose.writes_once());
    let first_fault = timeline.first(|event| matches!(event, Event::FaultStarted(_))).unwrap_or(Nanos::MAX);
    let known: BTreeSet<&String> = history.iter().map(|op| &op.key).collect();
    let stranger = copies.read.iter().flat_map(|held| held.data.keys()).find(|key| !known.contains(key));
    if acknowledged.first().is_none_or(|write| write.end_ns >= first_fault) {
        Finding::error("no write was acknowledged before the first fault")
    } else if let Some(cause) = copies.incomplete {
        Finding::error(cause)
    } else if let Some(key) = stranger {
        Finding::error(format!("the store holds {key}, which the history does not"))
    } else {
        let writes = acknowledged.iter().filter(|write| lives.is_last(write.start_ns)).count();
        let (since, voters) =
            (if lives.0.is_empty() { "" } else { " since the store's return" }, copies.read.len());
        Finding::pass(format!("all {writes} acknowledged writes{since} are on each of {voters} voters"))
    }
}

fn failure(timeline: &Timeline<'_>, first_seen: Nanos, violations: &[Violation<'_>]) -> Finding {
    let mut by_harm: BTreeMap<Harm, (BTreeSet<&str>, BTreeSet<&str>)> = BTreeMap::new();
    let mut examples = Vec::new();
    for it in violations {
        let (keys, pods) = by_harm.entry(it.harm).or_default();
        pods.insert(it.pod);
        if keys.insert(&it.write.key) && examples.len() < EXAMPLES {
            examples.push(example(it));
        }
    }
    let parts: Vec<String> = by_harm
        .into_iter()
        .map(|(harm, (keys, pods))| {
            let what = match harm {
                Harm::Lost => "acknowledged writes are missing from",
                Harm::Altered => "keys have a value that was never written on",
                Harm::Revived => "refused writes are present on",
            };
            format!("{} {what} {}", keys.len(), Vec::from_iter(pods).join(", "))
        })
        .collect();
    let shrink = last_shrink(timeline, violations[0].write.end_ns, first_seen).unwrap_or_default();
    let message = format!("{}; first seen {}{shrink}", parts.join("; "), timeline.when(first_seen));
    let keys: BTreeSet<&String> = violations.iter().map(|it| &it.write.key).collect();
    let pods: BTreeSet<&str> = violations.iter().map(|it| it.pod).collect();
    let size = Size::of(Measure::Writes, keys.len()).and(Measure::Members, pods.len());
    timeline.fail(size, message, first_seen).with(examples)
}

/// Tells of the last time that a StatefulSet was made smaller between a write and its loss.
fn last_shrink(timeline: &Timeline<'_>, written: Nanos, missed: Nanos) -> Option<String> {
    let (mut sizes, mut last) = (BTreeMap::new(), None);
    for (at, event) in timeline.events().take_while(|(at, _)| *at <= missed) {
        if let Event::Replicas { of, count } = event
            && let Some(before) = sizes.insert(of, count).filter(|before| *before > count && at >= written)
        {
            let at = seconds(at);
            last = Some(format!("; in between, {of} was scaled from {before} to {count} at +{at:.1}s"));
        }
    }
    last
}

fn example(violation: &Violation<'_>) -> String {
    let write = violation.write;
    let outcome = match write.outcome {
        Outcome::Ok => "acknowledged",
        Outcome::Refused => "refused",
        Outcome::Unknown => "left unanswered",
    };
    format!(
        "{} = {} was {outcome} by {} at +{:.1}s; {} had {} at +{:.1}s",
        write.key,
        shown(write.value.as_ref()),
        write.pod.name,
        seconds(write.end_ns),
        violation.pod,
        shown(violation.found),
        seconds(violation.seen_at)
    )
}
