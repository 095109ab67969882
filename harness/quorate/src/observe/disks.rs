//! Measuring the file systems that the members really write to.

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim, Pod};
use kube::Api;
use quorate_agent::csi::bytes;
use quorate_evidence::Disk;
use quorate_plan::Members;

use crate::cluster::{Cluster, running};
use crate::k8s::views::{claim_view, pod_view};
use crate::k8s::{self, explain};

const SIZE: &str = r#"echo $(($(stat --file-system --format '%b * %S' "$folder")))"#;

/// One entry for each member pod that has a claim.
pub async fn measure_disks(
    cluster: &Cluster,
    namespace: &str,
    members: &Members,
) -> Result<Vec<Disk>, k8s::Error> {
    let pods = Api::<Pod>::namespaced(cluster.client.clone(), namespace);
    let claims = Api::<PersistentVolumeClaim>::namespaced(cluster.client.clone(), namespace);
    let volumes = Api::<PersistentVolume>::all(cluster.client.clone());
    let mut disks = Vec::new();
    for pod in k8s::list(&pods, "the members").await? {
        let view = pod_view(&pod, members);
        let Some(claim) = view.claim.filter(|_| view.member && !view.terminating) else { continue };
        let sizes = async {
            let bound = claim_view(&claims.get(&claim).await.map_err(|it| explain(&it))?).volume;
            let volume =
                volumes.get(&bound.ok_or("its claim is not bound")?).await.map_err(|it| explain(&it))?;
            let (_, (node, id)) =
                running(&pod).find(|(name, _)| *name == members.container).ok_or("it does not run")?;
            let measure = node.script_in(&id, members.data.as_deref().unwrap_or_default(), SIZE);
            let size =
                measure.run().await.map_err(|it| it.to_string())?.parse().map_err(|_| "stat gave no size")?;
            let capacity = bytes(volume.spec.as_ref().and_then(|it| it.capacity.as_ref()?.get("storage")));
            Ok::<(u64, u64), String>((capacity, size))
        };
        let sizes = sizes.await;
        disks.push(Disk { pod: view.name, claim, sizes });
    }
    Ok(disks)
}
