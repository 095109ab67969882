//! `status-true` and `one-budget`.

use quorate_evidence::Check::{OneBudget, StatusTrue};
use quorate_evidence::{BudgetView, Event};
use quorate_judge::Verdict::{Error, Fail, Pass, Skipped};
use serde_json::json;

use crate::support::{Sim, expect};

fn status(ready: u32) -> Event {
    Event::Status(json!({"ready": ready, "conditions": [{"type": "Up", "status": "True"}]}))
}

fn watch(of: &str, broken: Option<&str>) -> Event {
    Event::Watch { of: of.into(), broken: broken.map(String::from) }
}

fn claiming() -> Sim {
    let mut sim = Sim::warm();
    sim.record.header.promises.ready_members = Some("/ready".into());
    sim.record.header.limits.status_lag_ms = 5_000;
    sim.event(watch("the resource", None)).event(status(3));
    sim
}

#[test]
fn a_status_may_trail_by_its_lag_and_no_more() {
    expect(&Sim::warm().finish(), StatusTrue, Skipped, "names no status");
    expect(&claiming().evict(&[0]).run(5_000).event(status(2)).finish(), StatusTrue, Pass, "by 5 s at most");
    let record = claiming().evict(&[0]).run(5_100).event(status(2)).finish();
    expect(&record, StatusTrue, Fail, "claimed 3 ready members while 2 were; it was wrong for 5.1 s");
}

#[test]
fn the_lag_counts_from_when_kubernetes_has_noticed_a_dead_node() {
    let noticed_after = |grace: u64, lag: u64| {
        let mut sim = claiming();
        let id = sim.place("aaa", [0, 1, 2]).begin_on("node-stop", &[0], &["w0"]);
        sim.members[0].up = false;
        sim.event(Event::FaultConfirmed(id)).run(grace).event(crate::nodes::node("w0", "Unknown"));
        sim.run(lag).event(status(2)).finish()
    };
    expect(&noticed_after(50_000, 1_000), StatusTrue, Pass, "by 1 s at most");
    expect(&noticed_after(12_000, 6_000), StatusTrue, Fail, "it was wrong for 6 s");
}

#[test]
fn the_lag_counts_from_when_the_operators_watches_have_caught_up() {
    let late_by = |lag: u64| {
        let mut sim = claiming();
        let id =
            sim.hold("stale-watch", |it| it.effects = Some(vec![quorate_evidence::Effect::MisleadsOperator]));
        sim.evict(&[0]).run(20_000).event(Event::FaultHealed(id)).run(lag).event(status(2)).finish()
    };
    expect(&late_by(1_000), StatusTrue, Pass, "by 1 s at most");
    expect(&late_by(6_000), StatusTrue, Fail, "it was wrong for 6 s");
}

#[test]
fn a_status_that_is_still_wrong_at_the_end_fails() {
    expect(&claiming().evict(&[0]).finish(), StatusTrue, Fail, "while 2 were");
}

#[test]
fn a_condition_may_not_outlive_the_last_leader() {
    let mut sim = claiming();
    sim.record.header.promises.available = Some("Up".into());
    expect(
        &sim.event(status(0)).stall(6_000).finish(),
        StatusTrue,
        Fail,
        "claimed Up while no member had a leader",
    );
}

#[test]
fn a_broken_watch_or_a_wrong_pointer_is_an_error() {
    let record = claiming().event(watch("the resource", Some("reset"))).evict(&[0]).finish();
    expect(&record, StatusTrue, Error, "could not see both");
    let mut record = claiming().finish();
    record.header.promises.ready_members = Some("/readyMembers".into());
    expect(&record, StatusTrue, Error, "never had a number of members at /readyMembers");
}

#[test]
fn each_voter_needs_exactly_one_budget() {
    let budget = |name: &str, selector| {
        let mut budget = BudgetView::default();
        (budget.name, budget.selector) = (name.into(), selector);
        Event::Budget(budget)
    };
    let mut sim = Sim::warm();
    expect(&sim.clone().finish(), OneBudget, Skipped, "does not promise");
    sim.record.header.promises.budget = true;
    expect(&sim.clone().finish(), OneBudget, Error, "could not see the budgets");
    sim.event(watch("budgets", None)).event(budget("other", json!({"matchLabels": {"app": "other"}})));
    expect(&sim.clone().finish(), OneBudget, Fail, "store-0 is covered by no budget");
    expect(&sim.event(budget("new", json!({}))).clone().finish(), OneBudget, Pass, "covered by budget new");
    expect(&sim.event(budget("old", json!({}))).finish(), OneBudget, Fail, "and also budget old");
}
