//! Requests to grow a cluster's volumes. Each pass reads how far one has come from the claims themselves.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use k8s_openapi::api::storage::v1::StorageClass;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::api::{ListParams, Patch, PatchParams};
use kube::{Api, CustomResource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::act::Actor;
use crate::decide::{Action, Step};
use crate::resources::{CLUSTER_LABEL, EtcdCluster, Storage};
use crate::{Defect, Error};

/// A request to grow every member's volume.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "specimen.quorate.test", version = "v1", kind = "EtcdExpansion", namespaced)]
#[kube(status = "ExpansionStatus", doc = "A request to grow the volumes of an etcd cluster")]
pub struct ExpansionSpec {
    /// The cluster's name.
    pub cluster: String,
    /// The new size.
    pub size: String,
    /// Whether every member is stopped meanwhile.
    #[serde(default)]
    pub offline: bool,
}

/// How a request stands.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ExpansionStatus {
    /// `Progressing`, `Successful` or `Failed`.
    pub phase: String,
    /// Why it failed.
    pub message: Option<String>,
}

/// What an expansion means for the rest of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expanding {
    /// There is none.
    No,
    /// It waits for the kubelets.
    Waiting,
    /// No pod may be created.
    MembersStopped,
}

fn bytes(resources: Option<&BTreeMap<String, Quantity>>) -> u64 {
    resources.and_then(|it| parse_size::parse_size(&it.get("storage")?.0).ok()).unwrap_or(0)
}

fn requested(claim: &PersistentVolumeClaim) -> u64 {
    bytes(claim.spec.as_ref().and_then(|spec| spec.resources.as_ref()?.requests.as_ref()))
}

/// Takes the oldest open request a step further.
pub async fn advance(actor: &Actor<'_>) -> Result<Expanding, Error> {
    let (requests, name, params) =
        (actor.api::<EtcdExpansion>(), actor.cluster.name_any(), PatchParams::default());
    let is_open = |it: &EtcdExpansion| {
        it.spec.cluster == name && it.status.as_ref().is_none_or(|it| it.phase == "Progressing")
    };
    let open = requests.list(&ListParams::default()).await?.into_iter().filter(is_open);
    let Some(request) = open.min_by_key(ResourceExt::creation_timestamp) else { return Ok(Expanding::No) };
    let report = async |phase: &str, message: Option<String>| {
        let status = Patch::Merge(json!({"status": ExpansionStatus { phase: phase.to_owned(), message }}));
        requests.patch_status(&request.name_any(), &params, &status).await.map(|_| Expanding::Waiting)
    };
    // DEFECT: looks at nothing.
    if actor.view.defect == Defect::HollowExpansion {
        return Ok(report("Successful", None).await?);
    }

    let api = actor.api::<PersistentVolumeClaim>();
    let mut claims = api.list(&ListParams::default().labels(&format!("{CLUSTER_LABEL}={name}"))).await?.items;
    claims.retain(|claim| claim.metadata.deletion_timestamp.is_none());
    let size = parse_size::parse_size(&request.spec.size).unwrap_or(0);
    if request.status.is_none() {
        if let Some(reason) = refusal(actor, &claims, size).await? {
            return Ok(report("Failed", Some(reason.to_owned())).await?);
        }
        // First, so that a member that is replaced meanwhile gets the new size.
        let grown = Patch::Merge(json!({"spec": {"volumeSize": request.spec.size}}));
        actor.api::<EtcdCluster>().patch(&name, &params, &grown).await?;
        report("Progressing", None).await?;
    }

    let has_size = |claim: &PersistentVolumeClaim| {
        bytes(claim.status.as_ref().and_then(|it| it.capacity.as_ref())) >= size
    };
    if claims.iter().all(has_size) {
        // DEFECT: the count comes back by way of one.
        if actor.view.defect == Defect::LostCount {
            stop(actor, 1).await?;
        }
        return Ok(report("Successful", None).await?);
    }
    // DEFECT: the capacity needs the very pods that it holds back.
    let awaits_a_pod = |claim: &PersistentVolumeClaim| {
        // The condition and not the stage, which Kubernetes keeps only from 1.32 on.
        let mut conditions = claim.status.iter().flat_map(|status| status.conditions.iter().flatten());
        actor.view.defect != Defect::CapacityDeadlock
            && conditions.any(|it| it.type_ == "FileSystemResizePending")
    };
    let stopped = request.spec.offline && !claims.iter().all(|claim| has_size(claim) || awaits_a_pod(claim));
    if !stopped || stop(actor, 0).await? {
        let grown =
            Patch::Merge(json!({"spec": {"resources": {"requests": {"storage": request.spec.size}}}}));
        for claim in claims.iter().filter(|claim| requested(claim) < size) {
            api.patch(&claim.name_any(), &params, &grown).await?;
        }
    }
    Ok(if stopped { Expanding::MembersStopped } else { Expanding::Waiting })
}

async fn refusal(
    actor: &Actor<'_>,
    claims: &[PersistentVolumeClaim],
    size: u64,
) -> Result<Option<&'static str>, Error> {
    if actor.cluster.spec.storage == Storage::Memory {
        return Ok(Some("the members keep their data in memory"));
    } else if claims.iter().any(|claim| requested(claim) > size) {
        return Ok(Some("a volume cannot shrink"));
    }
    for name in claims.iter().filter_map(|claim| claim.spec.as_ref()?.storage_class_name.as_ref()) {
        let class = Api::<StorageClass>::all(actor.client.clone()).get(name).await?;
        if class.allow_volume_expansion != Some(true) {
            return Ok(Some("the storage class does not allow expansion"));
        }
    }
    Ok(None)
}

/// Deletes the pods of all members but the first few, and says whether there were none.
async fn stop(actor: &Actor<'_>, spared: usize) -> Result<bool, Error> {
    let running =
        actor.view.members.iter().enumerate().skip(spared).filter(|(_, member)| member.pod.is_some());
    let deletions: Vec<Action> = running.map(|(index, _)| Action::Member(index, Step::DeletePod)).collect();
    for deletion in &deletions {
        actor.act(deletion).await?;
    }
    Ok(deletions.is_empty())
}
