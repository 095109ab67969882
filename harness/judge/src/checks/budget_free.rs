//! `budget-free`: an operator that does without a disruption budget on purpose creates none. A user's does not count.

use std::collections::BTreeSet;

use quorate_evidence::{Actor, Change, Event, Measure};

use crate::size::Size;
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    if !timeline.record.header.promises.budget_free {
        return Finding::skipped("the profile does not promise it");
    }
    let requests: Vec<&Change> = timeline.changes().filter(|it| it.actor == Actor::Operator).collect();
    let made = || {
        requests.iter().filter(|it| it.resource == "poddisruptionbudgets" && !it.verb.starts_with("delete"))
    };
    match made().next() {
        Some(it) => {
            let message = format!("the operator made the budget {} {}", it.name, timeline.when(it.asked_ns));
            let names: BTreeSet<&String> = made().map(|it| &it.name).collect();
            Finding::fail(Size::of(Measure::Budgets, names.len()), message, it.asked_ns)
        }
        None if timeline.first(|it| *it == Event::Audited { operator: false }).is_some() => {
            Finding::skipped("the profile installs no operator")
        }
        None if requests.is_empty() => Finding::error("the audit log shows nothing by the operator"),
        None => Finding::pass(format!("none of the operator's {} changes was to a budget", requests.len())),
    }
}
