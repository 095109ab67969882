//! `quorum-floor` and `one-at-a-time`.

use quorate_evidence::Check::{OneAtATime, QuorumFloor};
use quorate_evidence::Event;
use quorate_judge::Verdict::{Error, Fail, Pass, Skipped};

use crate::support::{Sim, expect};

/// The last member leaves the member list, and then its pod goes.
fn shrink(sim: &mut Sim) -> &mut Sim {
    let last = sim.members[0].view.voters.len() - 1;
    sim.members.iter_mut().for_each(|member| member.view.voters.truncate(last));
    sim.run(400).remove(&[last]).run(1_000)
}

#[test]
fn a_second_removal_fails_although_the_store_still_commits() {
    let mut sim = Sim::warm();
    expect(&shrink(&mut sim).clone().finish(), QuorumFloor, Pass, "the closest left 2 live voters of 3");
    let record = shrink(&mut sim).finish();
    let report = expect(
        &record,
        QuorumFloor,
        Fail,
        "store-1 left 1 live voters, fewer than a majority of the declared 3",
    );
    assert!(
        report.detail[1].ends_with("store-1 removed without an eviction; live voters 2 -> 1"),
        "{report:?}"
    );
    expect(&record, quorate_evidence::Check::Quorum, Pass, "kept committing");
}

#[test]
fn during_a_resize_the_smaller_size_counts() {
    let mut sim = Sim::warm();
    expect(&shrink(shrink(sim.event(Event::Resized(1)))).finish(), QuorumFloor, Pass, "1 live voters of 1");
    expect(
        &Sim::warm().event(Event::Resized(5)).evict(&[0]).finish(),
        QuorumFloor,
        Pass,
        "2 live voters of 3",
    );
}

#[test]
fn once_a_resize_is_over_the_new_size_counts() {
    let mut sim = Sim::warm();
    sim.event(Event::Resized(1)).event(Event::Resized(3)).run(400);
    expect(&sim.evict(&[0, 1]).finish(), QuorumFloor, Fail, "of the declared 3");
}

#[test]
fn a_kill_is_no_removal_but_leaves_no_voter_to_spare() {
    expect(&Sim::warm().kill(&[0, 1]).finish(), QuorumFloor, Skipped, "no live voter was removed");
    expect(&Sim::warm().kill(&[0]).evict(&[1]).finish(), QuorumFloor, Fail, "store-1 left 1 live voters");
}

#[test]
fn a_victim_counts_again_once_it_has_answered_after_the_heal() {
    let mut sim = Sim::warm();
    let id = sim.begin("partition", &[0]);
    sim.event(Event::FaultConfirmed(id)).run(1_000);
    expect(&sim.clone().evict(&[1]).run(1_000).finish(), QuorumFloor, Fail, "left 1 live voters");
    expect(&sim.event(Event::FaultHealed(id)).run(400).evict(&[1]).finish(), QuorumFloor, Pass, "left 2");
}

#[test]
fn a_voter_that_is_seen_a_moment_late_counts_and_a_later_one_does_not() {
    for (late, verdict) in [(200, Pass), (1_000, Fail)] {
        let mut sim = Sim::warm();
        expect(
            &sim.evict(&[0]).run(1_000).evict(&[1]).run(late).revive(&[0]).finish(),
            QuorumFloor,
            verdict,
            "left",
        );
    }
}

#[test]
fn a_ready_member_that_the_harness_cannot_hear_is_an_error() {
    let mut sim = Sim::warm();
    sim.members[0].observable = false;
    expect(&sim.run(4_000).evict(&[1]).finish(), QuorumFloor, Error, "could not see every member");
}

#[test]
fn a_removal_that_may_have_gone_unseen_prevents_a_pass() {
    let record = Sim::warm().evict(&[0]).run(400).freeze(4_000).evict(&[1]).finish();
    expect(&record, QuorumFloor, Error, "the harness could not see");
}

#[test]
fn one_at_a_time_is_judged_only_where_it_is_promised() {
    let mut sim = Sim::warm();
    expect(&sim.evict(&[0]).clone().finish(), OneAtATime, Skipped, "does not promise");
    sim.record.header.promises.one_at_a_time = true;
    expect(&sim.clone().finish(), OneAtATime, Pass, "(floor 2)");
    expect(&sim.evict(&[1]).finish(), OneAtATime, Fail, "fewer than all but one");
}
