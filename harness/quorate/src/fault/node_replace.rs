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
use super::node_stop::power_on;
use super::{Error, Journal, Nemesis, Undo};
use crate::api::{self, Locator, during};
use crate::cluster::{Cluster, Node};

const JOIN: Duration = Duration::from_secs(90);

/// A node that has only just been started may not have its systemd yet.
const STOP_KUBELET: &str = r"
for _ in $(seq 300); do systemctl is-active --quiet containerd 2>/dev/null && break; sleep 0.1; done
systemctl stop kubelet
";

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
    let each = |node: Node| replace_one(nemesis, step, node, &replace.drain);
    stream::iter(nodes).map(Ok).try_for_each_concurrent(replace.at_once as usize, each).await
}

async fn replace_one(nemesis: &Nemesis<'_>, step: &str, node: Node, drain: &Drain) -> Result<(), Error> {
    let name = &node.0;
    let drained = cordon(nemesis, step, &node, drain).await?;
    let ended = empty(nemesis, drained, name.clone(), drain).await?;
    let is_empty = ended.left.is_empty();
    nemesis.recorder.event(Event::DrainEnded(ended));
    if !is_empty {
        // An autoscaler gives up on such a node too, and `drain-ends` says why.
        return Ok(());
    }

    let id = nemesis.begin(step, "node-replace", name.clone());
    nemesis.plan_undo(id, &Undo::Rejoin(node.clone()))?;
    delete_node(nemesis.cluster, &node).await?;
    nemesis
        .confirm(id, JOIN, format!("{name} was not seen to go"), |state| state.node(name).is_none())
        .await?;

    // The fresh node is not cordoned, so the drain is over as well.
    for fault in [id, drained] {
        Journal::of(nemesis.cluster).undo(fault).await?;
        nemesis.recorder.event(Event::FaultHealed(fault));
    }
    Ok(())
}

pub(super) async fn delete_node(cluster: &Cluster, node: &Node) -> Result<(), api::Error> {
    let deleted =
        Api::<KubeNode>::all(cluster.client.clone()).delete(&node.0, &DeleteParams::default()).await;
    api::unless_gone(deleted, format!("delete the node {}", node.0))
}

/// Joins a node afresh, from whatever state a fault or an earlier attempt left it in.
pub(super) async fn rejoin(cluster: &Cluster, node: &Node) -> Result<(), Error> {
    if !power_on(node).await? {
        return Ok(());
    }
    // Or the old kubelet would register again.
    node.script(STOP_KUBELET).run().await?;
    delete_node(cluster, node).await?;
    // What Kubernetes does after 40 s for a Node that stays away.
    let pods = Api::<Pod>::all(cluster.client.clone());
    let bound = pods.list(&ListParams::default().fields(&format!("spec.nodeName={}", node.0))).await;
    for pod in bound.map_err(during(format!("list the pods of {}", node.0)))? {
        let pods = Api::<Pod>::namespaced(cluster.client.clone(), &pod.namespace().unwrap_or_default());
        let deleted = pods.delete(&pod.name_any(), &DeleteParams::default().grace_period(0)).await;
        api::unless_gone(deleted, format!("delete {}", pod.name_any()))?;
    }
    node.script(REJOIN).within(JOIN).run().await?;
    api::wait(&cluster.client, &Locator::new("v1", "Node", &node.0, ""), JOIN, |it| api::unready("Node", it))
        .await?;
    Ok(())
}
