//! From a saved cluster to a running one: new nodes get the files of the old ones.

use std::sync::OnceLock;

use backon::Retryable;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::FutureExt;
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use serde_json::json;

use super::boot::{create_network, equip, once_up, start_nodes};
use super::saved::Saved;
use super::{Cluster, ClusterSpec, Error, Node, kind};
use crate::k8s;
use crate::util::owned::OwnedResources;
use crate::util::polling;

/// The API server's certificate has the node's name but not its new address, so its clients take the name. The
/// kubelet's kubeconfig comes last, since whatever waits for it would keep the old address.
pub(super) const UNPACK: &str = r#"
tar --extract --gzip --directory / --transform 's/kube\(let\|adm\).conf$/saved-&/'
mkdir -p /etc/kubernetes/manifests
read -r old_range old </kind/saved-address
set -- $(ip -4 -o route show dev eth0 scope link | sed -E 's/ .* src ([0-9.]+).*/ \1/')
old=$(echo "$old" | sed 's/\./\\./g')
sed -i "s|//$old:|//$(uname -n):|" /etc/kubernetes/*.conf
find /kind/saved-kubeadm.conf /var/lib/kubelet/kubeadm-flags.env /etc/kubernetes/manifests -type f \
  -exec sed -i "s|$old_range|$1|g; s|\b$old\b|$2|g" {} +
mv /etc/kubernetes/saved-kubelet.conf /etc/kubernetes/kubelet.conf
"#;

/// Only once kind has ended, which would otherwise run kubeadm with a file that works.
const TAKE_OVER: &str = "mv /kind/saved-kubeadm.conf /kind/kubeadm.conf";
const START_KUBELET: &str = "systemctl restart kubelet";

/// Sends its argument to the control plane's etcd, as soon as that answers.
const TRANSACT: &str = r#"
cd /etc/kubernetes/pki/etcd
timeout 100 bash -c 'until : </dev/tcp/127.0.0.1/2379; do sleep 0.1; done' 2>/dev/null
curl -sSf --noproxy '*' --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key \
  --data "$1" https://127.0.0.1:2379/v3/kv/txn
"#;

/// Returns once the API server answers, every kubelet runs, and the nodes have their images.
pub(super) async fn revive(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    saved: &Saved,
) -> Result<Cluster, Error> {
    let (first, workers) = (Node(format!("{}-control-plane", owned.name)), spec.workers(owned));
    let own = saved.archive(&first)?;
    let theirs = workers.iter().map(|node| saved.archive(node)).collect::<Result<Vec<_>, _>>()?;
    // Until this has worked, a node of that name may be another run's.
    create_network(owned).await?;

    // kind would spend two more seconds on the nodes, in which the control plane can start.
    let started = OnceLock::new();
    let kind = start_nodes(owned, spec).inspect(|_| *started.get_or_init(|| ()));
    let head_start = async {
        let is_up =
            async || (!spec.restarts_containerd() && first.has_booted().await).then_some(()).ok_or(());
        let _ = once_up(&started, is_up).await;
        first.script(&[UNPACK, START_KUBELET].join("\n")).input(own).run().await?;
        first.script(TRANSACT).arg(forget(&owned.name)).run().await
    };
    // A failure of kind's is the one to report, and kind must have ended before its nodes are removed.
    let (kind, unpacked) = tokio::join!(kind, head_start);
    kind.and(unpacked.map_err(Error::from))?;

    let control_plane = async {
        let cluster = kind::connect_anew(owned, spec, &started).await?;
        let namespaces = Api::<Namespace>::all(cluster.client.clone());
        (|| namespaces.get("default"))
            .retry(polling(100, 1200))
            .await
            .map_err(k8s::during("reach the API server"))?;
        Ok(cluster)
    };
    let images = async {
        equip(owned, spec, false, &started).await?;
        equip(owned, spec, true, &started).await
    };
    let (cluster, ()) = tokio::try_join!(control_plane, images)?;
    // A kubelet that has found no API server backs off for seconds, so the first starts again and the others only now.
    let start = [TAKE_OVER, START_KUBELET].join("\n");
    let unpack = |(node, files): (&Node, Vec<u8>)| node.script(&[UNPACK, &start].concat()).input(files).run();
    try_join_all(Vec::from_iter(workers.iter().zip(theirs).map(unpack).chain([first.script(&start).run()])))
        .await?;
    Ok(cluster)
}

/// A transaction that removes what Kubernetes knew of the old nodes. They would pass for Ready, and for 15 s the API
/// server's old address would stay an endpoint of its Service, which its API cannot change.
fn forget(cluster: &str) -> String {
    let of_workers =
        ["minions", "csinodes", "leases/kube-node-lease"].map(|kind| format!("{kind}/{cluster}-worker"));
    let prefixes = ["pods/", "masterleases/"].map(str::to_owned).into_iter().chain(of_workers);
    let delete = |prefix: String| {
        let [key, end] = ["", "~"].map(|last| BASE64_STANDARD.encode(format!("/registry/{prefix}{last}")));
        json!({"requestDeleteRange": {"key": key, "range_end": end}})
    };
    json!({"success": Vec::from_iter(prefixes.map(delete))}).to_string()
}
