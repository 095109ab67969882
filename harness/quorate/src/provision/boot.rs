//! kind's part in making a cluster, and what is put into the nodes while it works.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::Duration;

use backon::Retryable;
use futures::FutureExt;
use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::config::{self, AUDIT_POLICY, AUDIT_POLICY_FILE};
use super::{ClusterSpec, Error, Node};
use crate::cluster::Priority;
use crate::image::Image;
use crate::util::owned::{OwnedResources, at};
use crate::util::polling;
use crate::util::tool::{self, docker};

const MTU: &str = "com.docker.network.driver.mtu";

/// Without this route, packets for a pod that is gone would follow the default one, and leave the engine's host. As a
/// unit, it is there after a restart too.
const CONFINE_PODS: &str = r#"
ip route replace unreachable "$1"
cd /etc/systemd/system
printf '[Service]\nType=oneshot\nExecStart=ip route replace unreachable %s\n' "$1" >pod-range.service
ln -sf ../pod-range.service multi-user.target.wants/
"#;

/// kind picks another snapshotter than containerd's default on ZFS and on some rootless hosts.
const IMPORT: &str = r#"
snapshotter=$(sed -nE "s/^ *snapshotter *= *[\"']([^\"']+).*/\1/p" /etc/containerd/config.toml | head -n 1)
exec ctr --namespace k8s.io images import --snapshotter "${snapshotter:-overlayfs}" -
"#;

/// By ID, so that the nodes are what the summary says even if a tag moves now.
pub(super) fn kind_file(spec: &ClusterSpec<'_>) -> Value {
    let images: Vec<&str> = spec.nodes.lean.iter().map(String::as_str).collect();
    config::complete(&spec.kind_file.config, &images, spec.nodes.etcd_tag.as_deref(), spec.timings)
}

pub(super) async fn boot(owned: &OwnedResources, spec: &ClusterSpec<'_>) -> Result<(), Error> {
    create_network(owned).await?;
    create_cluster(owned, spec, &kind_file(spec), &[]).await
}

/// Has kind make the nodes and no more. It has no flag for that, so kubeadm gets a setting that it refuses at once.
pub(super) async fn start_nodes(owned: &OwnedResources, spec: &ClusterSpec<'_>) -> Result<(), Error> {
    let mut file = kind_file(spec);
    let refused = json!({"kind": "ClusterConfiguration", "networking": {"dnsDomain": "-"}});
    config::push(&mut file, "kubeadmConfigPatches", refused.to_string().into());
    match create_cluster(owned, spec, &file, &["--retain"]).await {
        // Any other failure of kind's shows in the nodes, and again as the cluster is then built anew.
        Err(Error::Tool(tool::Error::Failed { .. })) => Ok(()),
        other => other,
    }
}

/// A network of its own: clusters side by side cannot meet, and none is left over for kind to share. It takes the
/// MTU of the default bridge, where the engine has one, or large packets would vanish behind a VPN.
pub(super) async fn create_network(owned: &OwnedResources) -> Result<(), Error> {
    let mtu =
        docker(["network", "inspect", "bridge", "--format", &format!("{{{{index .Options {MTU:?}}}}}")]);
    let mtu = mtu.run().await.ok().filter(|mtu| !mtu.is_empty()).map(|mtu| format!("--opt={MTU}={mtu}"));
    let network = docker(["network", "create", "--label", &owned.label()]).args(mtu).arg(&owned.name);
    owned.watched(network.unstoppable())?.run().await.map(drop).map_err(Error::Network)
}

async fn create_cluster(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    config: &Value,
    flags: &[&str],
) -> Result<(), Error> {
    let file = owned.dir.join("kind.yaml");
    std::fs::write(&file, config.to_string()).map_err(at(&file))?;

    let kind = owned.kind("create", "cluster").args(flags).arg("--config").arg(&file);
    // The one in use is fetched earlier, and must not be rewritten under its readers.
    let kind = kind.arg("--kubeconfig").arg(owned.dir.join("kind.kubeconfig"));
    let kind = owned.watched(kind.within(Duration::from_secs(600)).unstoppable())?.run();
    // kind takes no priority for its nodes, so they get theirs as soon as they exist.
    let give_way = async || spec.give_way(owned, Priority::Lowest).await.then_some(()).ok_or(());
    let give_way = give_way.retry(polling(400, 150)).then(|_| std::future::pending());
    tokio::select! {
        created = kind => Ok(created.map(drop)?),
        () = give_way => Ok(()),
    }
}

