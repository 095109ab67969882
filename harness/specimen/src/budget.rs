//! The disruption budget over the voters.

use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::api::{DeleteParams, ObjectMeta, Patch, PatchParams};
use kube::{Api, Client, Resource, ResourceExt};
use tracing::info;

use crate::resources::{CLUSTER_LABEL, EtcdCluster, MANAGER, VOTER_LABEL};
use crate::status::count;
use crate::view::{View, majority};
use crate::{Defect, Error};

const COVERED_ANNOTATION: &str = "specimen.quorate.test/covered";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Budget {
    MinAvailable(usize),
    MaxUnavailable(usize),
}

/// `before` is the minimum of the budget that is there.
fn wanted(
    defect: Defect,
    declared: usize,
    voters: usize,
    one_at_a_time: bool,
    before: usize,
) -> Option<Budget> {
    let quorum = majority(declared.max(voters));
    match defect {
        // Any budget over a single member would block its node's drain for ever.
        _ if declared == 1 => None,
        // DEFECT: nothing holds a drain back.
        Defect::NoBudget => None,
        // DEFECT: everything does.
        Defect::BlockingBudget => Some(Budget::MinAvailable(declared)),
        // DEFECT: relative to the members that remain, and so without a floor.
        Defect::RebasingBudget => Some(Budget::MaxUnavailable((declared - 1) / 2)),
        // DEFECT: keeps the minimum of a larger size.
        Defect::StuckBudget => Some(Budget::MinAvailable(quorum.max(before))),
        // DEFECT: ignores the stricter promise.
        Defect::LooseBudget => Some(Budget::MinAvailable(quorum)),
        _ if one_at_a_time => Some(Budget::MinAvailable(quorum.max(declared - 1))),
        _ => Some(Budget::MinAvailable(quorum)),
    }
}

/// Creates, changes or deletes the cluster's budget.
pub async fn sync(client: &Client, cluster: &EtcdCluster, view: &View) -> Result<(), Error> {
    let api =
        Api::<PodDisruptionBudget>::namespaced(client.clone(), &cluster.namespace().unwrap_or_default());
    // DEFECT: does not look for the budget that an earlier release made.
    let name = cluster.name_any() + if view.defect == Defect::LeftoverBudget { "-voters" } else { "" };
    let current = api.get_opt(&name).await?;
    let before = match current.as_ref().and_then(|it| it.spec.as_ref()?.min_available.as_ref()) {
        Some(IntOrString::Int(pods)) => usize::try_from(*pods).unwrap_or(0),
        _ => 0,
    };
    let Some(budget) = wanted(view.defect, view.declared, view.voters(), cluster.spec.one_at_a_time, before)
    else {
        if current.is_some() {
            api.delete(&name, &DeleteParams::default()).await?;
        }
        return Ok(());
    };

    let labels =
        [(CLUSTER_LABEL.to_owned(), cluster.name_any()), (VOTER_LABEL.to_owned(), "true".to_owned())];
    let mut spec = PodDisruptionBudgetSpec {
        selector: Some(LabelSelector { match_labels: Some(labels.into()), ..Default::default() }),
        ..Default::default()
    };
    match budget {
        Budget::MinAvailable(pods) => spec.min_available = Some(IntOrString::Int(count(pods))),
        Budget::MaxUnavailable(pods) => spec.max_unavailable = Some(IntOrString::Int(count(pods))),
    }
    // Kubernetes does not notice a pod that leaves a budget by losing its label, and would keep the old allowance. Any
    // change to the budget has it count again.
    let covered =
        view.members.iter().filter(|member| member.pod.as_ref().is_some_and(|pod| pod.labelled)).count();
    let annotations = [(COVERED_ANNOTATION.to_owned(), covered.to_string())].into();
    if current.is_some_and(|it| *it.annotations() == annotations && it.spec.as_ref() == Some(&spec)) {
        return Ok(());
    }
    let metadata = ObjectMeta {
        name: Some(name.clone()),
        annotations: Some(annotations),
        owner_references: cluster.controller_owner_ref(&()).map(|owner| vec![owner]),
        ..Default::default()
    };
    // Applying also drops the other form of the budget, if that was there.
    let object = PodDisruptionBudget { metadata, spec: Some(spec), status: None };
    api.patch(&name, &PatchParams::apply(MANAGER).force(), &Patch::Apply(object)).await?;
    info!(?budget, "applied");
    Ok(())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::Budget::{MaxUnavailable, MinAvailable};
    use super::*;

    #[rstest]
    #[case::single(Defect::None, 1, 1, None)]
    #[case::founding(Defect::None, 3, 1, Some(MinAvailable(2)))]
    #[case::keeps_its_floor(Defect::None, 5, 3, Some(MinAvailable(3)))]
    #[case::shrinking(Defect::None, 3, 5, Some(MinAvailable(3)))]
    #[case::shrunk(Defect::None, 3, 3, Some(MinAvailable(2)))]
    #[case::stuck(Defect::StuckBudget, 3, 3, Some(MinAvailable(3)))]
    #[case::absent(Defect::NoBudget, 3, 3, None)]
    #[case::blocking(Defect::BlockingBudget, 3, 3, Some(MinAvailable(3)))]
    #[case::rebasing(Defect::RebasingBudget, 5, 3, Some(MaxUnavailable(2)))]
    fn budgets(
        #[case] defect: Defect,
        #[case] declared: usize,
        #[case] voters: usize,
        #[case] budget: Option<Budget>,
    ) {
        assert_eq!(wanted(defect, declared, voters, false, 3), budget);
    }

    #[rstest]
    #[case(Defect::None, 4)]
    #[case(Defect::LooseBudget, 3)]
    fn one_at_a_time(#[case] defect: Defect, #[case] minimum: usize) {
        assert_eq!(wanted(defect, 5, 5, true, 0), Some(MinAvailable(minimum)));
    }
}
