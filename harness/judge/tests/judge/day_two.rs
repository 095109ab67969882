//! Stores that are deleted and made again, scaled to zero, or asked for an operation.

use quorate_evidence::Check::{
    Available, Durable, Membership, OneCluster, QuorumFloor, Reconciles, Restored,
};
use quorate_evidence::{Effect, Event, Record, Request};
use quorate_judge::Verdict::{self, Fail, Pass, Skipped};
use rstest::rstest;

use crate::support::{Sim, expect};

/// The writes numbered 0 to 79 precede the backup, if there is one, and those to 159 the deletion.
pub fn returned(has_backup: bool, keeps: impl Fn(usize) -> bool) -> Sim {
    let mut sim = Sim::warm();
    let backup = sim.run(0).hold("operation", |_| ());
    sim.event(Event::FaultHealed(backup)).run(2_000);
    let id = sim.begin("operation", &[0, 1, 2]);
    sim.writing = false;
    sim.run(25).event(Event::StoreDeleted).remove(&[0, 1, 2]).run(15_000);
    for member in &mut sim.members {
        member.data.retain(|key, _| keeps(key[1..].parse().unwrap()));
        member.view.id.push('r');
        member.view.voters.iter_mut().for_each(|id| id.push('r'));
    }
    sim.revive(&[0, 1, 2]).run(1_000).event(Event::StoreReturned { backup: has_backup.then_some(backup) });
    sim.event(Event::FaultConfirmed(id)).event(Event::FaultHealed(id)).writing = true;
    sim.run(25);
    sim
}

#[rstest]
#[case::as_at_the_backup(true, |it| it < 80, Pass, "the first 80 of 160 writes")]
#[case::a_later_state(true, |it| it < 120, Pass, "the first 120 of 160 writes")]
#[case::healthy_and_empty(true, |_| false, Fail, "lacks 79 writes that were acknowledged before the backup began")]
#[case::an_older_backup(true, |it| it < 70, Fail, "lacks 9 writes")]
#[case::a_state_that_never_was(true, |it| it < 120 && it != 100, Fail, "never had that state")]
#[case::made_again_with_all(false, |_| true, Pass, "the first 160 of 160 writes")]
#[case::made_again_with_nothing(false, |_| false, Pass, "came back empty")]
#[case::made_again_with_some(false, |it| it < 120, Fail, "lacks 40 writes")]
fn a_store_returns_with_a_state_that_it_had(
    #[case] has_backup: bool,
    #[case] keeps: fn(usize) -> bool,
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    let record = returned(has_backup, keeps).finish();
    expect(&record, Restored, verdict, phrase);
    // The same term has another leader now.
    [Durable, Available, OneCluster].into_iter().for_each(|check| drop(expect(&record, check, Pass, "")));
}

#[test]
fn a_store_that_was_made_again_empty_does_not_excuse_an_empty_restore() {
    let mut sim = returned(false, |_| false);
    sim.event(Event::StoreDeleted).run(25).event(Event::StoreReturned { backup: Some(1) });
    expect(&sim.finish(), Restored, Fail, "before the backup began");
}

#[test]
fn a_restore_excuses_no_later_loss() {
    let mut sim = returned(true, |it| it < 80);
    sim.run(1_000).members[1].data.remove("k00170");
    expect(&sim.finish(), Durable, Fail, "1 acknowledged writes are missing from store-1");
    expect(&Sim::warm().finish(), Restored, Skipped, "does not delete");
}

fn paused(comes_back_after_ms: u64) -> Record {
    let mut sim = Sim::warm();
    sim.event(Event::Resized(0)).remove(&[0, 1, 2]).run(40_000).event(Event::Resized(3));
    sim.run(comes_back_after_ms).revive(&[0, 1, 2]).finish()
}

#[test]
fn the_time_at_zero_is_no_outage_but_a_late_return_is() {
    expect(&paused(5_000), Available, Pass, "apart from an excused one");
    expect(&paused(5_000), QuorumFloor, Skipped, "");
    expect(&paused(45_000), Available, Fail, "for 15.0 s");
}

#[rstest]
#[case::in_its_own_list(2, 5, Fail)]
#[case::in_anothers_list(0, 5, Fail)]
#[case::while_it_replays_its_log(2, -500, Pass)]
fn a_voter_may_not_turn_learner(#[case] lister: usize, #[case] progress: i64, #[case] verdict: Verdict) {
    let mut sim = Sim::warm();
    let before = sim.members[lister].view.clone();
    sim.writing = false;
    let view = &mut sim.members[lister].view;
    (view.learners, view.applied) =
        (Vec::from_iter(view.voters.pop()), view.applied.saturating_add_signed(progress));
    sim.run(400).members[lister].view = before;
    sim.writing = true;
    let phrase = if verdict == Fail { "listed the voter store-2 as a learner" } else { "" };
    expect(&sim.finish(), Membership, verdict, phrase);
}

#[rstest]
#[case::after_an_upgrade(&[], 2, "new", Fail)]
#[case::that_returns(&[], 2, "m2", Pass)]
#[case::that_is_replaced_on_purpose(&[], 0, "new", Pass)]
#[case::after_a_wipe(&[Effect::WipesData], 2, "new", Pass)]
fn a_voter_that_cannot_start_again_is_not_hidden_by_its_replacement(
    #[case] effects: &[Effect],
    #[case] restarts: u32,
    #[case] successor: &str,
    #[case] verdict: Verdict,
) {
    let (mut sim, claim) = (Sim::warm(), Some("data-2".to_owned()));
    sim.change_pod(2, |pod| pod.claim.clone_from(&claim)).run(400);
    let id = sim.hold("operation", |fault| fault.effects = Some(effects.to_vec()));
    sim.remove(&[2]).revive(&[2]).members[2].up = false;
    sim.change_pod(2, |pod| (pod.claim, pod.restarts) = (claim, restarts)).run(1_000).remove(&[2]);
    sim.members.iter_mut().for_each(|it| it.view.voters[2] = successor.into());
    sim.run(400).members[2].view.id = successor.into();
    sim.revive(&[2]).event(Event::FaultHealed(id));
    let phrase = if verdict == Fail { "the voter store-2 crashed in its new pod at +2.4s" } else { "" };
    expect(&sim.finish(), Membership, verdict, phrase);
}

#[rstest]
#[case(true, "the operation backup failed at +2.0s, during step 1 (shake): no such bucket")]
#[case(
    false,
    "the operation backup had not finished after 1 s, at +2.0s, during step 1 (shake): no such bucket"
)]
fn an_operation_that_fails_or_hangs_is_reported_in_its_own_words(#[case] failed: bool, #[case] phrase: &str) {
    let (what, lack) = ("the operation backup".into(), Some("no such bucket".into()));
    let request = Request { fault: 1, what, timeout_ms: 1_000, pending: 3, lack, failed };
    expect(&Sim::warm().event(Event::RequestEnded(request)).finish(), Reconciles, Fail, phrase);
}