/// Places the audit policy, and returns as kubeadm starts to wait for the control plane, which leaves a core free.
/// By then every node has booted.
pub(super) async fn prime(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    booted: &OnceLock<()>,
) -> Result<(), Error> {
    const WAIT: &str =
        "for _ in $(seq 50); do [ -s /etc/kubernetes/admin.conf ] && exit; sleep 0.1; done; false";
    let nodes = spec.control_planes(owned);
    // kind has no pause between starting a node and starting its API server, which needs the policy. If the
    // policy were late, the kubelet would start the server again.
    for node in &nodes {
        node.await_boot().await;
        once_up(booted, || node.write(AUDIT_POLICY_FILE, AUDIT_POLICY)).await?;
    }
    if let Some(first) = nodes.first() {
        once_up(booted, || first.script(WAIT).run()).await?;
    }
    Ok(())
}

/// Gives the workers, or else the control planes, as soon as they run, their route and the images that they may need.
pub(super) async fn equip(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    is_worker: bool,
    booted: &OnceLock<()>,
) -> Result<(), Error> {
    let all = spec.images.values().chain([spec.agent]).chain(spec.disk_tools);
    let mut distinct: BTreeMap<String, &Image> = all.map(|image| (image.reference(), image)).collect();
    distinct.retain(|name, _| Some(name) != spec.nodes.built_in.as_ref());
    // quorate's own image is large, and as the relay or the operator it runs only on the control plane.
    let on_workers = |image: &Image| {
        image.id != spec.agent.id
            || spec.disk_tools.is_some()
            || spec.images.iter().any(|(role, other)| other.id == image.id && role != "operator")
    };
    let load = async |node: Node| {
        // The restart is sure to be over only once the node has joined.
        let is_patched = spec.restarts_containerd();
        let has_joined = || {
            if is_patched && booted.get().is_none() { "[ -s /etc/kubernetes/kubelet.conf ]" } else { "true" }
        };
        once_up(booted, || node.script(&format!("{}; systemctl is-active containerd", has_joined())).run())
            .await?;
        node.script(CONFINE_PODS).arg(config::ranges(&spec.kind_file.config)[0]).run().await?;
        for image in distinct.values().filter(|image| !is_worker || on_workers(image)) {
            import(&node, image).await?;
        }
        Ok::<(), Error>(())
    };
    let nodes = if is_worker { spec.workers(owned) } else { spec.control_planes(owned) };
    try_join_all(nodes.into_iter().map(load).collect::<Vec<_>>()).await.map(drop)
}

/// Loads an image into those of these nodes that lack it.
pub async fn load_missing(nodes: &[Node], image: &Image) -> Result<(), Error> {
    let load = async |node: &Node| if has(node, image).await? { Ok(()) } else { import(node, image).await };
    try_join_all(nodes.iter().map(&load).collect::<Vec<_>>()).await.map(drop)
}

async fn has(node: &Node, image: &Image) -> Result<bool, Error> {
    Ok(!node.ctr(["images", "list", "--quiet", &format!("name=={}", image.id)]).run().await?.is_empty())
}

/// Loads an image, and waits until the kubelet's side of containerd knows it by its ID.
async fn import(node: &Node, image: &Image) -> Result<(), Error> {
    let archive = std::fs::File::open(&image.archive).map_err(at(&image.archive))?;
    node.script(IMPORT).input_file(archive).within(Duration::from_secs(600)).run().await?;
    let listed = || async {
        match has(node, image).await? {
            true => Ok(()),
            false => Err(Error::NotLoaded(node.0.clone(), image.reference(), image.id.clone())),
        }
    };
    listed.retry(polling(200, 50)).when(|error| matches!(error, Error::NotLoaded(..))).await
}

/// Asks until there is an answer, since kind tells of nothing on its way. Once it has ended, a failure is final.
pub(super) async fn once_up<T, E, F: Future<Output = Result<T, E>>>(
    booted: &OnceLock<()>,
    ask: impl Fn() -> F,
) -> Result<T, E> {
    loop {
        let is_final = booted.get().is_some();
        match ask().await {
            Err(_) if !is_final => sleep(Duration::from_millis(500)).await,
            answer => return answer,
        }
    }
}
