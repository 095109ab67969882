//! An operator that gates readiness, makes no budget, and recovers a lost quorum by scaling down.

use quorate_evidence::Check::{Durable, GateTrue, OneCluster, QuorumFloor};
use quorate_evidence::{Event, PodView, Stamped};
use quorate_judge::State;
use quorate_judge::Verdict::{self, Error, Fail, Pass, Skipped};
use rstest::rstest;

use crate::support::{Sim, expect};

fn scaled(count: u32) -> Event {
    Event::Replicas { of: "store-sts".into(), count }
}

fn shrunk(declared: bool, lost_for: u64) -> Sim {
    let mut sim = Sim::warm();
    sim.record.header.promises.recovery = declared;
    sim.event(scaled(3))
        .stall(lost_for)
        .event(scaled(1))
        .remove(&[1, 2])
        .run(1_000)
        .event(scaled(3))
        .revive(&[1, 2]);
    sim
}

#[rstest]
#[case(true, 1_000, Skipped)]
#[case(true, 0, Fail)]
#[case(false, 1_000, Fail)]
fn scaling_to_one_is_excused_only_as_a_declared_answer_to_a_lost_quorum(
    #[case] declared: bool,
    #[case] lost_for: u64,
    #[case] verdict: Verdict,
) {
    expect(&shrunk(declared, lost_for).finish(), QuorumFloor, verdict, "");
}

#[test]
fn a_recovery_never_excuses_a_loss_and_is_named_as_its_cause() {
    let mut sim = shrunk(true, 1_000);
    sim.members.iter_mut().for_each(|member| drop(member.data.remove("k00007")));
    expect(&sim.finish(), Durable, Fail, "store-sts was scaled from 3 to 1 at +3.0s");
}

#[rstest]
#[case("Ready", 4_000, Pass)]
#[case("Ready", 6_000, Fail)]
#[case("Misspelt", 0, Error)]
fn a_gate_may_trail_its_member_by_the_lag(
    #[case] gate: &str,
    #[case] down_for: u64,
    #[case] verdict: Verdict,
) {
    let mut sim = Sim::warm();
    (sim.record.header.promises.gate, sim.record.header.limits.status_lag_ms) = (Some(gate.into()), 5_000);
    expect(&sim.stall(down_for).finish(), GateTrue, verdict, gate);
}

#[rstest]
#[case(4_000, Pass)]
#[case(6_000, Fail)]
fn two_leaders_without_terms_may_overlap_for_an_election(#[case] overlap: u64, #[case] verdict: Verdict) {
    let mut sim = Sim::warm();
    sim.members.iter_mut().for_each(|member| member.view.term = 0);
    sim.members[1].view.voters.swap(0, 1);
    sim.run(overlap).members[1].view.voters.swap(0, 1);
    expect(&sim.finish(), OneCluster, verdict, "");
}

#[test]
fn the_nodes_list_is_read_as_pods_by_name_or_address() {
    let mut state = State::new(3);
    let mut apply = |event| state.apply(&Stamped { at_ns: 0, event });
    for (name, ip) in [("store-0", "10.0.0.1"), ("store-1", "10.0.0.2")] {
        let mut pod = PodView::default();
        (pod.name, pod.uid, pod.ip, pod.member) = (name.into(), name.into(), Some(ip.into()), true);
        apply(Event::Pod(pod));
    }
    apply(Event::NodesList(["store-1.store", "10.0.0.1", "10.0.0.9"].map(String::from).into()));
    assert_eq!(state.listed_pods(), ["10.0.0.9", "store-0", "store-1"]);
}

#[test]
fn a_rollout_is_over_only_when_the_last_of_the_first_pods_is_gone() {
    let has_replaced_all = |gone: &[usize]| {
        let mut state = State::new(3);
        let record = Sim::warm().remove(gone).revive(gone).run(1_000).end();
        record.events.iter().for_each(|stamped| state.apply(stamped));
        state.has_replaced_all()
    };
    assert!(!State::new(3).has_replaced_all());
    assert!(!has_replaced_all(&[1, 2]));
    assert!(has_replaced_all(&[0, 1, 2]));
}
