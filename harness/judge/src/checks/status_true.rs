//! `status-true`: the resource does not claim health for longer than a lag after it is gone.

use std::collections::BTreeSet;

use quorate_evidence::{Event, Nanos, Promises};
use serde_json::Value;

use crate::size::Size;
use crate::span::{Span, length, millis};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// A stretch in which the status was too good to be true.
struct Overclaim {
    span: Span,
    /// The fewest members that had a leader in it, and the claim then.
    worst: (usize, String),
}

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let claims = &timeline.record.header.promises;
    if claims.ready_members.is_none() && claims.available.is_none() {
        return Finding::skipped("the profile names no status");
    }
    let Some(workload) = timeline.workload else { return Finding::error("the workload never started") };
    let lag = millis(timeline.record.header.limits.status_lag_ms);
    let unwatched = timeline.unwatched("the resource");
    let blind = [timeline.blind.as_slice(), &unwatched, &timeline.starvation.control_plane].concat();

    let all = overclaims(timeline, workload);
    let proven = || all.iter().filter(|it| it.span.length() - it.span.covered_by(&blind) > lag);
    if let Some(it) = proven().next() {
        let at = it.span.from.saturating_add(lag);
        let message = format!(
            "the status claimed {}; it was wrong for {} (lag {}), starting {}",
            it.worst.1,
            length(it.span.length()),
            length(lag),
            timeline.when(it.span.from)
        );
        return timeline.fail(Size::seconds(proven().map(|it| it.span.length()).sum()), message, at);
    }
    let longest = all.iter().map(|it| it.span.length()).max().unwrap_or(0);
    let ever = |claimed: &dyn Fn(&Value) -> bool| {
        timeline.first(|event| matches!(event, Event::Status(status) if claimed(status))).is_some()
    };
    let mut too_long = all.iter().map(|it| it.span).filter(|span| span.length() > lag);
    if let Some(how) = too_long.find_map(|span| timeline.starvation.explains_delay(span)) {
        Finding::error(format!("{how}: the status was wrong for {} (lag {})", length(longest), length(lag)))
    } else if longest > lag || workload.covered_by(&unwatched) > lag {
        Finding::error(
            "the harness could not see both the status and the members, or the machine was starved, for longer than the lag",
        )
    } else if let Some(pointer) = claims.ready_members.as_ref().filter(|_| !ever(&|it| ready(claims, it) > 0))
    {
        Finding::error(format!("the status never had a number of members at {pointer}"))
    } else if let Some(name) = claims.available.as_ref().filter(|_| !ever(&|it| available(claims, it))) {
        Finding::error(format!("the status never had a true condition {name}"))
    } else {
        let (longest, lag) = (length(longest), length(lag));
        Finding::pass(format!("the status trailed the members by {longest} at most (lag {lag})"))
    }
}

fn overclaims(timeline: &Timeline<'_>, workload: Span) -> Vec<Overclaim> {
    let claims = &timeline.record.header.promises;
    let (mut state, mut status) = (State::new(timeline.record.header.members), &Value::Null);
    let (mut all, mut open) = (Vec::new(), None::<Overclaim>);
    for stamped in timeline.record.events.iter().take_while(|it| it.at_ns <= workload.to) {
        let now: Nanos = stamped.at_ns;
        state.apply(stamped);
        if let Event::Status(new) = &stamped.event {
            status = new;
        }
        // Until Kubernetes has noticed that a node is gone, it calls the pods there Ready, and so may the status.
        let unnoticed = state.member_pods().filter(|pod| pod.ready && state.is_unnoticed(pod));
        let led = state
            .live_members()
            .filter(|(_, view)| view.leader.is_some() && !view.is_learner())
            .map(|(pod, _)| pod);
        let led = led.chain(unnoticed).map(|pod| &pod.uid).collect::<BTreeSet<_>>().len();
        let claim = if ready(claims, status) > led as u64 {
            Some(format!("{} ready members while {led} were", ready(claims, status)))
        } else {
            let name = claims.available.as_ref().filter(|_| led == 0 && available(claims, status));
            name.map(|name| format!("{name} while no member had a leader"))
        };
        open.iter_mut().for_each(|it| it.span.to = now);
        match (claim.filter(|_| now >= workload.from && !state.is_operator_misled()), &mut open) {
            (Some(claim), Some(it)) if led < it.worst.0 => it.worst = (led, claim),
            (Some(_), Some(_)) => {}
            (Some(claim), None) => {
                open = Some(Overclaim { span: Span { from: now, to: now }, worst: (led, claim) })
            }
            (None, _) => all.extend(open.take()),
        }
    }
    all.extend(open);
    all
}

/// Operators leave out a count of zero.
fn ready(claims: &Promises, status: &Value) -> u64 {
    claims.ready_members.as_ref().and_then(|pointer| status.pointer(pointer)?.as_u64()).unwrap_or(0)
}

fn available(claims: &Promises, status: &Value) -> bool {
    let mut conditions = status["conditions"].as_array().into_iter().flatten();
    let is_true = |name: &String| conditions.any(|it| it["type"] == *name && it["status"] == "True");
    claims.available.as_ref().is_some_and(is_true)
}
