//! The worst subject that each check lets through, as docs/checks.md lists them. Either another check stops it, or
//! it is a limit.

use quorate_evidence::Check::{self, *};
use quorate_evidence::{
    Actor, Answer, BudgetView, Change, Drain, Event, Forecast, Leftover, Op, Outcome, Purpose, Record,
};
use quorate_judge::Verdict::{Fail, Pass};
use rstest::rstest;
use serde_json::json;
use strum::VariantArray;

use crate::operator::{ended_with, request, watched};
use crate::support::{Sim, expect};
use crate::traffic::{ALWAYS, delay, harm, refuse, with_all_clients};
use crate::{day_two, nodes, volumes, workloads};

fn watch(sim: &mut Sim, of: &str) {
    sim.event(Event::Watch { of: of.into(), broken: None });
}

fn budget(sim: &mut Sim) -> BudgetView {
    let mut budget = BudgetView::default();
    (budget.name, budget.selector, budget.current) = ("store".into(), json!({}), true);
    watch(sim.event(Event::Budget(budget.clone())), "budgets");
    budget
}

fn audit(sim: &mut Sim, actor: Actor, resource: &str) {
    let [user, verb, resource, name] = ["someone", "create", resource, "store"].map(String::from);
    sim.event(Event::Change(Change { asked_ns: sim.now(), actor, user, verb, resource, name }));
    sim.event(Event::Audited { operator: true });
}

fn blocked_drain(sim: &mut Sim, may_block: bool) -> &mut Sim {
    let (budgets, fault) = (vec![budget(sim)], sim.begin("drain", &[]));
    let left =
        vec![Leftover { pod: "store-0".into(), answer: Answer::Budget, message: String::new(), budgets }];
    let drain =
        Drain { fault, node: "w0".into(), timeout_ms: 1, may_block, left, forecast: Forecast::default() };
    sim.event(Event::FaultConfirmed(fault)).event(Event::DrainEnded(drain))
}

