//! `quorum` and `available`.

use quorate_evidence::Check::{Available, Quorum};
use quorate_evidence::{Ending, Event};
use quorate_judge::Verdict::{Error, Fail, Pass};

use crate::support::{Sim, expect};

#[test]
fn an_election_is_no_failure() {
    let record = Sim::warm().kill(&[0]).stall(3_000).run(1_000).revive(&[0]).finish();
    expect(&record, Quorum, Pass, "a majority of voters kept committing; the longest gap was 3.");
    expect(&record, Available, Pass, "the longest gap was 3.");
}

#[test]
fn an_outage_fails_with_its_cause_time_and_step() {
    let record = Sim::warm().stall(11_000).finish();
    for (check, cause) in
        [(Quorum, "no majority of voters committed"), (Available, "no write was acknowledged")]
    {
        let report = expect(&record, check, Fail, &format!("{cause} for 11."));
        assert!(report.message.contains("0 of 3 members healthy; store-0 has no leader"), "{report:?}");
        assert_eq!((report.at_seconds, report.step.as_deref()), (Some(2.0), Some("step 1 (shake)")));
    }
}

#[test]
fn a_gap_at_the_very_end_counts_from_the_limit_on() {
    expect(&Sim::warm().stall(9_975).end(), Available, Pass, "limit 10 s");
    let record = Sim::warm().stall(10_000).end();
    expect(&record, Available, Fail, "for 10 s");
    expect(&record, Quorum, Fail, "for 10 s");
}

#[test]
fn a_gap_that_the_heartbeat_shares_is_an_error() {
    let mut sim = Sim::warm();
    sim.beating = false;
    sim.stall(11_000).beating = true;
    let record = sim.finish();
    expect(&record, Quorum, Error, "the harness could not see the members");
    expect(&record, Available, Error, "the harness could not see the members");
}

#[test]
fn a_gap_while_the_pod_watch_is_broken_is_an_error() {
    let record = Sim::warm().watch(Some("reset")).stall(11_000).watch(None).finish();
    expect(&record, Quorum, Error, "the harness could not see the members");
    expect(&record, Available, Error, "the harness could not see the members");
}

#[test]
fn a_moment_of_blindness_does_not_hide_a_long_outage() {
    expect(&Sim::warm().stall(6_000).freeze(1_000).stall(6_000).finish(), Available, Fail, "for 13.");
}

#[test]
fn a_gap_in_which_no_write_was_tried_is_an_error() {
    let mut sim = Sim::warm();
    sim.writing = false;
    sim.run(11_000).writing = true;
    expect(&sim.finish(), Available, Error, "no write was tried");
}

#[test]
fn an_outage_of_200_ms_is_visible_and_a_lost_minority_is_not() {
    let mut sim = Sim::warm();
    sim.record.header.limits.max_gap_ms = 150;
    sim.kill(&[1]).run(1_000).revive(&[1]).run(1_000);
    expect(&sim.clone().end(), Available, Pass, "50 ms");
    let report = expect(&sim.stall(200).finish(), Available, Fail, "for 225 ms (limit 150 ms)");
    assert_eq!(report.at_seconds, Some(4.0));
}

#[test]
fn a_short_freeze_of_the_harness_is_no_failure_under_a_tight_limit() {
    let mut sim = Sim::warm();
    sim.record.header.limits.max_gap_ms = 150;
    expect(&sim.freeze(150).finish(), Available, Error, "the harness could not see the members");
}

#[test]
fn members_that_acknowledge_writes_but_cannot_be_observed_are_an_error() {
    let mut sim = Sim::warm();
    sim.members.iter_mut().for_each(|member| member.observable = false);
    for index in 0..3 {
        sim.evict(&[index]).revive(&[index]).run(200);
    }
    expect(&sim.finish(), Quorum, Error, "could not be observed");
}

#[test]
fn a_member_that_founded_its_own_cluster_is_no_quorum() {
    let mut sim = Sim::warm();
    let view = &mut sim.members[2].view;
    (view.cluster, view.voters) = ("fork".into(), vec!["m2".into()]);
    expect(&sim.run(400).evict(&[1]).finish(), Quorum, Fail, "store-2 belongs to another cluster");
}

/// A store that is out of space commits its alarm, and then nothing.
#[test]
fn a_store_that_never_took_a_write_is_an_error_even_if_its_index_moved() {
    let mut sim = Sim::new();
    sim.stall(400).members.iter_mut().for_each(|member| member.view.committed += 1);
    let trouble = Event::HarnessError("no write was acknowledged (last answer: no space)".into());
    let record = sim.stall(15_000).event(trouble).close(Ending::Finished);
    expect(&record, Quorum, Error, "no write was acknowledged");
    assert_eq!(quorate_judge::judge(&record).verdict, Error);
}
