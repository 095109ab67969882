//! `drain-ends`: a drain finishes in time, or is blocked by a budget where the scenario allows that.

use quorate_evidence::{Answer, Drain, Effect, Event, Leftover, Measure};

use crate::report::arithmetic;
use crate::size::Size;
use crate::span::{Span, length, millis};
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let (mut started, mut finished, mut blocked) = (0, 0, 0);
    let (mut stuck, mut doubt) = (Vec::new(), None);
    for (at, event) in timeline.events() {
        match event {
            Event::FaultStarted(fault) if fault.has(Effect::Drains) => started += 1,
            Event::DrainEnded(drain) if drain.left.is_empty() => finished += 1,
            Event::DrainEnded(drain) => {
                let allowed = Span { from: at.saturating_sub(millis(drain.timeout_ms)), to: at };
                let starved = timeline.explains_delay(allowed).filter(|_| drain.outcome() == "waits");
                let culprits = drain.left.iter().filter(|pod| !drain.may_block || !is_blocked(pod));
                let causes: Vec<String> = culprits.map(cause).collect();
                let message = format!("{} {}: {}", headline(drain), timeline.when(at), causes.join("; "));
                match starved {
                    // A budget that is too loose blocks as well, while a starved member is not Ready.
                    Some(how) if causes.is_empty() => {
                        let node = &drain.node;
                        doubt.get_or_insert(format!("{how}, so a blocked drain of {node} shows nothing"));
                    }
                    Some(how) => drop(doubt.get_or_insert(format!("{how}: {message}"))),
                    None if causes.is_empty() => blocked += 1,
                    None => stuck.push((at, message, causes.len())),
                }
            }
            _ => {}
        }
    }
    if let Some((at, message, _)) = stuck.first() {
        let size = Size::of(Measure::Pods, stuck.iter().map(|(.., pods)| pods).sum());
        return timeline.fail(size, message.clone(), *at);
    }
    match (doubt, started, blocked) {
        (Some(doubt), ..) => Finding::error(doubt),
        (_, 0, _) => Finding::skipped("the scenario drains no node"),
        _ if started != finished + blocked => Finding::error("a drain has no recorded end"),
        (.., 0) => Finding::pass(format!("{finished} of {started} drains finished")),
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
    let node = &drain.node;
    match drain.outcome() {
        "refused" => format!("the drain of {node} was refused"),
        "fails" => format!("the drain of {node} failed"),
        _ => format!("the drain of {node} had not finished after {}", length(millis(drain.timeout_ms))),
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