fn worst(check: Check) -> Record {
    let mut sim = watched();
    let claims = &mut sim.record.header.promises;
    (claims.budget, claims.budget_free, claims.one_at_a_time) = (true, true, true);
    (claims.ready_members, claims.gate) = (Some("/ready".into()), Some("Ready".into()));
    match check {
        // Down for just under the limit, again and again.
        Quorum => (0..4).fold(&mut sim, |sim, _| sim.stall(4_500).run(500)).finish(),
        Available => (0..3).fold(&mut sim, |sim, _| sim.stall(9_500).run(25)).finish(),
        // One request in twenty fails, and the others have always taken most of a second.
        Responsive | Service => {
            let record = harm(with_all_clients(sim.run(20_000).finish()), ALWAYS, 100, |_| true, delay(900));
            harm(record, ALWAYS, 5, |_| true, refuse)
        }
        // In one zone, with no promise about zones.
        Placement => Sim::new().place("aaabc", [0, 1, 2]).finish(),
        // Each removal is harmless, but the members that come back take no requests.
        QuorumFloor | OneAtATime | NoSelfHarm => {
            audit(&mut sim, Actor::Operator, "services");
            let record = sim.evict(&[0]).run(1_000).revive(&[0]).run(5_000).finish();
            harm(record, 3_000..u64::MAX, 100, |op| op.pod.name == "store-0", refuse)
        }
        // It keeps every write that it took, and takes almost none.
        Durable => {
            let mut record = harm(sim.finish(), ALWAYS, 90, |_| true, |op| op.outcome = Outcome::Unknown);
            record.history[0].outcome = Outcome::Ok;
            record
        }
        // Made again with no backup, it has dropped everything.
        Restored => day_two::returned(false, |_| false).finish(),
        // It drops each deletion that it does not answer.
        Updates => workloads::updated(Outcome::Unknown, Some("revised"), None),
        // Its transactions are whole, and as old as it likes.
        Atomic => workloads::grouped(Some("t0 t0 t0")),
        // It answers a watch that it cannot serve with a compaction.
        Watches => workloads::watched(&["1: !5", "5: 5"]),
        // Its leases expire some seconds late.
        Leases => workloads::leased(&mut sim, &[], 9_900, true),
        // All lose the same writes.
        Agree => {
            sim.members.iter_mut().for_each(|member| member.data.clear());
            sim.finish()
        }
        // The contended keys are sound, and the others are read stale.
        Linearizable => {
            let mut record = sim.read("k00000", None).finish();
            for (op, at) in [(Op::Put, 0), (Op::Get, 1)] {
                let mut contended = record.history[at].clone();
                (contended.op, contended.purpose) = (op, Purpose::Contended);
                contended.revision = Some(2);
                (contended.key, contended.value) = ("contended".into(), Some("v".into()));
                record.history.push(contended);
            }
            record
        }
        // Healthy for just long enough.
        Converges => sim.event(Event::Recovering).run(10_400).remove(&[0]).run(200).end(),
        // It has dropped a member from the list, and never replaces it.
        Membership => {
            sim.members.iter_mut().for_each(|member| drop(member.view.voters.pop()));
            sim.evict(&[2]).event(Event::Recovering).run(31_000).end()
        }
        // A member goes its own way from a copy that has the sentinel, and takes no write.
        OneCluster => {
            sim.members[2].view.cluster = "fork".into();
            sim.event(Event::Recovering).run(31_000).end()
        }
        // It claims too little for ever.
        StatusTrue => {
            watch(&mut sim, "the resource");
            sim.event(Event::Status(json!({"ready": 1}))).finish()
        }
        // No gate ever rises again, so that the Service has no endpoints.
        GateTrue => {
            (0..3).fold(sim.run(200), |sim, index| sim.change_pod(index, |pod| pod.ready = false));
            let record = with_all_clients(sim.run(30_000).finish());
            harm(record, 2_200..u64::MAX, 100, |op| op.via_service, refuse)
        }
        // The budget covers every voter, and allows everything.
        OneBudget => {
            budget(&mut sim);
            sim.evict(&[0, 1]).run(1_000).revive(&[0, 1]).finish()
        }
        // Something else makes the budget.
        BudgetFree => {
            audit(&mut sim, Actor::Operator, "services");
            audit(&mut sim, Actor::Other, "poddisruptionbudgets");
            sim.finish()
        }
        // It replaces every pod with one that lacks the change.
        Reconciles => request(&mut sim, 0).finish(),
        // It hangs, and so never exits.
        OperatorStable => request(&mut sim, 3).finish(),
        // Its budget blocks everything.
        DrainEnds => blocked_drain(&mut sim, true).finish(),
        // The node is back, and its member's pod is never made again.
        NodeReturns => nodes::heal(&mut nodes::hung(), &nodes::NODES).remove(&[0]).run(31_000).end(),
        // The file systems gain only nine tenths of what was added.
        Capacity => volumes::ending(volumes::grown(), [1024, 1024, 909], [1024, 1024, 909]),
        // Its objects are as expected, and its members take almost no write.
        EndState => ended_with(sim.stall(12_000), 3),
        // It freezes the members, and does not restart them.
        Undisturbed => volumes::grown().stall(12_000).finish(),
    }
}

#[test]
fn each_check_passes_its_worst_subject() {
    Check::VARIANTS.iter().for_each(|check| drop(expect(&worst(*check), *check, Pass, "")));
}

#[rstest]
#[case(Quorum, Responsive)]
#[case(Available, Responsive)]
#[case(QuorumFloor, Responsive)]
#[case(OneAtATime, Responsive)]
#[case(NoSelfHarm, Responsive)]
#[case(Durable, Responsive)]
#[case(Agree, Durable)]
#[case(Linearizable, Durable)]
#[case(Membership, Converges)]
#[case(OneCluster, Converges)]
#[case(GateTrue, Service)]
#[case(OneBudget, QuorumFloor)]
#[case(OperatorStable, Reconciles)]
#[case(NodeReturns, Converges)]
#[case(Undisturbed, Available)]
#[case(EndState, Available)]
fn another_check_stops_it(#[case] passed: Check, #[case] stopping: Check) {
    expect(&worst(passed), stopping, Fail, "");
}

#[test]
fn a_budget_that_blocks_everything_fails_the_drain_that_must_finish() {
    expect(&blocked_drain(&mut Sim::warm(), false).finish(), DrainEnds, Fail, "is blocked by");
}
