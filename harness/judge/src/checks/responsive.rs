//! `responsive`: each member that should serve answers nearly all writes and reads, at about its usual speed.

use std::collections::BTreeMap;

use quorate_evidence::PodRef;

use crate::brownout::{self, Load, Series};
use crate::span::{Stretches, millis};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::Finding;
use crate::victims::Victims;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let Some(workload) = timeline.workload else { return Finding::error("the workload never started") };
    let limit = millis(timeline.record.header.limits.max_gap_ms);
    // A whole outage of that length is for `available` to report.
    let elsewhere = [timeline.excused.clone(), brownout::outages(timeline, workload, limit)].concat();
    let loads = Load::both(timeline, workload, false);
    let mut all = Vec::new();
    for (pod, duty) in duties(timeline) {
        let exempt = [workload.without(&duty.spans), elsewhere.clone()].concat();
        let series = |load| Series::new(timeline, load, format!("to {}", pod.name), &pod.uid, exempt.clone());
        all.extend(loads.iter().map(series));
    }
    brownout::verdict(timeline, workload, &all, limit, &timeline.starvation.machine)
}

/// When each member should have served: as a voter that no fault has taken, which it or Kubernetes calls ready.
fn duties(timeline: &Timeline<'_>) -> BTreeMap<PodRef, Stretches> {
    let (mut state, mut victims) = (State::new(timeline.record.header.members), Victims::default());
    let mut duties: BTreeMap<PodRef, Stretches> = BTreeMap::new();
    for stamped in &timeline.record.events {
        state.apply(stamped);
        victims.apply(stamped.at_ns, &stamped.event);
        for pod in state.member_pods() {
            let votes =
                state.last_answer(&pod.uid).is_some_and(|(_, view)| view.is_voter() && state.has_vote(view));
            // A member that is slowed may fall behind, unless the store cannot do without it.
            let may_lag = state.is_slowed(pod) && !state.lacks_quick_majority();
            let is_spared = victims.has(&pod.uid) || state.is_reconnecting(pod) || may_lag;
            let is_due = votes && !pod.terminating && !is_spared && (pod.ready || state.serves(pod));
            let duty = duties.entry(PodRef { name: pod.name.clone(), uid: pod.uid.clone() }).or_default();
            duty.note(stamped.at_ns, is_due);
        }
    }
    duties
}
