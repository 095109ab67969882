//! `linearizable`: the operations on the contended keys have one order that fits their values, their
//! revisions and real time.
//!
//! No window excuses it.

use crate::linear;
use crate::timeline::Timeline;
use crate::verdict::{Finding, Verdict};

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let (history, lives) = (&timeline.record.history, &timeline.lives);
    let judge =
        |life: usize| linear::judge_workload(history.iter().filter(|op| lives.at(op.start_ns) == life));
    let mut finding = judge(lives.0.len());
    // A life may be too short to show anything, but what it does show stands.
    if let Some(earlier) = (0..lives.0.len()).map(judge).find(|it| it.verdict == Verdict::Fail) {
        finding = earlier;
    }
    if let Some(at) = finding.at {
        finding.message = format!("{}; first seen {}", finding.message, timeline.when(at));
    }
    finding
}
