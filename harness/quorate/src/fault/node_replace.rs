//! `node-replace`, as an autoscaler does it: drain, delete the Node, join a fresh one. Nothing but the store's
//! budget makes the next replacement wait for the store.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::{Node as KubeNode, Pod};
use kube::api::{DeleteParams, ListParams};
use kube::{Api, ResourceExt};
use quorate_evidence::Event;
use quorate_plan::{Drain, NodeReplace};

use super::drain::{cordon, empty};
use super::journal::{Journal, Undo};
use super::{Error, Nemesis};
use crate::api::{self, Locator, during};
use crate::cluster::{Cluster, Node};

const JOIN: Duration = Duration::from_secs(90);

/// The container stays, with its name and images. Its credentials, pods and the content of its local volumes go.
/// So do kube-proxy's tables: one that starts on its predecessor's leaves the existing Services unreachable.
const REJOIN: &str = r#"
kubeadm reset --force --skip-phases=preflight
for family in ip ip6; do
  nft "add table $family kube-proxy; delete table $family kube-proxy"
done
for root in /var/local-path-provisioner /var/local-volumes; do
  [ ! -d $root ] || find $root -mindepth 2 -delete
done
kubeadm join --config /kind/kubeadm.conf --skip-phases=preflight
"#;

pub async fn node_replace(nemesis: &Nemesis<'_>, step: &str, replace: &NodeReplace) -> Result<(), Error> {
    let nodes = nemesis.nodes_with(&replace.drain.node, step).await?;
    let each = |node: String| replace_one(nemesis, step, node, &replace.drain);
    stream::iter(nodes).map(Ok).try_for_each_concurrent(replace.at_once as usize, each).await
}

async fn replace_one(nemesis: &Nemesis<'_>, step: &str, node: String, drain: &Drain) -> Result<(), Error> {
    let (cluster, journal) = (nemesis.cluster, Journal::of(nemesis.cluster));
    let drained = cordon(nemesis, step, &node, drain).await?;
    let ended = empty(nemesis, drained, node.clone(), drain).await?;
    let is_empty = ended.left.is_empty();
    nemesis.recorder.event(Event::DrainEnded(ended));
    if !is_empty {
        // An autoscaler gives up on such a node too, and `drain-ends` says why.
        return Ok(());
    }

    let id = nemesis.begin(step, "node-replace", node.clone(), Vec::new());
    journal.write(id, &Undo::Rejoin(node.clone()))?;
    let nodes = Api::<KubeNode>::all(cluster.client.clone());
    nodes.delete(&node, &DeleteParams::default()).await.map_err(during(format!("delete the node {node}")))?;
    nemesis
        .recorder
        .wait_for(JOIN, |state| state.node(&node).is_none().then_some(()))
        .await
        .ok_or_else(|| Error::Unconfirmed(format!("{node} was not seen to go")))?;
    nemesis.recorder.event(Event::FaultConfirmed(id));

    // The fresh node is not cordoned, so the drain is over as well.
    for fault in [id, drained] {
        journal.undo(fault).await?;
        nemesis.recorder.event(Event::FaultHealed(fault));
    }
    Ok(())
}

/// Joins a node afresh, from whatever state an earlier attempt left it in.
pub(super) async fn rejoin(cluster: &Cluster, node: &Node) -> Result<(), Error> {
    match Api::<KubeNode>::all(cluster.client.clone()).delete(&node.0, &DeleteParams::default()).await {
        Err(error) if !api::is_not_found(&error) => {
            Err(during(format!("delete the node {}", node.0))(error))?
        }
        _ => {}
    }
    // What Kubernetes does after 40 s for a Node that stays away.
    let pods = Api::<Pod>::all(cluster.client.clone());
    let bound = pods.list(&ListParams::default().fields(&format!("spec.nodeName={}", node.0))).await;
    for pod in bound.map_err(during(format!("list the pods of {}", node.0)))? {
        let pods = Api::<Pod>::namespaced(cluster.client.clone(), &pod.namespace().unwrap_or_default());
        match pods.delete(&pod.name_any(), &DeleteParams::default().grace_period(0)).await {
            Err(error) if !api::is_not_found(&error) => {
                Err(during(format!("delete {}", pod.name_any()))(error))?
            }
            _ => {}
        }
    }
    node.exec(["sh", "-ec", REJOIN]).within(JOIN).run().await?;
    api::wait(&cluster.client, &Locator::new("v1", "Node", &node.0, ""), JOIN, |it| api::unready("Node", it))
        .await?;
    Ok(())
}
