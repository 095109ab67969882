//! `drain-ends`: a drain finishes in time, or is blocked by a budget where the scenario allows that.

use quorate_evidence::{Answer, Drain, Event, Leftover};

use crate::report::arithmetic;
use crate::span::{length, millis};
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let (mut started, mut finished, mut blocked) = (0, 0, 0);
    for (at, event) in timeline.events() {
        match event {
            Event::FaultStarted(fault) if fault.kind == "drain" => started += 1,
            Event::DrainEnded(drain) if drain.left.is_empty() => finished += 1,
            Event::DrainEnded(drain) if drain.may_block && drain.left.iter().all(is_blocked) => blocked += 1,
            Event::DrainEnded(drain) => {
                let culprits = drain.left.iter().filter(|pod| !drain.may_block || !is_blocked(pod));
                let causes: Vec<String> = culprits.map(cause).collect();
                let message = format!("{} {}: {}", headline(drain), timeline.when(at), causes.join("; "));
                return Finding::fail(message, at, timeline.story_until(at));
            }
            _ => {}
        }
    }
    match (started, blocked) {
        (0, _) => Finding::skipped("the scenario drains no node"),
        _ if started != finished + blocked => Finding::error("a drain has no recorded end"),
        (_, 0) => Finding::pass(format!("{finished} of {started} drains finished")),
        _ => Finding::pass(format!(
            "{finished} of {started} drains finished; a budget blocked {blocked}, as allowed"
        )),
    }
}

/// A budget whose status is stale or failed refuses too, but by accident: it would also refuse a safe eviction.
fn is_blocked(pod: &Leftover) -> bool {
    pod.answer == Answer::Budget && !pod.budgets.is_empty() && pod.budgets.iter().all(|budget| budget.current)
}

fn headline(drain: &Drain) -> String {
    match drain.outcome() {
        "refused" => format!("the drain of {} was refused", drain.node),
        "fails" => format!("the drain of {} failed", drain.node),
        _ => {
            format!("the drain of {} had not finished after {}", drain.node, length(millis(drain.timeout_ms)))
        }
    }
}

fn cause(pod: &Leftover) -> String {
    let budgets = pod.budgets.iter().map(arithmetic).collect::<Vec<_>>().join(" and ");
    match pod.answer {
        Answer::Accepted => format!("{} was evicted but is still there", pod.pod),
        Answer::Budget if !budgets.is_empty() => format!("{} is blocked by {budgets}", pod.pod),
        _ => format!("{}: {}", pod.pod, pod.message),
    }
}
