//! Growing a volume, through the states of a claim that the standard resizer uses. The kubelet does the rest.

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim, PersistentVolumeClaimStatus};
use kube::api::{Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use super::device::require_unmounted;
use super::disks::{Disks, size_for};
use super::manifests::OFFLINE;
use super::provision::requested;
use super::{Error, bytes};

const IN_PROGRESS: &str = "ControllerResizeInProgress";
const INFEASIBLE: &str = "ControllerResizeInfeasible";
const PENDING: &str = "NodeResizePending";
const CONDITIONS: [(&str, &str); 3] =
    [(PENDING, "FileSystemResizePending"), (IN_PROGRESS, "Resizing"), (INFEASIBLE, "ControllerResizeError")];

pub(super) async fn advance(
    client: &Client,
    disks: &mut Disks,
    claim: &PersistentVolumeClaim,
    volume: &PersistentVolume,
) -> Result<(), Error> {
    let status = claim.status.clone().unwrap_or_default();
    let capacity = bytes(status.capacity.as_ref().and_then(|it| it.get("storage")));
    if status.phase.as_deref() != Some("Bound") || requested(claim) <= capacity {
        return Ok(());
    }
    match (stage(&status), size_for(requested(claim))) {
        (stage, _) if stage.starts_with("Node") => Ok(()),
        (INFEASIBLE, Err(_)) => Ok(()),
        (_, Err(error)) => enter(client, claim, INFEASIBLE).await.and(Err(error)),
        (IN_PROGRESS, Ok(size)) => {
            let name = volume.name_any();
            if json!(volume)["spec"]["csi"]["volumeAttributes"].get(OFFLINE).is_some() {
                require_unmounted(&name)?;
            }
            disks.grow(&name, size).await?;
            let grown = Patch::Merge(json!({"spec": {"capacity": {"storage": format!("{}Mi", size >> 20)}}}));
            Api::<PersistentVolume>::all(client.clone())
                .patch(&name, &PatchParams::default(), &grown)
                .await?;
            enter(client, claim, PENDING).await
        }
        _ => enter(client, claim, IN_PROGRESS).await,
    }
}

/// Before 1.32 the API server drops the stage, and keeps only its condition.
fn stage(status: &PersistentVolumeClaimStatus) -> &str {
    let holds = |name: &str| status.conditions.iter().flatten().any(|it| it.type_ == name);
    let by_condition =
        CONDITIONS.into_iter().find(|(_, condition)| holds(condition)).map_or("", |(stage, _)| stage);
    status
        .allocated_resource_statuses
        .as_ref()
        .and_then(|it| it.get("storage"))
        .map_or(by_condition, String::as_str)
}

async fn enter(client: &Client, claim: &PersistentVolumeClaim, stage: &str) -> Result<(), Error> {
    let condition = CONDITIONS.into_iter().find(|(of, _)| *of == stage).map(|(_, condition)| condition);
    let request: Value = json!(claim.spec)["resources"]["requests"]["storage"].take();
    let patch = Patch::Merge(json!({
        // The kubelet writes the same fields.
        "metadata": {"resourceVersion": claim.resource_version()},
        "status": {
            "allocatedResources": {"storage": request},
            "allocatedResourceStatuses": {"storage": stage},
            "conditions": [{"type": condition, "status": "True"}],
        },
    }));
    let api =
        Api::<PersistentVolumeClaim>::namespaced(client.clone(), &claim.namespace().unwrap_or_default());
    api.patch_status(&claim.name_any(), &PatchParams::default(), &patch).await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stage_is_known_also_where_the_server_keeps_only_conditions() {
        let of = |status: Value| stage(&serde_json::from_value(status).unwrap()).to_owned();
        let conditions = json!([{"type": "Resizing", "status": "True"}]);
        assert_eq!(of(json!({})), "");
        assert_eq!(of(json!({"conditions": conditions})), IN_PROGRESS);
        assert_eq!(
            of(json!({"conditions": conditions, "allocatedResourceStatuses": {"storage": PENDING}})),
            PENDING
        );
    }
}
