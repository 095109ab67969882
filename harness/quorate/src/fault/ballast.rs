//! Ballast: an idle pod on each worker, standing for the cluster's other tenants. One that is evicted finds no
//! other node, and its replacement stays Pending.

use std::time::Duration;

use serde_json::json;

use super::{Error, StepContext, no_target};
use crate::k8s;

pub(super) const LABEL: &str = "quorate.test/ballast";

pub(super) async fn deploy(cx: &StepContext<'_>) -> Result<(), Error> {
    let (client, workers) = (&cx.cluster.client, &cx.cluster.workers);
    let lacking = || no_target("an image for the ballast", "the nodes have no pause image");
    // The one image that every node has, under a name that depends on its version.
    let images = workers.first().ok_or_else(lacking)?.ctr(["images", "list", "--quiet"]).run().await?;
    let image = images.lines().find(|name| name.contains("/pause:")).ok_or_else(lacking)?;

    let labels = json!({LABEL: "true"});
    let deployment = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "ballast"},
        "spec": {
            "replicas": workers.len(),
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "automountServiceAccountToken": false,
                    "terminationGracePeriodSeconds": 1,
                    "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
                        {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}},
                    ]}},
                    "containers": [{"name": "idle", "image": image, "imagePullPolicy": "Never"}],
                },
            },
        },
    });
    let locator = k8s::apply(client, &deployment, cx.namespace).await?;
    k8s::wait(client, &locator, Duration::from_secs(60), |it| k8s::unready("Deployment", it)).await?;
    Ok(())
}
