//! `restored`: a store that was deleted returns with a state that it once had. That has every write from before its
//! backup began. With no backup, it has all that the store held, or nothing.

use std::collections::BTreeSet;

use quorate_evidence::{Measure, Nanos, Op, Operation, Outcome};

use super::copies::{Copies, EXAMPLES, Held};
use crate::lives::Return;
use crate::size::Size;
use crate::span::seconds;
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let lives = &timeline.lives;
    let Some(last) = lives.0.last() else {
        return Finding::skipped("the scenario does not delete the store");
    };
    let mut by_life = vec![Vec::new(); lives.0.len() + 1];
    for write in timeline.record.history.iter().filter(|op| op.op == Op::Put && op.purpose.writes_once()) {
        by_life[lives.at(write.start_ns)].push(write);
    }
    let (copies, mut kept) = (Copies::of(timeline), 0);
    for held in &copies.read {
        kept = 0;
        for (life, writes) in by_life.iter().take(lives.0.len()).enumerate() {
            let (present, mut missing): (Vec<&Operation>, Vec<&Operation>) =
                writes.iter().partition(|write| held.data.contains_key(&write.key));
            let newest = present.iter().map(|write| write.start_ns).max().unwrap_or(0);
            // Each later return must have kept a write for it to be due, but for those that a restore has undone.
            let kept_before =
                |it: &Return| it.backup.unwrap_or(if present.is_empty() { 0 } else { it.deleted });
            let due = lives.0[life..]
                .iter()
                .rfold(Nanos::MAX, |due, it| if it.deleted > due { due } else { kept_before(it) });
            missing.retain(|write| write.outcome == Outcome::Ok && write.end_ns < due.max(newest));
            if !missing.is_empty() {
                let by_backup = last.backup.is_some() && missing.iter().any(|write| write.end_ns < due);
                return failure(timeline, held, &missing, by_backup, last.returned);
            }
            kept += present.len();
        }
    }
    let (voters, written) = (copies.read.len(), by_life.iter().rev().skip(1).map(Vec::len).sum::<usize>());
    match copies.incomplete {
        Some(cause) => Finding::error(cause),
        None if kept == 0 && last.backup.is_none() => {
            Finding::pass(format!("all {voters} voters came back empty"))
        }
        None => Finding::pass(format!(
            "each of {voters} voters came back with the first {kept} of {written} writes"
        )),
    }
}

fn failure(
    timeline: &Timeline<'_>,
    held: &Held<'_>,
    missing: &[&Operation],
    by_backup: bool,
    at: Nanos,
) -> Finding {
    let which = match by_backup {
        true => "that were acknowledged before the backup began",
        false => "from among those that it has, so the store never had that state",
    };
    let (at, keys) =
        (at.min(timeline.end), BTreeSet::from_iter(missing.iter().map(|write| &write.key)).len());
    let message =
        format!("{} lacks {keys} writes {which}; the store returned {}", held.pod, timeline.when(at));
    let example = |it: &&Operation| format!("{} was acknowledged at +{:.1}s", it.key, seconds(it.end_ns));
    timeline
        .fail(Size::of(Measure::Writes, keys), message, at)
        .with(missing.iter().take(EXAMPLES).map(example))
}
