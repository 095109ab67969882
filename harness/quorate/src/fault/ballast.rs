//! Ballast: an idle pod on each worker, standing for the cluster's other tenants. One that is evicted finds no
//! other node, and its replacement stays Pending.

use std::time::Duration;

use serde_json::json;

use super::{Error, Nemesis};
use crate::api;

pub(super) const LABEL: &str = "quorate.test/ballast";

pub(super) async fn deploy(nemesis: &Nemesis<'_>) -> Result<(), Error> {
    let (client, workers) = (&nemesis.cluster.client, &nemesis.cluster.workers);
    let lacking =
        || Error::NoTarget("an image for the ballast".to_owned(), "the nodes have no pause image".to_owned());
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
    let locator = api::apply(client, &deployment, nemesis.namespace).await?;
    api::wait(client, &locator, Duration::from_secs(60), |it| api::unready("Deployment", it)).await?;
    Ok(())
}
