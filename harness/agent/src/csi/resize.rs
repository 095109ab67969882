//! Growing a volume, through the states of a claim that the standard resizer uses. The kubelet does the rest.

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};
use kube::api::{Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use super::device::require_unmounted;
use super::disks::{Disks, size_for};
use super::manifests::OFFLINE;
use super::provision::requested;
use super::{Error, bytes};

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
    let stage = status.allocated_resource_statuses.as_ref().and_then(|it| it.get("storage"));
    match (stage.map_or("", String::as_str), size_for(requested(claim))) {
        (stage, _) if stage.starts_with("Node") => Ok(()),
        ("ControllerResizeInfeasible", Err(_)) => Ok(()),
        (_, Err(_)) => enter(client, claim, "ControllerResizeInfeasible", "ControllerResizeError").await,
        ("ControllerResizeInProgress", Ok(size)) => {
            let name = volume.name_any();
            if json!(volume)["spec"]["csi"]["volumeAttributes"].get(OFFLINE).is_some() {
                require_unmounted(&name)?;
            }
            disks.grow(&name, size).await?;
            let grown = Patch::Merge(json!({"spec": {"capacity": {"storage": format!("{}Mi", size >> 20)}}}));
            Api::<PersistentVolume>::all(client.clone())
                .patch(&name, &PatchParams::default(), &grown)
                .await?;
            enter(client, claim, "NodeResizePending", "FileSystemResizePending").await
        }
        _ => enter(client, claim, "ControllerResizeInProgress", "Resizing").await,
    }
}

async fn enter(
    client: &Client,
    claim: &PersistentVolumeClaim,
    stage: &str,
    condition: &str,
) -> Result<(), Error> {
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
