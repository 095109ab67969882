//! Putting a fresh node in the place of one that was deleted.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, ListParams};
use kube::{Api, ResourceExt};

use super::Error;
use crate::cluster::{Cluster, Node};
use crate::k8s::{self, during};

const JOIN: Duration = Duration::from_secs(90);

/// A node that has only just been started may not have its systemd yet.
const STOP_KUBELET: &str = r"
for _ in $(seq 300); do systemctl is-active --quiet containerd 2>/dev/null && break; sleep 0.1; done
systemctl stop kubelet
";

/// The container stays, with its name and images. Its credentials, pods, pod range and the content of its local volumes
/// go. So do kube-proxy's nftables: one that starts on its predecessor's leaves the existing Services unreachable.
const REJOIN: &str = r#"
kubeadm reset --force --skip-phases=preflight
rm -f /etc/cni/net.d/10-kindnet.conflist
for family in ip ip6; do
  nft "add table $family kube-proxy; delete table $family kube-proxy"
done
[ ! -d /var/local-path-provisioner ] || find /var/local-path-provisioner -mindepth 2 -delete
kubeadm join --config /kind/kubeadm.conf --skip-phases=preflight
"#;

/// Joins a node afresh, from whatever state a fault or an earlier attempt left it in.
pub(super) async fn rejoin(cluster: &Cluster, node: &Node) -> Result<(), Error> {
    if !node.power_on().await? {
        return Ok(());
    }
    // Or the old kubelet would register again.
    node.script(STOP_KUBELET).run().await?;
    cluster.delete_node(node).await?;
    // What Kubernetes does after 40 s for a Node that stays away.
    let pods = Api::<Pod>::all(cluster.client.clone());
    let bound = pods.list(&ListParams::default().fields(&format!("spec.nodeName={}", node.0))).await;
    for pod in bound.map_err(during(format!("list the pods of {}", node.0)))? {
        let pods = Api::<Pod>::namespaced(cluster.client.clone(), &pod.namespace().unwrap_or_default());
        let deleted = pods.delete(&pod.name_any(), &DeleteParams::default().grace_period(0)).await;
        k8s::unless_gone(deleted, format!("delete {}", pod.name_any()))?;
    }
    node.script(REJOIN).within(JOIN).run().await?;
    k8s::wait(&cluster.client, &node.locator(), JOIN, |it| k8s::unready("Node", it)).await?;
    Ok(())
}
