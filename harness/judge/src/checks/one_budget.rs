//! `one-budget`: at the end, exactly one disruption budget covers each voter.
//!
//! The API server refuses a budget with both forms, so a form that outlives an upgrade is a second budget. It
//! then refuses to evict the pod at all.

use std::collections::BTreeSet;

use quorate_evidence::{Event, Measure};

use crate::report::arithmetic;
use crate::size::Size;
use crate::span::Span;
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    if !timeline.record.header.promises.budget {
        return Finding::skipped("the profile does not promise a budget");
    }
    let Some(at) = timeline.first(|event| matches!(event, Event::WorkloadStopped)) else {
        return Finding::error("the run did not reach its end");
    };
    let state = timeline.state_at(at);
    if state.declared() == 1 {
        return Finding::skipped("a store of one member needs no budget");
    } else if !state.is_watching("budgets") || !state.is_watching("pods") {
        return Finding::error("the harness could not see the budgets and the pods at the end");
    } else if timeline.first(|event| matches!(event, Event::Recovering)).is_none() {
        return Finding::error("the run did not reach its final heal");
    }
    let mut voters: Vec<_> = state.live_voters().map(|(pod, _)| pod).collect();
    voters.sort_by_key(|pod| &pod.name);
    let mut guards = BTreeSet::new();
    for pod in &voters {
        let budgets: Vec<String> =
            state.budgets().filter(|it| it.selects(&pod.labels)).map(arithmetic).collect();
        if budgets.len() != 1 {
            let found = if budgets.is_empty() { "no budget".to_owned() } else { budgets.join(" and also ") };
            let message = format!("the voter {} is covered by {found} {}", pod.name, timeline.when(at));
            let wrong =
                voters.iter().filter(|pod| state.budgets().filter(|it| it.selects(&pod.labels)).count() != 1);
            // A starved operator may not have labelled a new voter yet. It never makes a second budget.
            let late =
                timeline.recovery().and_then(|it| timeline.starvation.explains_delay(Span { to: at, ..it }));
            return Finding::fail(Size::of(Measure::Members, wrong.count()), message, at)
                .unless(late.filter(|_| budgets.is_empty()));
        }
        guards.extend(budgets);
    }
    if voters.is_empty() {
        return Finding::error("no voter is left to be covered");
    }
    let guards = Vec::from_iter(guards).join(" or ");
    Finding::pass(format!("{} voters are covered by {guards} alone", voters.len()))
}
