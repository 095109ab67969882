//! What slow members, and outages of DNS and the control plane, do and do not excuse.

use quorate_evidence::Check::{Available, Reconciles, Responsive, Service};
use quorate_evidence::{Effect, Event, Operation, Record, Request};
use quorate_judge::Verdict::{self, Error, Fail, Pass};
use rstest::rstest;

use crate::support::{Sim, expect};
use crate::traffic::{delay, harm, refuse, with_all_clients};

/// These members are slowed from +2 s to +22 s. The first leads.
fn slowed(members: &[usize]) -> Record {
    let mut sim = Sim::warm();
    let names = members.iter().map(|index| format!("store-{index}")).collect();
    let id = sim.hold("network", |fault| (fault.slowed, fault.asked) = (names, Some(0)));
    with_all_clients(sim.run(20_000).event(Event::FaultHealed(id)).run(10_000).finish())
}

#[rstest]
#[case::the_leader_slows_all(&[0], None, Pass)]
#[case::a_majority_slows_all(&[1, 2], None, Pass)]
#[case::a_follower_slows_itself(&[1], Some("store-1"), Pass)]
#[case::a_follower_slows_no_other(&[1], Some("store-2"), Fail)]
fn an_answer_may_be_late_only_if_it_had_to_wait_for_a_slowed_member(
    #[case] members: &[usize],
    #[case] late: Option<&str>,
    #[case] verdict: Verdict,
) {
    let which = |op: &Operation| !op.via_service && late.is_none_or(|name| op.pod.name == name);
    expect(&harm(slowed(members), 3_000..20_000, 100, which, delay(1_500)), Responsive, verdict, "");
}

#[test]
fn slowness_excuses_no_refusal_no_outage_and_nothing_after_its_heal() {
    expect(&harm(slowed(&[0]), 3_000..20_000, 50, |op| !op.via_service, refuse), Responsive, Fail, "failed");
    expect(&harm(slowed(&[0, 1, 2]), 3_000..20_000, 100, |_| true, refuse), Available, Fail, "");
    expect(
        &harm(slowed(&[0]), 26_000..38_000, 100, |op| !op.via_service, delay(1_500)),
        Responsive,
        Fail,
        "took over",
    );
}

#[rstest]
#[case::endpoints_cannot_follow_a_loss(true, Pass)]
#[case::a_healthy_store_needs_no_control_plane(false, Fail)]
fn the_service_without_a_control_plane(#[case] loses_a_member: bool, #[case] verdict: Verdict) {
    let mut sim = Sim::warm();
    let id = sim.hold("api-outage", |fault| fault.effects = Some(vec![Effect::StopsControlPlane]));
    if loses_a_member {
        sim.kill(&[1]).run(12_000).revive(&[1]);
    } else {
        sim.run(12_000);
    }
    let record = with_all_clients(sim.event(Event::FaultHealed(id)).finish());
    expect(&harm(record, 2_000..14_000, 33, |op| op.via_service, refuse), Service, verdict, "");
}

#[rstest]
#[case::without_a_control_plane(Effect::StopsControlPlane, Pass)]
#[case::with_one(Effect::Held, Fail)]
fn the_service_that_still_leads_to_a_former_member(#[case] effect: Effect, #[case] verdict: Verdict) {
    let mut sim = Sim::warm();
    sim.event(Event::Resized(2)).members.iter_mut().for_each(|member| member.view.voters.truncate(2));
    sim.members[2].up = false;
    let id = sim.run(1_000).hold("outage", |fault| fault.effects = Some(vec![effect]));
    let record = with_all_clients(sim.run(12_000).event(Event::FaultHealed(id)).remove(&[2]).finish());
    expect(&harm(record, 3_000..15_000, 33, |op| op.via_service, refuse), Service, verdict, "");
}

#[rstest]
#[case(Effect::StopsDns, Error)]
#[case(Effect::StopsControlPlane, Error)]
#[case(Effect::MisleadsOperator, Error)]
#[case(Effect::Held, Fail)]
fn an_operator_is_not_late_while_it_lacks_what_it_needs(#[case] effect: Effect, #[case] verdict: Verdict) {
    let mut sim = Sim::warm();
    let id = sim.hold("outage", |fault| fault.effects = Some(vec![effect]));
    let request = Request {
        fault: 9,
        what: "the rollout".into(),
        timeout_ms: 10_000,
        pending: 3,
        ..Request::default()
    };
    sim.run(10_000).event(Event::RequestEnded(request)).event(Event::FaultHealed(id));
    expect(&sim.finish(), Reconciles, verdict, "the rollout had not finished");
}
