//! Attaching a volume to one node at a time.

use k8s_openapi::api::storage::v1::VolumeAttachment;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::json;

use super::Error;
use super::device::require_unmounted;
use super::disks::Disks;

const FINALIZER: &str = "disks.quorate.test/attached";

pub(super) fn volume(attachment: &VolumeAttachment) -> &str {
    attachment.spec.source.persistent_volume_name.as_deref().unwrap_or_default()
}

/// Kubernetes detaches by force from a node that it has given up, where the volume may well be in use. So the
/// device is asked, and the attachment stays until it is free.
pub(super) async fn advance(
    client: &Client,
    disks: &mut Disks,
    attachment: &VolumeAttachment,
    all: &[VolumeAttachment],
) -> Result<(), Error> {
    let (api, params) = (Api::<VolumeAttachment>::all(client.clone()), PatchParams::default());
    let (name, disk) = (attachment.name_any(), volume(attachment));
    let finalizers = |list: &[&str]| Patch::Merge(json!({"metadata": {"finalizers": list}}));
    let is_attached = |it: &VolumeAttachment| it.status.as_ref().is_some_and(|status| status.attached);

    if attachment.metadata.deletion_timestamp.is_some() {
        if is_attached(attachment) {
            disks.hold(disk).await?;
            require_unmounted(disk)?;
        }
        api.patch(&name, &params, &finalizers(&[])).await?;
    } else if !is_attached(attachment) {
        // Of two that wait, the first in the list goes first.
        let first = all.iter().filter(|it| volume(it) == disk).min_by_key(|it| !is_attached(it));
        if first.is_some_and(|it| it.name_any() != name) {
            return Err(Error::InUse(disk.to_owned()));
        }
        disks.hold(disk).await?;
        api.patch(&name, &params, &finalizers(&[FINALIZER])).await?;
        api.patch_status(&name, &params, &Patch::Merge(json!({"status": {"attached": true}}))).await?;
    }
    Ok(())
}
