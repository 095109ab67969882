//! `updates`: the last acknowledged update or deletion of a key stands in each voter's copy, and its searches say the same.

use std::collections::BTreeMap;

use quorate_evidence::{Measure, Op, Outcome, Purpose};

use super::copies::{Copies, failure, shown};
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let mut operations = timeline.operations(Purpose::Updated);
    operations.retain(|op| timeline.lives.is_last(op.start_ns));
    // What each key may hold: its last acknowledged value, or one of unknown outcome since.
    let mut allowed: BTreeMap<&str, Vec<Option<&String>>> = BTreeMap::new();
    for op in &operations {
        let values = allowed.entry(&op.key).or_insert_with(|| vec![None]);
        match op.outcome {
            Outcome::Ok => *values = vec![op.value.as_ref()],
            Outcome::Unknown => values.push(op.value.as_ref()),
            Outcome::Refused => {}
        }
    }

    let (copies, mut anomalies) = (Copies::of(timeline), Vec::new());
    for held in &copies.read {
        for (&key, values) in &allowed {
            let (pod, stored) = (held.pod, held.data.get(key));
            let text = match held.found.map(|found| found.get(key)) {
                _ if !values.contains(&stored) && values[0].is_none() => {
                    format!("{pod} has {key} = {}, which was deleted or never written", shown(stored))
                }
                _ if !values.contains(&stored) => {
                    format!(
                        "{pod} has {} for {key}, which was last set to {}",
                        shown(stored),
                        shown(values[0])
                    )
                }
                Some(found) if found != stored => {
                    format!(
                        "{pod} has {} for {key}, but a search finds it by {}",
                        shown(stored),
                        shown(found)
                    )
                }
                _ => continue,
            };
            anomalies.push((held.read_at, key.to_owned(), text));
        }
    }
    let deleted = operations.iter().filter(|op| op.op == Op::Delete && op.outcome == Outcome::Ok).count();
    let searched =
        if copies.read.iter().any(|held| held.found.is_some()) { ", and in their searches" } else { "" };
    failure(timeline, Measure::Keys, anomalies).unwrap_or_else(|| match copies.incomplete {
        Some(cause) => Finding::error(cause),
        None if deleted == 0 => Finding::error("no deletion was acknowledged"),
        None => Finding::pass(format!(
            "the last change of {} keys, {deleted} of them deleted, stands on each of {} voters{searched}",
            allowed.len(),
            copies.read.len()
        )),
    })
}
