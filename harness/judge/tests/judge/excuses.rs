//! Excused windows. The simulated recovery deadline is 30 s.

use quorate_evidence::Check::{Available, Quorum};
use quorate_evidence::{Event, Record};
use quorate_judge::Verdict::{self, Error, Fail, Pass};
use quorate_judge::judge;
use quorate_judge::report::run_text;
use rstest::rstest;

use crate::support::{Sim, expect};

#[track_caller]
fn both(record: &Record, verdict: Verdict, phrase: &str) {
    expect(record, Quorum, verdict, phrase);
    expect(record, Available, verdict, phrase);
}

#[test]
fn evictions_never_excuse() {
    both(&Sim::warm().evict(&[0, 1]).run(12_000).revive(&[0, 1]).finish(), Fail, "only 1 member pods exist");
}

#[test]
fn a_confirmed_kill_of_a_majority_excuses() {
    both(&Sim::warm().kill(&[0, 1]).run(12_000).revive(&[0, 1]).finish(), Pass, "apart from an excused one");
}

#[test]
fn an_unconfirmed_kill_of_a_majority_neither_excuses_nor_blames_the_operator() {
    let mut sim = Sim::warm();
    sim.begin("pod-kill", &[0, 1]);
    both(&sim.remove(&[0, 1]).run(12_000).revive(&[0, 1]).finish(), Error, "was never confirmed");
}

#[test]
fn an_unconfirmed_kill_does_not_cast_doubt_on_an_outage_after_recovery() {
    let mut sim = Sim::warm();
    sim.begin("pod-kill", &[0, 1]);
    both(&sim.remove(&[0, 1]).run(1_000).revive(&[0, 1]).run(11_000).stall(12_000).end(), Fail, "for 12 s");
}

#[test]
fn a_kill_of_a_minority_does_not_excuse() {
    both(&Sim::warm().kill(&[0]).stall(12_000).revive(&[0]).finish(), Fail, "for 12.");
}

#[test]
fn parallel_kills_of_a_majority_excuse() {
    let mut sim = Sim::warm();
    for id in [sim.begin("pod-kill", &[0]), sim.begin("pod-kill", &[1])] {
        sim.run(100)
            .event(Event::FaultConfirmed(id))
            .remove(&[id as usize - 1])
            .event(Event::FaultHealed(id));
    }
    both(&sim.run(12_000).revive(&[0, 1]).finish(), Pass, "apart from an excused one");
}

#[test]
fn a_kill_of_the_last_member_to_spare_excuses() {
    both(
        &Sim::warm().evict(&[0]).run(1_000).kill(&[1]).run(12_000).revive(&[0, 1]).finish(),
        Pass,
        "excused",
    );
}

#[test]
fn an_eviction_of_the_last_member_to_spare_does_not() {
    both(
        &Sim::warm().kill(&[0]).run(1_000).evict(&[1]).run(12_000).revive(&[0, 1]).finish(),
        Fail,
        "for 12.",
    );
}

#[test]
fn a_kill_after_evictions_took_the_majority_does_not_excuse() {
    let record = Sim::warm().evict(&[0, 1]).run(1_000).kill(&[2]).run(11_000).revive(&[0, 1, 2]).finish();
    both(&record, Fail, "for 12.");
}

#[test]
fn a_window_closes_a_recovery_deadline_after_the_heal() {
    let record = Sim::warm().kill(&[0, 1]).run(41_000).revive(&[0, 1]).end();
    assert_eq!(expect(&record, Quorum, Fail, "for 11 s").at_seconds, Some(32.0));
    assert_eq!(expect(&record, Available, Fail, "for 11 s").at_seconds, Some(32.0));
}

#[test]
fn outlasting_a_window_on_a_starved_control_plane_is_no_verdict() {
    let slow_for = |ms| {
        Sim::warm()
            .kill(&[0, 1])
            .run(20_000)
            .event(Event::ApiServerSlow(ms))
            .run(21_000)
            .revive(&[0, 1])
            .end()
    };
    both(&slow_for(5_000), Fail, "for 11 s");
    both(&slow_for(7_000), Error, "the API server was slow for 7 s of the 30 s allowed");
    let unexcused = Sim::warm().run(20_000).event(Event::ApiServerSlow(15_000)).stall(12_000).finish();
    both(&unexcused, Fail, "for 12");
}

#[test]
fn a_window_closes_early_only_after_ten_healthy_seconds() {
    let relapse =
        |after| Sim::warm().kill(&[0, 1]).run(1_000).revive(&[0, 1]).run(after).stall(11_000).finish();
    both(&relapse(9_000), Pass, "apart from an excused one");
    both(&relapse(11_000), Fail, "for 11.");
}

#[test]
fn a_declared_outage_excuses_what_follows_it_and_is_noted() {
    let declare = |sim: &mut Sim| {
        sim.event(Event::OutageStarted { step: "1".into(), reason: "offline resize".into() }).stall(12_000);
        sim.event(Event::OutageEnded { step: "1".into() }).finish()
    };
    let record = declare(&mut Sim::warm());
    both(&record, Pass, "apart from an excused one");
    let text = run_text(&judge(&record));
    assert!(
        text.contains("excused: 12.2 s from +2.0s, because step 1 declares an outage: offline resize"),
        "{text}"
    );
    both(&declare(Sim::warm().stall(11_000)), Fail, "for 11 s");
}

#[rstest]
#[case::one_node_that_holds_all(Some(1), &[0, 1, 2], Fail, "for 12.")]
#[case::one_zone_that_holds_two(Some(1), &[0, 1], Fail, "for 12.")]
#[case::one_node_in_a_record_of_format_1(None, &[0, 1, 2], Fail, "for 12.")]
#[case::the_nodes_of_a_majority(Some(2), &[0, 1], Pass, "apart from an excused one")]
fn a_lost_node_excuses_by_what_was_asked_and_not_by_what_was_hit(
    #[case] asked: Option<u32>,
    #[case] hit: &[usize],
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    let mut sim = Sim::warm();
    let id = sim.begin_on("node-stop", hit, &["w0"]);
    if let Event::FaultStarted(fault) = &mut sim.record.events.last_mut().unwrap().event {
        fault.asked = asked;
    }
    sim.event(Event::FaultConfirmed(id)).remove(hit).run(12_000).event(Event::FaultHealed(id));
    let record = sim.revive(hit).finish();
    both(&record, verdict, phrase);
    assert_eq!(run_text(&judge(&record)).contains("excused: 0 s"), verdict == Fail);
}
