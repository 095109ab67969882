//! Making a volume for a claim, and removing it once the claim has gone.

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};
use k8s_openapi::api::storage::v1::StorageClass;
use kube::api::{DeleteParams, PostParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{from_value, json};
use tracing::info;

use super::disks::{Disks, size_for};
use super::manifests::PINNED;
use super::{DRIVER, Error, bytes};

pub(super) fn volume_name(claim: &PersistentVolumeClaim) -> String {
    format!("pvc-{}", claim.uid().unwrap_or_default())
}

pub(super) fn requested(claim: &PersistentVolumeClaim) -> u64 {
    bytes(claim.spec.as_ref().and_then(|spec| spec.resources.as_ref()?.requests.as_ref()?.get("storage")))
}

/// Kubernetes hands a claim over by naming the driver on it, once the scheduler has chosen a node.
pub(super) async fn create(
    client: &Client,
    disks: &mut Disks,
    claim: &PersistentVolumeClaim,
) -> Result<(), Error> {
    let note = |key: &str| claim.annotations().get(&format!("volume.kubernetes.io/{key}"));
    let spec = claim.spec.clone().unwrap_or_default();
    let is_wanted = spec.volume_name.is_none() && claim.metadata.deletion_timestamp.is_none();
    if !is_wanted || note("storage-provisioner").is_none_or(|name| name != DRIVER) {
        return Ok(());
    }
    // A clone or a restore would come up empty, and look healthy.
    if spec.data_source.is_some() || spec.data_source_ref.is_some() {
        return Err(Error::Unsupported("a dataSource"));
    } else if spec.volume_mode.as_deref() == Some("Block") {
        return Err(Error::Unsupported("the volumeMode Block"));
    }
    let class =
        Api::<StorageClass>::all(client.clone()).get(&spec.storage_class_name.unwrap_or_default()).await?;
    let (name, size) = (volume_name(claim), size_for(requested(claim))?);
    disks.create(&name, size).await?;

    let is_pinned = class.parameters.as_ref().is_some_and(|parameters| parameters.contains_key(PINNED));
    let affinity = note("selected-node").filter(|_| is_pinned).map(|node| {
        let here = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [node]});
        json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}})
    });
    let volume: PersistentVolume = from_value(json!({
        "metadata": {"name": name, "annotations": {"pv.kubernetes.io/provisioned-by": DRIVER}},
        "spec": {
            "storageClassName": class.name_any(),
            "accessModes": spec.access_modes,
            "capacity": {"storage": format!("{}Mi", size >> 20)},
            "persistentVolumeReclaimPolicy": class.reclaim_policy,
            "claimRef": {"namespace": claim.namespace(), "name": claim.name_any(), "uid": claim.uid()},
            "csi": {"driver": DRIVER, "volumeHandle": name, "fsType": "xfs", "volumeAttributes": class.parameters},
            "nodeAffinity": affinity,
        },
    }))?;
    Api::all(client.clone()).create(&PostParams::default(), &volume).await?;
    info!(name, size, "provisioned");
    Ok(())
}

pub(super) async fn keep_or_reclaim(
    client: &Client,
    disks: &mut Disks,
    volume: &PersistentVolume,
    is_attached: bool,
) -> Result<(), Error> {
    let (name, whole) = (volume.name_any(), json!(volume));
    if whole["status"]["phase"] != "Released" || whole["spec"]["persistentVolumeReclaimPolicy"] != "Delete" {
        return disks.hold(&name).await;
    }
    if !is_attached {
        disks.remove(&name)?;
        Api::<PersistentVolume>::all(client.clone()).delete(&name, &DeleteParams::default()).await?;
    }
    Ok(())
}
