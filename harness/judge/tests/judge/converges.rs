//! `converges`. The heal is at +2 s, and the deadline at +32 s.

use quorate_evidence::Check::Converges;
use quorate_evidence::Event;
use quorate_judge::Verdict::{Error, Fail, Pass};

use crate::support::{Sim, expect};

fn one_down() -> Sim {
    let mut sim = Sim::warm();
    sim.evict(&[2]).event(Event::StepEnded { step: "1".into() }).event(Event::Recovering);
    sim
}

#[test]
fn health_must_begin_by_the_deadline() {
    let back_after = |ms| one_down().run(ms).revive(&[2]).run(10_400).end();
    expect(&back_after(29_800), Converges, Pass, "3 members healthy 30 s after the heal");
    let report = expect(&back_after(30_000), Converges, Fail, "after step 1 (shake): 2 of 3 members healthy");
    assert_eq!((report.at_seconds, report.step.as_deref()), (Some(32.0), Some("step 1 (shake)")));
}

#[test]
fn a_member_that_is_never_replaced_fails() {
    expect(&one_down().run(31_000).end(), Converges, Fail, "only 2 member pods exist");
}

#[test]
fn health_must_last_ten_seconds_on_end() {
    let mut sim = one_down();
    sim.revive(&[2]);
    for _ in 0..4 {
        sim.run(9_000).stall(400);
    }
    expect(&sim.end(), Converges, Fail, "not healthy for 10 s on end within 30 s of the heal");
}

#[test]
fn health_from_before_the_heal_does_not_count() {
    let record = Sim::warm().run(11_000).event(Event::Recovering).run(9_000).end();
    expect(&record, Converges, Error, "the record ends before the recovery deadline");
}

#[test]
fn time_in_which_nobody_was_asked_does_not_count() {
    let record = Sim::warm().event(Event::Recovering).run(1_000).freeze(10_000).run(1_000).end();
    expect(&record, Converges, Error, "the record ends before the recovery deadline");
}

#[test]
fn an_alarm_is_ill_health() {
    let mut sim = one_down();
    sim.revive(&[2]).members[1].view.alarms.push("NOSPACE".into());
    expect(&sim.run(31_000).end(), Converges, Fail, "store-1 reports an alarm: NOSPACE");
}

#[test]
fn blindness_at_the_deadline_is_an_error() {
    let record = one_down().run(25_000).revive(&[2]).run(3_000).freeze(4_000).run(400).end();
    expect(&record, Converges, Error, "the harness could not see the members");
}

#[test]
fn a_blink_of_the_pod_watch_does_not_fail_a_healthy_store() {
    let record =
        one_down().run(25_000).revive(&[2]).run(7_000).watch(Some("reset")).run(300).watch(None).end();
    expect(&record, Converges, Error, "the harness could not see the members");
}

#[test]
fn a_run_without_a_final_heal_is_an_error() {
    expect(&Sim::warm().end(), Converges, Error, "did not reach its final heal");
}

#[test]
fn a_deadline_missed_on_a_starved_control_plane_is_no_verdict() {
    let slow_for = |ms| {
        Sim::warm()
            .kill(&[0])
            .event(Event::Recovering)
            .run(20_000)
            .event(Event::ApiServerSlow(ms))
            .run(11_000)
            .end()
    };
    expect(&slow_for(5_000), Converges, Fail, "not healthy");
    expect(&slow_for(7_000), Converges, Error, "the API server was slow for 7 s of the 30 s allowed");
}
