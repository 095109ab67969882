//! `node-returns`, and what the deletions that follow a lost node excuse. The recovery deadline is 30 s.

use quorate_evidence::Check::{NodeReturns, Quorum, QuorumFloor};
use quorate_evidence::{Disruption, Event, LeaseView, NodeView};
use quorate_judge::Verdict::{Error, Fail, Pass, Skipped};
use quorate_judge::judge;
use rstest::rstest;

use crate::support::{Sim, expect};

pub const NODES: [&str; 2] = ["w0", "w1"];

pub fn node(name: &str, ready: &str) -> Event {
    let mut view = NodeView::default();
    (view.name, view.ready) = (name.into(), ready.into());
    Event::Node(view)
}

fn lease(name: &str) -> Event {
    Event::Lease(LeaseView { node: name.into(), renewed: String::new(), seconds: 8 })
}

/// The kubelets of two members hang, and Kubernetes has noticed.
pub fn hung() -> Sim {
    let mut sim = Sim::warm();
    for of in ["nodes", "leases"] {
        sim.event(Event::Watch { of: of.into(), broken: None });
    }
    for (index, name) in NODES.into_iter().enumerate() {
        sim.change_pod(index, |pod| (pod.node, pod.phase) = (Some(name.into()), "Running".into()));
    }
    let id = sim.begin_on("kubelet-hang", &[], &NODES);
    sim.event(Event::FaultConfirmed(id)).event(node("w0", "Unknown")).event(node("w1", "Unknown")).run(1_000);
    sim
}

pub fn heal<'a>(sim: &'a mut Sim, back: &[&str]) -> &'a mut Sim {
    sim.event(Event::FaultHealed(1)).event(Event::Recovering).run(2_000);
    back.iter().fold(sim, |sim, name| sim.event(lease(name)).event(node(name, "True")))
}

#[test]
fn nodes_that_are_back_with_their_pods_pass() {
    expect(
        &heal(&mut hung(), &NODES).run(10_400).end(),
        NodeReturns,
        Pass,
        "2 disturbed nodes were back with their pods 2 s",
    );
    expect(&Sim::warm().finish(), NodeReturns, Skipped, "no node was taken");
}

#[test]
fn a_node_that_stays_away_fails_though_it_looks_ready() {
    let record = heal(&mut hung(), &["w0"]).event(node("w1", "True")).run(30_000).end();
    expect(&record, NodeReturns, Fail, "w1 has not renewed its lease");
}

#[rstest]
#[case("Succeeded", "store-1, which is Succeeded")]
#[case("Running", "store-1, which is not ready")]
fn a_pod_that_looks_well_at_first_and_is_not_fails(#[case] phase: &str, #[case] cause: &str) {
    let mut sim = hung();
    heal(&mut sim, &NODES).run(1_000).change_pod(1, |pod| (pod.phase, pod.ready) = (phase.into(), false));
    expect(&sim.run(30_000).end(), NodeReturns, Fail, cause);
}

#[test]
fn a_short_or_blind_record_is_no_verdict() {
    expect(&heal(&mut hung(), &[]).run(1_000).end(), NodeReturns, Error, "ends before the recovery deadline");
    let blind = Event::Watch { of: "leases".into(), broken: Some("gone".into()) };
    expect(&heal(&mut hung(), &[]).event(blind).run(31_000).end(), NodeReturns, Error, "could not see");
}

fn deleted_for(reason: &str) -> Sim {
    let mut sim = hung();
    for index in 0..2 {
        sim.change_pod(index, |pod| (pod.terminating, pod.disruption) = (true, Some(reason.into())));
    }
    heal(&mut sim, &NODES).remove(&[0, 1]).run(8_000).revive(&[0, 1]).run(10_400);
    sim
}

#[test]
fn pods_given_up_with_their_nodes_are_an_involuntary_loss_and_evicted_ones_are_not() {
    let (given_up, evicted) =
        (deleted_for("DeletionByTaintManager").end(), deleted_for("EvictionByEvictionAPI").end());
    expect(&given_up, Quorum, Pass, "apart from an excused one");
    expect(&given_up, QuorumFloor, Skipped, "no live voter was removed voluntarily");
    expect(&evicted, Quorum, Fail, "no majority");
    expect(&evicted, QuorumFloor, Fail, "left 1 live voters");
}

#[test]
fn the_notes_tell_what_kubernetes_did_and_how_the_store_served() {
    let mut sim = hung();
    sim.event(Event::Service { error: None });
    sim.change_pod(0, |pod| {
        (pod.terminating, pod.disruption) = (true, Some("DeletionByTaintManager".into()))
    });
    sim.event(Event::Disruption { zone: None, mode: Disruption::Full });
    sim.event(Event::Service { error: Some("no endpoint".into()) });
    let notes = judge(&heal(&mut sim, &NODES).end()).notes.join("\n");
    assert!(notes.contains("up to 2 nodes were not ready; 1 of 2 pods were evicted"), "{notes}");
    assert!(
        notes.contains("normal, then full disruption")
            && notes.contains("served 2 by pod address and 1 through")
    );
}
