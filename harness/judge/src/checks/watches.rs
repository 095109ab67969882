//! `watches`: a watch delivers, in order and once, every change from the revision that it asks for, or is told that
//! this was compacted. A client that resumes where its last watch ended therefore misses nothing.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Delivery, Event, Measure, Nanos, Op, Operation, Outcome, Purpose, Watched};

use super::copies::{Anomaly, failure, shown};
use crate::span::{Span, length, millis};
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// A change of the watched keys: the key, or the prefix of a transaction's, and the value. None is made twice.
type Change<'a> = (&'a str, Option<&'a String>);

/// The writes of one life of the store.
#[derive(Default)]
struct Writes<'a> {
    tried: BTreeMap<Change<'a>, &'a Operation>,
    /// With their revisions, in that order.
    acknowledged: Vec<(i64, &'a Operation)>,
}

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let lives = &timeline.lives;
    let mut all: Vec<(Writes<'_>, Vec<(Nanos, &Watched)>)> =
        (0..=lives.0.len()).map(|_| Default::default()).collect();
    let is_watched =
        |op: &&Operation| matches!(op.purpose, Purpose::Updated | Purpose::Grouped) && op.op != Op::Get;
    for op in timeline.record.history.iter().filter(is_watched) {
        let writes = &mut all[lives.at(op.start_ns)].0;
        writes.tried.insert((&op.key, op.value.as_ref()), op);
        writes.acknowledged.extend(op.revision.filter(|_| op.outcome == Outcome::Ok).map(|it| (it, op)));
    }
    for (at, event) in timeline.events() {
        if let Event::Watched(watch) = event {
            all[lives.at(watch.opened_ns)].1.push((at, watch));
        }
    }

    let (mut anomalies, mut awaited) = (Vec::new(), None);
    for (writes, watches) in &mut all {
        writes.acknowledged.sort_by_key(|(revision, _)| *revision);
        awaited = writes.examine(watches, &mut anomalies);
    }
    let watches = || all.iter().flat_map(|(_, watches)| watches);
    let delivered: usize = watches().map(|(_, watch)| watch.deliveries.len()).sum();
    let stopped = timeline.workload.map_or(timeline.end, |it| it.to);
    let waited = awaited.map_or(0, |from| Span { from, to: stopped }.length());
    failure(timeline, Measure::Writes, anomalies).unwrap_or_else(|| {
        if delivered == 0 {
            Finding::error("no watch delivered a change")
        } else if waited > millis(timeline.record.header.limits.max_gap_ms) {
            Finding::error(format!(
                "at the end, the watches had been awaiting a change for {}",
                length(waited)
            ))
        } else {
            Finding::pass(format!(
                "{} watches delivered {delivered} changes in order, with no gap",
                watches().count()
            ))
        }
    })
}

impl<'a> Writes<'a> {
    fn behind(&self, Delivery { key, value, .. }: &'a Delivery) -> Option<&'a Operation> {
        let prefix = key.rfind('/').map_or("", |end| &key[..=end]);
        [key.as_str(), prefix].into_iter().find_map(|key| self.tried.get(&(key, value.as_ref())).copied())
    }

    /// Finds what is wrong, and gives the time since which an acknowledged write has been on its way to the watches.
    fn examine(&self, watches: &[(Nanos, &'a Watched)], anomalies: &mut Vec<Anomaly>) -> Option<Nanos> {
        let mut revisions: BTreeMap<Change<'_>, i64> = BTreeMap::new();
        let (mut seen, mut reached, mut compacted) = (BTreeSet::new(), (0, 0), 0);
        for &(at, watch) in watches {
            let mut note = |revision: i64, what: String| {
                let text = format!("a watch on {} from revision {} {what}", watch.pod.name, watch.from);
                anomalies.push((at, revision.to_string(), text));
            };
            let (mut last, mut keys, mut own) = (watch.from, BTreeSet::new(), BTreeMap::new());
            for delivery @ Delivery { revision, key, value } in &watch.deliveries {
                let (write, first) =
                    (self.behind(delivery), *revisions.entry((key, value.as_ref())).or_insert(*revision));
                let made = write.and_then(|it| it.revision).unwrap_or(first);
                let wrong = [
                    (*revision < last, "out of order"),
                    (!keys.insert((revision, key)) || made != *revision, "a second time"),
                    (
                        write.is_none_or(|it| it.outcome == Outcome::Refused),
                        "although no client made that change",
                    ),
                ];
                if let Some((_, how)) = wrong.iter().find(|(is, _)| *is) {
                    note(
                        *revision,
                        format!("delivered {key} = {} at revision {revision} {how}", shown(value.as_ref())),
                    );
                }
                if let Some(it) = write {
                    let size = if it.purpose == Purpose::Grouped { Purpose::GROUP } else { 1 };
                    let lacking = own.entry((&it.key, &it.value)).or_insert(size);
                    *lacking = lacking.saturating_sub(1);
                }
                last = last.max(*revision);
            }
            let due = self.between(watch.from, if own.is_empty() { 0 } else { last });
            for (revision, write) in due.iter().filter(|(_, it)| own.get(&(&it.key, &it.value)) != Some(&0)) {
                note(*revision, format!("missed {}", describe(write, *revision)));
            }
            reached = if own.is_empty() { reached } else { reached.max((last, at)) };
            compacted = compacted.max(watch.compacted.unwrap_or(0));
            seen.extend(own.into_keys());
        }
        // A store that hands a revision out again leaves a write behind the place at which the watches resume.
        let first = watches.iter().map(|(_, watch)| watch.from).min().unwrap_or(0);
        for (revision, write) in self.between(compacted.max(first), reached.0) {
            if !seen.contains(&(&write.key, &write.value)) {
                let text = format!("no watch delivered {}", describe(write, *revision));
                anomalies.push((write.end_ns.max(reached.1), revision.to_string(), text));
            }
        }
        self.between(compacted.max(reached.0.saturating_add(1)), i64::MAX)
            .iter()
            .map(|(_, it)| it.end_ns)
            .min()
    }

    /// The acknowledged writes from one revision to another, with both.
    fn between(&self, from: i64, to: i64) -> &[(i64, &'a Operation)] {
        let rest = &self.acknowledged[self.acknowledged.partition_point(|(it, _)| *it < from)..];
        &rest[..rest.partition_point(|(it, _)| *it <= to)]
    }
}

fn describe(write: &Operation, revision: i64) -> String {
    let what = if write.op == Op::Delete { "deletion" } else { "write" };
    format!("the {what} of {} at revision {revision}", write.key)
}
