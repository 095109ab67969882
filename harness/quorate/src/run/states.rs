//! The states that steps wait for.

use std::collections::BTreeSet;

use quorate_evidence::BudgetView;
use quorate_judge::State;
use quorate_plan::Settled;

/// The members say so, and Kubernetes has noticed: until it has, a budget would refuse the next drain.
pub(super) fn is_healthy(state: &State) -> bool {
    state.healthy_since().is_some() && state.answering().all(|(pod, view)| pod.ready || !state.has_vote(view))
}

/// What stands in the way of [`is_healthy`].
pub(super) fn describe_readiness(state: &State) -> String {
    let unready = state.answering().filter(|(pod, _)| !pod.ready);
    let unready = unready.map(|(pod, _)| format!("; {} is not Ready", pod.name));
    state.describe_health() + &unready.collect::<String>()
}

pub(super) fn holds(what: Settled, state: &State) -> bool {
    match what {
        Settled::Healthy => is_healthy(state),
        Settled::Leader => state.leader().is_some(),
        Settled::Membership => {
            let answering: BTreeSet<&String> = state.live_voters().map(|(_, view)| &view.id).collect();
            !answering.is_empty() && answering == state.voters().iter().collect()
        }
        Settled::Replacement => state.member_pods().any(|pod| pod.node.is_none() && !pod.terminating),
        Settled::Budget => {
            let healthy = |budget: &BudgetView| {
                let serving = state.pods().filter(|pod| pod.ready && !pod.terminating);
                serving.filter(|pod| budget.selects(&pod.labels)).count()
            };
            let caught_up = |budget: &BudgetView| {
                budget.current && usize::try_from(budget.healthy) == Ok(healthy(budget))
            };
            state.is_watching("budgets") && state.budgets().all(caught_up)
        }
        Settled::NoLeader => state.leader().is_none(),
        Settled::Learner => !state.learners().is_empty(),
        Settled::Grown => state.has_grown(),
        Settled::Terminating => state.member_pods().any(|pod| pod.terminating),
        Settled::Resizing => {
            state.claims().any(|it| it.stage.is_some() && it.awaits_only_its_node(it.requested))
        }
        Settled::Unready => state.member_pods().all(|pod| !pod.ready),
        // One that is still stopping could yet hand its data to the survivor.
        Settled::Shrunk => state.member_pods().count() <= 1,
        Settled::AllReplaced => state.has_replaced_all(),
        Settled::NodeLost => state.nodes().lost().next().is_some(),
        Settled::Probed => state.is_probed(),
    }
}
