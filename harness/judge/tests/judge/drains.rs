//! `drain-ends`.

use quorate_evidence::Check::DrainEnds;
use quorate_evidence::{Answer, BudgetView, Drain, Event, Forecast, Leftover, Record};
use quorate_judge::Verdict::{Error, Fail, Pass, Skipped};
use rstest::rstest;

use crate::support::{Sim, expect};

/// A pod under a budget whose status is current or stale, or under none.
fn left(answer: Answer, current: Option<bool>) -> Leftover {
    let budget = |current| {
        let mut budget = BudgetView::default();
        (budget.name, budget.min_available, budget.current) = ("store".into(), Some("3".into()), current);
        budget
    };
    let budgets = current.into_iter().map(budget).collect();
    Leftover { pod: "ns/store-0".into(), answer, message: "the answer".into(), budgets }
}

fn drained(may_block: bool, left: Vec<Leftover>) -> Record {
    let mut sim = Sim::warm();
    let fault = sim.begin("drain", &[]);
    let forecast = Forecast { outcome: "completes".into(), ..Forecast::default() };
    let drain = Drain { fault, node: "worker".into(), timeout_ms: 1_000, may_block, left, forecast };
    sim.event(Event::FaultConfirmed(fault)).run(1_000).event(Event::DrainEnded(drain)).end()
}

#[test]
fn a_finished_drain_passes() {
    expect(&drained(false, Vec::new()), DrainEnds, Pass, "1 of 1 drains finished");
}

#[test]
fn a_current_budget_may_block_where_that_is_allowed_and_a_wrong_forecast_is_only_noted() {
    let record = drained(true, vec![left(Answer::Budget, Some(true))]);
    expect(&record, DrainEnds, Pass, "a budget blocked 1, as allowed");
    assert!(quorate_judge::judge(&record).notes[0].contains("the outcome was `waits`"));
}

#[rstest]
#[case(false, Answer::Budget, Some(true), "is blocked by budget store (minAvailable 3")]
#[case(true, Answer::Budget, Some(false), "its status is not current")]
#[case(true, Answer::Budget, None, "ns/store-0: the answer")]
#[case(true, Answer::Later, Some(true), "had not finished after 1 s")]
#[case(true, Answer::Accepted, Some(true), "was evicted but is still there")]
#[case(true, Answer::Rejected, Some(true), "the drain of worker failed")]
#[case(true, Answer::Filtered, None, "the drain of worker was refused")]
fn any_other_leftover_fails(
    #[case] may_block: bool,
    #[case] answer: Answer,
    #[case] current: Option<bool>,
    #[case] cause: &str,
) {
    let record = drained(may_block, vec![left(Answer::Budget, Some(true)), left(answer, current)]);
    let report = expect(&record, DrainEnds, Fail, cause);
    assert_eq!((report.at_seconds, report.step.as_deref()), (Some(3.0), Some("step 1 (shake)")));
}

#[test]
fn a_drain_without_an_end_is_an_error_and_no_drain_is_a_skip() {
    let mut sim = Sim::warm();
    expect(&sim.clone().end(), DrainEnds, Skipped, "drains no node");
    let id = sim.begin("drain", &[]);
    expect(&sim.event(Event::FaultConfirmed(id)).end(), DrainEnds, Error, "no recorded end");
}
