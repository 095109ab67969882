//! `reconciles`, `operator-stable` and `end-state`.

use quorate_evidence::Check::{EndState, OperatorStable, Reconciles};
use quorate_evidence::{Event, OperatorExit, Record, Request};
use quorate_judge::Verdict::{self, Error, Fail, Pass, Skipped};
use rstest::rstest;

use crate::support::{Sim, expect};

/// A rollout that is given 10 s.
pub fn request(sim: &mut Sim, pending: u32) -> &mut Sim {
    let fault = sim.begin("rollout", &[]);
    let ended =
        Request { fault, what: "the rollout".into(), timeout_ms: 10_000, pending, ..Request::default() };
    sim.event(Event::FaultConfirmed(fault)).run(10_000).event(Event::RequestEnded(ended));
    sim.event(Event::FaultHealed(fault))
}

pub fn watched() -> Sim {
    let (mut sim, of) = (Sim::warm(), || "pods in system".to_owned());
    sim.event(Event::OperatorPod { name: "its target".into(), watch: of() });
    sim.event(Event::Watch { of: of(), broken: None });
    sim
}

pub fn exit<'a>(sim: &'a mut Sim, pod: &str, reason: &str) -> &'a mut Sim {
    let (seen_ns, log) = (sim.now(), vec!["panic: nil map".to_owned()]);
    let exit =
        OperatorExit { seen_ns, pod: pod.into(), reason: reason.into(), log, ..OperatorExit::default() };
    sim.event(Event::OperatorExit(exit))
}

#[test]
fn a_stored_request_must_be_carried_out() {
    expect(&Sim::warm().finish(), Reconciles, Skipped, "asks for no change");
    expect(&request(&mut Sim::warm(), 0).finish(), Reconciles, Pass, "1 of 1 stored changes");
    let ignored =
        expect(&request(&mut Sim::warm(), 3).finish(), Reconciles, Fail, "had not finished after 10 s");
    assert_eq!(ignored.size.to_string(), "3 members");
}

#[test]
fn an_operator_may_wait_while_the_scenario_holds_a_member_down() {
    let mut sim = Sim::warm();
    let id = sim.begin("member-stall", &[0]);
    let record = request(sim.event(Event::FaultConfirmed(id)), 3).finish();
    expect(&record, Reconciles, Error, "the member-stall of step 1 was still held");
}

#[test]
fn a_crash_fails_with_the_last_lines_of_its_log() {
    expect(&watched().finish(), OperatorStable, Pass, "never ended");
    let record = exit(exit(&mut watched(), "op", "OOMKilled"), "op", "Error").finish();
    let report = expect(&record, OperatorStable, Fail, "ended unprovoked, with code 0 (OOMKilled)");
    assert_eq!(
        (report.size.to_string(), report.detail.last().unwrap().as_str()),
        ("2 restarts".into(), "log: panic: nil map")
    );
}

#[rstest]
#[case("operator-kill", "its target", Pass)]
#[case("operator-kill", "its successor", Fail)]
#[case("pod-kill", "its target", Fail)]
#[case("upgrade", "its successor", Fail)]
fn only_a_fault_that_is_aimed_at_it_provokes_its_end(
    #[case] kind: &str,
    #[case] pod: &str,
    #[case] verdict: Verdict,
) {
    let mut sim = watched();
    let id = sim.begin(kind, &[]);
    expect(&exit(sim.event(Event::FaultConfirmed(id)), pod, "Error").finish(), OperatorStable, verdict, "");
}

#[test]
fn an_operator_that_was_not_watched_does_not_pass() {
    expect(&Sim::warm().finish(), OperatorStable, Skipped, "installed no operator");
    expect(&Sim::warm().event(Event::Audited { operator: true }).finish(), OperatorStable, Error, "no pod");
    let broken = Event::Watch { of: "pods in system".into(), broken: Some("reset".into()) };
    expect(&watched().event(broken).finish(), OperatorStable, Error, "could not see");
}

/// Three pods are expected.
pub fn ended_with(sim: &mut Sim, pods: u32) -> Record {
    let objects = |count: u32| [("Pod store-*".to_owned(), count)].into();
    sim.record.header.end_state =
        Some(quorate_evidence::EndState { has: objects(3), nothing_else_but: None });
    sim.event(Event::Recovering).run(11_000).event(Event::Objects(objects(pods))).end()
}

#[test]
fn the_objects_must_have_been_read_and_be_as_expected() {
    expect(&Sim::warm().finish(), EndState, Skipped, "has no `end-state`");
    let report = expect(&ended_with(&mut Sim::warm(), 4), EndState, Fail, "Pod store-*: 4 found, 3 expected");
    assert_eq!(report.size.to_string(), "1 difference");
    let mut unread = ended_with(&mut Sim::warm(), 3);
    unread.events.retain(|it| !matches!(it.event, Event::Objects(_)));
    expect(&unread, EndState, Error, "were not read");
}
