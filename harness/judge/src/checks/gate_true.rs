//! `gate-true`: a pod's readiness gate is not true for longer than a lag after its member has ceased to serve.

use std::collections::BTreeMap;

use crate::size::Size;
use crate::span::{Span, Stretches, length, merged, millis, total};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let header = &timeline.record.header;
    let Some(gate) = &header.promises.gate else { return Finding::skipped("the profile names no gate") };
    let Some(workload) = timeline.workload else { return Finding::error("the workload never started") };
    let (lag, mut state) = (millis(header.limits.status_lag_ms), State::new(header.members));
    // By name and UID, when a gate was wrong.
    let mut wrong: BTreeMap<(String, String), Stretches> = BTreeMap::new();
    let mut was_true = false;
    for stamped in timeline.record.events.iter().take_while(|it| it.at_ns <= workload.to) {
        state.apply(stamped);
        for pod in state.member_pods() {
            let is_true = pod.has_condition(gate) && !pod.terminating;
            was_true |= is_true;
            let is_wrong =
                is_true && stamped.at_ns >= workload.from && !state.serves(pod) && !state.is_unnoticed(pod);
            wrong.entry((pod.name.clone(), pod.uid.clone())).or_default().note(stamped.at_ns, is_wrong);
        }
    }
    let all = || wrong.iter().flat_map(|((name, _), it)| it.spans.iter().map(move |span| (*span, name)));
    let doubted = [timeline.blind.as_slice(), &timeline.starvation.control_plane].concat();
    let proven: Vec<(Span, &String)> =
        all().filter(|(span, _)| span.length() - span.covered_by(&doubted) > lag).collect();
    let longest = all().map(|(span, _)| span.length()).max().unwrap_or(0);
    if let Some((span, name)) = proven.iter().min() {
        let (at, lag, when) = (span.from.saturating_add(lag), length(lag), timeline.when(span.from));
        let message = format!(
            "{gate} stayed true on {name} for more than {lag} while it did not serve, starting {when}"
        );
        let time = total(&merged(proven.iter().map(|it| it.0).collect()));
        timeline.fail(Size::seconds(time), message, at)
    } else if !was_true {
        Finding::error(format!("no pod ever had a true condition {gate}"))
    } else if longest > lag {
        Finding::error(
            "the harness could not see the members, or the machine was starved, while a gate seemed wrong",
        )
    } else {
        let (longest, lag) = (length(longest), length(lag));
        Finding::pass(format!("{gate} trailed the members by {longest} at most (lag {lag})"))
    }
}
