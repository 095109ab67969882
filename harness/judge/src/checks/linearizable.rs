//! `linearizable`: the operations on the contended keys have one order that fits their values, their
//! revisions and real time.
//!
//! No window excuses it.

use crate::linear;
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let mut finding = linear::judge_workload(&timeline.record.history);
    if let Some(at) = finding.at {
        finding.message = format!("{}; first seen {}", finding.message, timeline.when(at));
    }
    finding
}
