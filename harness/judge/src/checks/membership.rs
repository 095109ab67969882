//! `membership`: once settled, each member's own member list matches the live pods, and no voter was lost on the way.

use std::collections::BTreeSet;

use quorate_evidence::{Event, Measure};

use crate::lost_voters::{demotion, failed_restart};
use crate::size::Size;
use crate::span::{SECOND, Span};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn is_settled(state: &State) -> bool {
    state.is_steady() && mismatches(state).is_empty()
}

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    if let Some((at, message)) = demotion(timeline) {
        return timeline.fail(Size::of(Measure::Members, 1), message, at);
    }
    if let Some((at, message)) = failed_restart(timeline) {
        let finding = timeline.fail(Size::of(Measure::Members, 1), message, at);
        return finding.unless(timeline.starvation.explains_restart(at));
    }
    let Some(allowed) = timeline.recovery() else {
        return Finding::error("the run did not reach its final heal");
    };
    let mut state = State::new(timeline.record.header.members);
    for stamped in &timeline.record.events {
        state.apply(stamped);
        if stamped.event == Event::WorkloadStopped || (stamped.at_ns > allowed.from && is_settled(&state)) {
            break;
        }
    }
    let (live, wrong, at) = (state.live_members().count(), mismatches(&state), state.now());
    let lately = Span { from: at.saturating_sub(3 * SECOND), to: at };
    if live == 0 {
        Finding::error("no member answers, so there is no member list")
    } else if wrong.is_empty() {
        Finding::pass(format!("each of {live} live members lists exactly those"))
    } else if at < allowed.to {
        Finding::error("the record ends before the recovery deadline")
    } else if lately.covered_by(&timeline.blind) >= SECOND {
        Finding::error("the harness could not see the members at the deadline")
    } else {
        let message = format!("{} {}", wrong[0], timeline.when(at));
        let silenced =
            timeline.starvation.is_recent(at).then(|| "the machine was starved at the deadline".to_owned());
        let finding = timeline.fail(Size::of(Measure::Members, wrong.len()), message, at).with(wrong);
        finding.unless(timeline.starvation.explains_delay(allowed).or(silenced))
    }
}

/// A line for each live member whose list is wrong.
fn mismatches(state: &State) -> Vec<String> {
    let mut live: Vec<_> = state.live_members().collect();
    live.sort_by_key(|(pod, _)| &pod.name);
    let ids: BTreeSet<&String> = live.iter().map(|(_, view)| &view.id).collect();
    let mut lines = Vec::new();
    for (pod, view) in live.iter().filter(|(_, view)| view.has_list()) {
        let listed: BTreeSet<&String> = view.voters.iter().chain(&view.learners).collect();
        let kind = |id: &String| if view.voters.contains(id) { "voter" } else { "learner" };
        let ghosts = listed
            .difference(&ids)
            .map(|id| format!("lists the {} {id}, for which no pod answers", kind(id)));
        let omitted = live.iter().filter(|(_, other)| !listed.contains(&other.id));
        let twins = live.iter().filter(|(other, its)| its.id == view.id && other.uid != pod.uid);
        let faults: Vec<String> = ghosts
            .chain(omitted.map(|(other, _)| format!("omits {}", other.name)))
            .chain(twins.map(|(other, _)| format!("shares its identity with {}", other.name)))
            .collect();
        if !faults.is_empty() {
            lines.push(format!("{} {}", pod.name, faults.join(", and ")));
        }
    }
    lines
}
