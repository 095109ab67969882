//! Measuring the file systems that the members really write to.

use backon::Retryable;
use futures::future::join_all;
use hyper::Request;
use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim, Pod};
use kube::{Api, Client};
use quorate_agent::csi::bytes;
use quorate_evidence::Disk;
use quorate_plan::Members;
use serde_json::{Value, json};

use crate::cluster::{Cluster, running};
use crate::k8s::views::{claim_view, pod_view};
use crate::k8s::{self, explain};
use crate::util::polling;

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
    let measure = async |pod: Pod| {
        let view = pod_view(&pod, members);
        let claim = view.claim.filter(|_| view.member && !view.terminating)?;
        let sizes = async {
            let bound = claim_view(&claims.get(&claim).await.map_err(|it| explain(&it))?).volume;
            let volume =
                volumes.get(&bound.ok_or("its claim is not bound")?).await.map_err(|it| explain(&it))?;
            let (_, (node, id)) =
                running(&pod).find(|(name, _)| *name == members.container).ok_or("it does not run")?;
            let size = if cluster.is_own() {
                let measure = node.script_in(&id, members.data.as_deref().unwrap_or_default(), SIZE);
                measure.run().await.map_err(|it| it.to_string())?.parse().map_err(|_| "stat gave no size")?
            } else {
                ask_kubelet(&cluster.client, &node.0, namespace, &claim).await?
            };
            let capacity = bytes(volume.spec.as_ref().and_then(|it| it.capacity.as_ref()?.get("storage")));
            Ok::<(u64, u64), String>((capacity, size))
        };
        let sizes = sizes.await;
        Some(Disk { pod: view.name, claim, sizes })
    };
    let each: Vec<_> = k8s::list(&pods, "the members").await?.into_iter().map(measure).collect();
    Ok(join_all(each).await.into_iter().flatten().collect())
}

/// For a node that quorate cannot reach into. The kubelet measures only every minute or two, so this waits for a
/// figure that it did not have at first.
async fn ask_kubelet(client: &Client, node: &str, namespace: &str, claim: &str) -> Result<u64, String> {
    let read = async || {
        let request = Request::get(format!("/api/v1/nodes/{node}/proxy/stats/summary")).body(Vec::new());
        let summary: Value =
            client.request(request.map_err(|it| it.to_string())?).await.map_err(|it| explain(&it))?;
        let list = |items: &Value| items.as_array().cloned().unwrap_or_default();
        let mut volumes = list(&summary["pods"]).into_iter().flat_map(|pod| list(&pod["volume"]));
        Ok::<_, String>(volumes.find(|it| it["pvcRef"] == json!({"name": claim, "namespace": namespace})))
    };
    let stale = read().await?.map(|volume| volume["time"].clone());
    let fresh = || async {
        let size = read()
            .await?
            .filter(|it| Some(&it["time"]) != stale.as_ref())
            .and_then(|it| it["capacityBytes"].as_u64());
        size.ok_or_else(|| format!("the kubelet of {node} publishes no new statistics of it"))
    };
    fresh.retry(polling(3000, 50)).await
}
