//! Waiting until an upgraded or restarted operator is in charge. Its pod is ready long before it wins its election.

use std::collections::BTreeSet;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client, ResourceExt};

use super::Error;
use crate::k8s::{self, Locator};

/// The leases that the operator's pods hold. By convention a holder's name starts with its pod's.
pub async fn held_leases(client: &Client, namespaces: &[String]) -> Result<Vec<Locator>, Error> {
    let mut held = Vec::new();
    for namespace in namespaces {
        let pods = staying_pods(client, namespace).await?;
        for lease in k8s::list(&Api::<Lease>::namespaced(client.clone(), namespace), "leases").await? {
            if is_among(lease.spec.as_ref().and_then(|spec| spec.holder_identity.as_deref()), &pods) {
                held.push(Locator::new("coordination.k8s.io/v1", "Lease", &lease.name_any(), namespace));
            }
        }
    }
    Ok(held)
}

/// Waits until a pod that is there to stay holds each of `leases`.
pub async fn await_handover(client: &Client, leases: &[Locator], within: Duration) -> Result<(), Error> {
    for lease in leases {
        let pods = staying_pods(client, &lease.namespace).await?;
        k8s::wait(client, lease, within, |lease| {
            let holder = lease["spec"]["holderIdentity"].as_str();
            (!is_among(holder, &pods)).then(|| "no new pod of the operator holds it".to_owned())
        })
        .await?;
    }
    Ok(())
}

async fn staying_pods(client: &Client, namespace: &str) -> Result<BTreeSet<String>, k8s::Error> {
    let pods = k8s::list(&Api::<Pod>::namespaced(client.clone(), namespace), "pods").await?;
    Ok(pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none()).map(Pod::name_any).collect())
}

fn is_among(holder: Option<&str>, pods: &BTreeSet<String>) -> bool {
    holder.is_some_and(|holder| pods.iter().any(|pod| holder.starts_with(pod)))
}
