//! `available`: the longest gap between acknowledged writes is under the limit.

use quorate_evidence::{Nanos, Op, Outcome};

use crate::outage::Outages;
use crate::span::millis;
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let Some(workload) = timeline.workload else { return Finding::error("the workload never started") };
    let times: Vec<Nanos> =
        timeline.acknowledged().iter().map(|op| op.end_ns).filter(|at| workload.contains(*at)).collect();
    if times.is_empty() {
        return Finding::error(timeline.no_writes());
    }
    let limit = millis(timeline.record.header.limits.max_gap_ms);
    let mut outages = Outages::find(timeline, workload, &times, limit);

    let Some(&outage) = outages.proven.first() else {
        let summary = format!("{} writes acknowledged; {}", times.len(), outages.describe_longest(limit));
        return outages.doubted.take().unwrap_or_else(|| Finding::pass(summary));
    };
    let finding = outages.failure(timeline, outage, "no write was acknowledged", limit);
    let tried =
        || timeline.record.history.iter().filter(|op| op.op == Op::Put && outage.contains(op.start_ns));
    let count = |outcome: Outcome| tried().filter(|op| op.outcome == outcome).count();
    let (refused, unknown) = (count(Outcome::Refused), count(Outcome::Unknown));
    finding.with([format!("meanwhile {refused} writes were refused and {unknown} had an unknown outcome")])
}

/// The longest gap between acknowledged writes, excused or not.
pub(super) fn longest_gap(timeline: &Timeline<'_>) -> Option<Nanos> {
    let times: Vec<Nanos> = timeline.acknowledged().iter().map(|op| op.end_ns).collect();
    timeline.workload.filter(|_| !times.is_empty())?.gaps(&times).into_iter().map(|gap| gap.length()).max()
}
