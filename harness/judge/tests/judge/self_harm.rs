//! `no-self-harm`, which goes by the audit log.

use quorate_evidence::Check::NoSelfHarm;
use quorate_evidence::{Actor, Change, Event, Record};
use quorate_judge::Verdict::{self, Error, Fail, Pass, Skipped};
use rstest::rstest;

use crate::support::{Sim, expect};

fn ask(sim: &mut Sim, actor: Actor, verb: &str, object: &str) {
    let (resource, name) = object.split_once('/').expect("RESOURCE/NAME");
    let [user, verb, resource, name] = ["someone", verb, resource, name].map(String::from);
    sim.event(Event::Change(Change { asked_ns: sim.now(), actor, user, verb, resource, name }));
}

fn audited() -> Sim {
    let mut sim = Sim::warm();
    ask(&mut sim, Actor::Operator, "create", "services/store");
    sim.event(Event::Audited { operator: true });
    sim
}

fn delete(mut sim: Sim, actor: Actor, members: &[usize]) -> Record {
    for index in members {
        ask(&mut sim, actor, "delete", &format!("pods/store-{index}"));
    }
    sim.remove(members).run(1_000).revive(members).finish()
}

#[rstest]
#[case(Actor::Operator, &[0], Pass, "removed 1 healthy voters")]
#[case(Actor::Operator, &[0, 1], Fail, "removed the healthy voter store-1, which left 1 live voters of 3")]
#[case(Actor::Other, &[0, 1], Pass, "removed 0 healthy voters")]
#[case(Actor::Controller, &[0, 1], Error, "does not tell who removed store-1")]
fn only_the_operators_own_costly_deletions_fail(
    #[case] actor: Actor,
    #[case] members: &[usize],
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    expect(&delete(audited(), actor, members), NoSelfHarm, verdict, phrase);
}

#[rstest]
#[case(Actor::Operator, Fail)]
#[case(Actor::Other, Pass)]
fn a_controllers_deletion_belongs_to_whoever_changed_the_owner(
    #[case] actor: Actor,
    #[case] verdict: Verdict,
) {
    let mut sim = audited();
    for index in 0..3 {
        sim.change_pod(index, |pod| pod.owner = Some("StatefulSet/store".into()));
    }
    ask(&mut sim, actor, "patch", "statefulsets/store");
    expect(&delete(sim, Actor::Controller, &[1, 2]), NoSelfHarm, verdict, "the operator removed");
}

#[rstest]
#[case(true, true, Pass)]
#[case(true, false, Fail)]
#[case(false, true, Fail)]
fn a_recovery_is_allowed_if_it_is_declared_and_the_quorum_was_lost(
    #[case] declared: bool,
    #[case] lost: bool,
    #[case] verdict: Verdict,
) {
    let mut sim = audited();
    sim.record.header.promises.recovery = declared;
    sim.stall(if lost { 1_000 } else { 0 });
    expect(&delete(sim, Actor::Operator, &[1, 2]), NoSelfHarm, verdict, "the operator removed");
}

/// As cozystack v0.5.4 scales to one: the last to go is the leader, so the survivor tells of it a second late.
#[rstest]
#[case::struck_off_first(0, Pass, "removed 2 healthy voters")]
#[case::struck_off_afterwards(1_000, Fail, "store-1, which left 1 live voters of 2")]
fn the_list_of_voters_is_that_of_the_survivors_next_answer(
    #[case] still_listed_ms: u64,
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    let mut sim = audited();
    sim.members.iter_mut().for_each(|member| member.view.voters.truncate(2));
    ask(&mut sim, Actor::Operator, "delete", "pods/store-2");
    sim.run(200).remove(&[2]).run(1_000);
    ask(&mut sim, Actor::Operator, "delete", "pods/store-1");
    sim.remove(&[1]).run(still_listed_ms).freeze(1_000);
    sim.members[0].view.voters.truncate(1);
    expect(&sim.finish(), NoSelfHarm, verdict, phrase);
}

#[test]
fn a_deleted_claim_fails_if_data_went_with_it() {
    let mut sim = audited();
    ask(&mut sim, Actor::Operator, "delete", "persistentvolumeclaims/data-store-0");
    expect(&sim.clone().finish(), NoSelfHarm, Pass, "and 1 claims");
    let mut unread = sim.clone();
    unread.members[2].observable = false;
    expect(&unread.end(), NoSelfHarm, Error, "may have cost data");
    sim.members.iter_mut().for_each(|member| member.data.clear());
    expect(&sim.finish(), NoSelfHarm, Fail, "deleted the claim data-store-0, after which no voter has");
}

#[test]
fn without_the_operators_requests_there_is_no_pass() {
    let told = |operator| Sim::warm().event(Event::Audited { operator }).finish();
    expect(&Sim::warm().finish(), NoSelfHarm, Error, "was not read");
    expect(&told(true), NoSelfHarm, Error, "shows nothing by a service account");
    expect(&told(false), NoSelfHarm, Skipped, "installs no operator");
}
