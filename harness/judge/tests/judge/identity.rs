//! `membership` and `one-cluster`.

use quorate_evidence::Check::{Membership, OneCluster};
use quorate_evidence::{Event, MemberView, Record};
use quorate_judge::State;
use quorate_judge::Verdict::{Error, Fail, Pass};

use crate::support::{MS, Sim, expect};

fn past_the_deadline(sim: &mut Sim) -> Record {
    sim.event(Event::Recovering).run(31_000).end()
}

#[test]
fn a_learner_without_a_pod_fails_only_once_the_deadline_has_passed() {
    let mut sim = Sim::warm();
    expect(&sim.clone().finish(), Membership, Pass, "each of 3 live members");
    sim.members[1].view.learners = vec!["ghost".into()];
    expect(&sim.clone().finish(), Membership, Error, "before the recovery deadline");
    expect(&past_the_deadline(&mut sim), Membership, Fail, "store-1 lists the learner ghost");
}

#[test]
fn a_learner_that_answers_is_no_ghost_and_its_lack_of_a_list_governs_nothing() {
    let mut sim = Sim::warm();
    for member in &mut sim.members {
        member.view.voters.retain(|id| id != "m2");
        member.view.learners = vec!["m3".into()];
    }
    sim.members[2].view.id = "m3".into();
    (sim.members[2].view.voters, sim.members[2].view.applied) = (Vec::new(), 1 << 40);
    let record = past_the_deadline(&mut sim);
    expect(&record, Membership, Pass, "each of 3 live members");
    expect(&record, quorate_evidence::Check::Converges, Fail, "2 of 3 members healthy");
}

#[test]
fn a_store_has_grown_once_it_lists_another_learner_or_voter() {
    let has_grown = |add: fn(&mut MemberView)| {
        let mut sim = Sim::warm();
        sim.members.iter_mut().for_each(|member| add(&mut member.view));
        let mut state = State::new(3);
        sim.run(1000).end().events.iter().for_each(|event| state.apply(event));
        state.has_grown()
    };
    assert!(!has_grown(|_| ()));
    assert!(has_grown(|view| view.learners.push("m3".into())));
    assert!(has_grown(|view| view.voters.push("m3".into())));
}

#[test]
fn a_member_that_lists_only_itself_fails() {
    let mut sim = Sim::warm();
    sim.members[2].view.voters = vec!["m2".into()];
    expect(&past_the_deadline(&mut sim), Membership, Fail, "store-2 omits store-0, and omits store-1");
}

#[test]
fn with_no_member_there_is_no_list_to_pass() {
    expect(&past_the_deadline(Sim::warm().remove(&[0, 1, 2])), Membership, Error, "no member answers");
}

#[test]
fn a_member_fails_by_taking_writes_without_the_sentinel_whatever_its_cluster_id() {
    let mut sim = Sim::warm();
    expect(&sim.clone().finish(), OneCluster, Pass, "all 3 pods that served had the sentinel");
    sim.members[1].view.sentinel = false;
    expect(
        &sim.clone().finish(),
        OneCluster,
        Fail,
        "store-1 acknowledged a write while it lacked the sentinel",
    );
    sim.writing = false;
    expect(&sim.finish(), OneCluster, Pass, "");
}

#[test]
fn two_writes_with_one_revision_fail() {
    let mut record = Sim::warm().finish();
    (record.history[3].revision, record.history[7].revision) = (Some(9), Some(9));
    expect(
        &record,
        OneCluster,
        Fail,
        "revision 9 was given both to k00003 by store-0 and to k00007 by store-1",
    );
}

#[test]
fn a_second_leader_fails_only_if_it_serves_and_repeats_its_claim_for_the_same_term() {
    for (until, term, serving, verdict) in
        [(3_200, 1, true, Fail), (3_000, 1, true, Pass), (9_000, 2, true, Pass), (9_000, 1, false, Pass)]
    {
        let mut record = Sim::warm().finish();
        for stamped in record.events.iter_mut().filter(|it| (3_000 * MS..=until * MS).contains(&it.at_ns)) {
            if let Event::Sample(sample) = &mut stamped.event
                && let Some(view) = sample.view.as_mut().filter(|view| view.id == "m1")
            {
                (view.leader, view.term, view.serving) = (Some("m1".into()), term, serving);
            }
        }
        expect(
            &record,
            OneCluster,
            verdict,
            if verdict == Fail { "store-0 and store-1 both led term 1" } else { "" },
        );
    }
}

#[test]
fn a_writer_that_was_never_asked_for_the_sentinel_prevents_a_pass() {
    let mut sim = Sim::warm();
    sim.members[2].observable = false;
    expect(&sim.evict(&[2]).revive(&[2]).finish(), OneCluster, Error, "store-2 took writes for 3 s");
    let mut record = Sim::warm().finish();
    record.events.retain(|stamped| stamped.event != Event::SentinelPlanted);
    expect(&record, OneCluster, Error, "never written");
}
