//! `gate-true`: a pod's readiness gate is not true for longer than a lag after its member has ceased to serve.

use std::collections::BTreeMap;

use quorate_evidence::Nanos;

use crate::span::{Span, length, millis};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let header = &timeline.record.header;
    let Some(gate) = &header.claims.gate else { return Finding::skipped("the profile names no gate") };
    let Some(workload) = timeline.workload else { return Finding::error("the workload never started") };
    let (lag, mut state) = (millis(header.limits.status_lag_ms), State::new(header.members));
    // By UID, since when a gate has been wrong.
    let mut wrong: BTreeMap<String, Nanos> = BTreeMap::new();
    let (mut longest, mut was_true) = (0, false);
    for stamped in timeline.record.events.iter().take_while(|it| it.at_ns <= workload.to) {
        state.apply(stamped);
        let serves = |uid: &str| state.answering().any(|(pod, view)| pod.uid == uid && view.serving);
        let before = std::mem::take(&mut wrong);
        for pod in state.member_pods().filter(|pod| pod.has_condition(gate) && !pod.terminating) {
            was_true = true;
            if stamped.at_ns < workload.from || serves(&pod.uid) {
                continue;
            }
            let span =
                Span { from: before.get(&pod.uid).copied().unwrap_or(stamped.at_ns), to: stamped.at_ns };
            wrong.insert(pod.uid.clone(), span.from);
            longest = longest.max(span.length());
            if span.length() > lag && span.length() - span.covered_by(&timeline.blind) > lag {
                let (name, when) = (&pod.name, timeline.when(span.from));
                let message = format!(
                    "{gate} stayed true on {name} for more than {} while it did not serve, starting {when}",
                    length(lag)
                );
                return Finding::fail(message, span.to, timeline.story_until(span.to));
            }
        }
    }
    if !was_true {
        Finding::error(format!("no pod ever had a true condition {gate}"))
    } else if longest > lag {
        Finding::error("the harness could not see the members while a gate seemed wrong")
    } else {
        Finding::pass(format!(
            "{gate} trailed the members by {} at most (lag {})",
            length(longest),
            length(lag)
        ))
    }
}
