//! `node-returns`: a disturbed node is Ready again, with its pods, by the recovery deadline.

use quorate_evidence::{Event, Measure, Nanos, PodView};

use crate::size::Size;
use crate::span::{Span, length};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// The taints that Kubernetes puts on a node that it has lost.
const LOST: [&str; 2] = ["node.kubernetes.io/unreachable:", "node.kubernetes.io/not-ready:"];

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let disturbs = |event: &Event| matches!(event, Event::FaultStarted(fault) if !fault.nodes.is_empty());
    if timeline.first(disturbs).is_none() {
        return Finding::skipped("no node was taken that is expected back");
    }
    let Some(allowed @ Span { from: healed, to: deadline }) = timeline.recovery() else {
        return Finding::error("the run did not reach its final heal");
    };
    let within = length(allowed.length());

    // A returning kubelet first shows its pods as they were, so only a return that lasts to the end counts.
    let (mut state, mut back) = (State::new(timeline.record.header.members), None);
    for stamped in timeline.record.events.iter().take_while(|it| it.event != Event::WorkloadStopped) {
        state.apply(stamped);
        back =
            (stamped.at_ns >= healed && absences(&state).is_empty()).then(|| back.unwrap_or(stamped.at_ns));
    }
    let end = state.now();
    let decisive = Span { from: back.unwrap_or(healed).min(deadline), to: end };
    let unwatched =
        ["nodes", "leases", "pods"].map(|objects| decisive.covered_by(&timeline.unwatched(objects)));
    match back {
        _ if unwatched.iter().any(|time| *time > 0) => {
            Finding::error("the harness could not see the nodes, their leases and the pods after the heal")
        }
        Some(since) if since <= deadline => Finding::pass(format!(
            "{} disturbed nodes were back with their pods {} after the heal (limit {within})",
            state.nodes().disturbed().len(),
            length(since - healed)
        )),
        None if end <= deadline => Finding::error("the record ends before the recovery deadline"),
        _ => {
            let wrong = absences(&timeline.state_at(back.map_or(end, |since| since - 1)));
            let (size, when) = (Size::of(Measure::Nodes, wrong.len()), timeline.when(deadline));
            let message = format!("not back within {within} of the heal, {when}: {}", wrong.join("; "));
            timeline.fail(size, message, deadline).unless(timeline.starvation.explains_delay(allowed))
        }
    }
}

/// A line for each disturbed node that is not back.
pub(super) fn absences(state: &State) -> Vec<String> {
    let absent =
        |(name, healed): (&str, Option<Nanos>)| Some(format!("{name} {}", absence(state, name, healed)?));
    state.nodes().disturbed().into_iter().filter_map(absent).collect()
}

fn absence(state: &State, name: &str, healed: Option<Nanos>) -> Option<String> {
    // A later step has removed it for good.
    let node = state.node(name)?;
    // After a short fault the node has been Ready throughout, which shows nothing.
    if healed.is_none_or(|healed| !state.nodes().has_renewed_since(name, healed)) {
        return Some("has not renewed its lease".to_owned());
    } else if node.ready != "True" {
        return Some("is not Ready".to_owned());
    } else if let Some(taint) = node.taints.iter().find(|it| LOST.iter().any(|key| it.starts_with(key))) {
        return Some(format!("still has the taint {taint}"));
    }
    let mut pods = state.pods().filter(|pod| pod.node.as_deref() == Some(name));
    pods.find_map(|pod| Some(format!("has {}, which is {}", pod.name, stuck(pod)?)))
}

fn stuck(pod: &PodView) -> Option<&str> {
    match pod.phase.as_str() {
        _ if pod.terminating => Some("still terminating"),
        "Running" => (!pod.ready).then_some("not ready"),
        // A job, or a pod that its Deployment has replaced and leaves for inspection.
        "Succeeded" | "Failed" if !pod.member => None,
        phase => Some(phase),
    }
}
