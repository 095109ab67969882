//! `service`: while the members serve, so does the Service through which applications reach them.

use quorate_evidence::{Nanos, PodView};

use crate::brownout::{self, Load, Series};
use crate::span::{SECOND, Span, Stretches, millis};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::{Finding, Verdict};

/// A gap in the direct writes of this length is the members' own, which other checks judge.
const OUTAGE: Nanos = SECOND;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let Some(workload) = timeline.workload else { return Finding::error("the workload never started") };
    let loads = Load::both(timeline, workload, true);
    let Some(last) = loads[0].requests.last() else {
        return Finding::error("no request was sent through a Service");
    };
    let (name, limits) = (&last.pod.name, &timeline.record.header.limits);
    let excused = timeline.windows.iter().map(|window| window.span);
    let members_down: Vec<Span> = excused.chain(brownout::outages(timeline, workload, OUTAGE)).collect();
    let exempt = [members_down.clone(), catching_up(timeline)].concat();
    let all = loads
        .each_ref()
        .map(|load| Series::new(timeline, load, format!("through {name}"), "", exempt.clone()));

    // Endpoints are mended by a chain of controllers, which even a strained machine holds up for seconds.
    let starved = [timeline.starvation.control_plane.as_slice(), &timeline.starvation.strained].concat();
    let mut finding =
        brownout::verdict(timeline, workload, &all, millis(limits.election_allowance_ms), &starved);
    if finding.verdict == Verdict::Pass {
        let end = Span { from: workload.to.saturating_sub(brownout::window(limits)), to: workload.to };
        let served =
            loads[0].requests.iter().any(|op| end.contains(op.start_ns) && op.is_acknowledged_write());
        if !served && end.covered_by(&members_down) == 0 {
            return Finding::error(format!("the record ends before a write went through {name} again"));
        }
        finding.message = format!("through {name}, {}", finding.message);
    }
    finding
}

/// When the Service's endpoints were wrong for no longer than Kubernetes takes to learn of a change.
fn catching_up(timeline: &Timeline<'_>) -> Vec<Span> {
    let lag = millis(timeline.record.header.limits.status_lag_ms);
    // A gate is for the operator to lower. A probe takes as long as it was set to, but is held to the same lag.
    let noticing =
        |pod: &PodView| if pod.gated { lag } else { lag.min(Nanos::from(pod.probe_seconds) * SECOND) };
    let (mut state, mut stretches) = (State::new(timeline.record.header.members), Stretches::default());
    let mut is_outdated = false;
    for stamped in &timeline.record.events {
        state.apply(stamped);
        // With no control plane, the endpoints stay as they were, whatever has become of the members since.
        // A store that has shrunk is healthy while the pods of its former members are still there.
        let has_lost_one =
            || state.healthy_since().is_none() || state.member_pods().any(|pod| !state.serves(pod));
        is_outdated = state.lacks_control_plane() && (is_outdated || has_lost_one());
        let is_leaving = state
            .member_pods()
            .filter(|pod| pod.ready && !state.serves(pod))
            .any(|pod| state.failing_for(pod).is_some_and(|time| time <= noticing(pod)));
        let serving = || state.member_pods().filter(|pod| !pod.terminating && state.serves(pod));
        let is_coming = serving().all(|pod| !pod.ready)
            && serving().map(|pod| state.serving_for(pod)).max().is_some_and(|time| time <= lag);
        stretches.note(stamped.at_ns, is_leaving || is_coming || is_outdated);
    }
    stretches.spans
}
