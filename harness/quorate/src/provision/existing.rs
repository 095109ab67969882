//! `--context`: a cluster that is someone else's. quorate installs nothing there, keeps to namespaces of its own, and
//! reaches its relay through the API server.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use async_trait::async_trait;
use k8s_openapi::api::core::v1::Node as KubeNode;
use kube::{Api, ResourceExt};
use quorate_agent::relay::Relay;
use quorate_evidence::Event;
use quorate_plan::KindFile;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use tokio_util::task::AbortOnDropHandle;

use super::{
    AGENT, Backend, CONTROL_PLANE, Cluster, ClusterSpec, Error, Facts, Node, NodeSpec, Nodes, Pool,
    RELAY_PORT, SCENARIO_LABEL, START_UP, relay,
};
use crate::cluster::Tunnel;
use crate::image::{Agent, Announce, Image};
use crate::k8s::{self, during};
use crate::record::Recorder;
use crate::undo::Journal;
use crate::util::owned::{Home, OwnedResources, at};
use crate::util::tool::Tool;

/// Its presence marks owned resources as lying in an existing cluster.
const MARK: &str = "context";
/// Many network plugins do not publish their ranges.
const PRIVATE: [&str; 4] = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"];

pub struct Existing {
    /// A context of the user's kubeconfig.
    pub context: String,
}

#[async_trait]
impl Backend for Existing {
    fn owns_clusters(&self) -> bool {
        false
    }

    async fn open(&self, _: &Agent) -> Result<Home, Error> {
        Ok(Home::of_contexts()?)
    }

    async fn image(&self, source: &str, _: &OwnedResources, _: Announce<'_>) -> Result<Image, Error> {
        Ok(Image::by_name(source)?)
    }

    async fn image_of(&self, _: &Path, _: &OwnedResources) -> Result<Image, Error> {
        Ok(Image::by_name(AGENT)?)
    }

    async fn nodes(&self, _: &NodeSpec<'_>, _: &OwnedResources, _: Announce<'_>) -> Result<Nodes, Error> {
        Ok(Nodes::default())
    }

    async fn provide(
        &self,
        spec: &ClusterSpec<'_>,
        pool: &mut Pool,
        recorder: &Recorder,
    ) -> Result<(Cluster, bool), Error> {
        recorder.event(Event::Note(
            "the operator is the one that the cluster has: nothing was installed".to_owned(),
        ));
        recorder.stage(format!("starting a relay in the cluster of {}", self.context));
        Ok((attach(pool.start_afresh().await?, &self.context, spec.agent, spec.namespace).await?, false))
    }
}

/// With no relay yet.
async fn connect(owned: &OwnedResources) -> Result<Cluster, Error> {
    let facts = Facts { relay_token: crate::util::random_token(), ..Facts::default() };
    Ok(Cluster {
        name: std::fs::read_to_string(owned.dir.join(MARK)).map_err(at(&owned.dir))?,
        dir: owned.dir.clone(),
        kubeconfig: owned.kubeconfig(),
        client: k8s::connect(&owned.kubeconfig()).await?,
        relay: Relay::new(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)), facts.relay_token.clone()),
        control_planes: Vec::new(),
        workers: Vec::new(),
        zones: Default::default(),
        facts,
        tunnel: None,
    })
}

pub(super) fn is_attached(owned: &OwnedResources) -> bool {
    owned.dir.join(MARK).exists()
}

/// Finishes what a run has left on the cluster.
pub(super) async fn undo(owned: &OwnedResources) -> Result<(), Error> {
    Ok(Journal::of(&connect(owned).await?).undo_all().await?)
}

async fn attach(
    owned: &OwnedResources,
    context: &str,
    agent: &Image,
    namespace: &str,
) -> Result<Cluster, Error> {
    // A copy, so that the undo reaches the same cluster whatever becomes of the user's file.
    let view = Tool::new("kubectl").args(["config", "view", "--minify", "--flatten"]);
    let view = view.arg(format!("--context={context}"));
    std::fs::write(owned.kubeconfig(), view.run().await?).map_err(at(&owned.dir))?;
    std::fs::write(owned.dir.join(MARK), context).map_err(at(&owned.dir))?;
    let mut cluster = connect(owned).await?;

    let nodes = k8s::list(&Api::<KubeNode>::all(cluster.client.clone()), "nodes").await?;
    for node in nodes.iter().filter(|it| !it.labels().contains_key(CONTROL_PLANE)) {
        cluster.workers.push(Node(node.name_any()));
        let zone = node.labels().get(KindFile::ZONE_LABEL);
        cluster.zones.extend(zone.map(|zone| (node.name_any(), zone.clone())));
    }
    let version = cluster.client.apiserver_version().await.map_err(during("ask for the server's version"))?;
    cluster.facts.versions.insert("kubernetes".to_owned(), version.git_version);
    cluster.facts.versions.insert("quorate".to_owned(), env!("CARGO_PKG_VERSION").to_owned());

    Journal::of(&cluster).delete_afterwards(&[&owned.name, namespace])?;
    start_relay(&cluster, &owned.name, agent).await?;
    let (tunnel, port) = forward(&cluster, &owned.name).await?;
    cluster.relay =
        Relay::new(SocketAddr::from((Ipv4Addr::LOCALHOST, port)), cluster.facts.relay_token.clone());
    cluster.tunnel = Some(tunnel);
    relay::reach(&cluster).await?;
    Ok(cluster)
}

/// On the control plane if there is one to be had. Elsewhere it is safe too: drains evict only the store's namespace.
async fn start_relay(cluster: &Cluster, namespace: &str, agent: &Image) -> Result<(), Error> {
    let client = &cluster.client;
    let metadata = json!({"name": namespace, "labels": {SCENARIO_LABEL: "relay"}});
    k8s::apply(client, &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}), "").await?;
    let on_control_plane = json!({"matchExpressions": [{"key": CONTROL_PLANE, "operator": "Exists"}]});
    let placement = json!({
        "tolerations": [{"key": CONTROL_PLANE, "operator": "Exists"}],
        "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [
            {"weight": 100, "preference": on_control_plane},
        ]}},
    });
    relay::start(cluster, namespace, agent, &PRIVATE, placement).await
}

/// `kubectl port-forward`, and the port on loopback that it picked.
async fn forward(cluster: &Cluster, namespace: &str) -> Result<(Tunnel, u16), Error> {
    let complaints = cluster.dir.join("port-forward.log");
    let mut command = Command::new("kubectl");
    command
        .args(["port-forward", "--address=127.0.0.1", "--namespace", namespace])
        .args([format!("pod/{}", relay::NAME), format!(":{RELAY_PORT}")])
        .env("KUBECONFIG", &cluster.kubeconfig)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(std::fs::File::create(&complaints).map_err(at(&complaints))?);
    let child = command.process_group(0).kill_on_drop(true).spawn();
    let mut child = child.map_err(|error| Error::Relay(error.to_string()))?;
    let silent = || {
        let said = std::fs::read_to_string(&complaints).unwrap_or_default();
        let last = said.lines().last().unwrap_or("it said nothing");
        Error::Relay(format!("`kubectl port-forward` gave no port: {last}"))
    };
    let mut lines = BufReader::new(child.stdout.take().ok_or_else(silent)?).lines();
    let first = tokio::time::timeout(START_UP, lines.next_line()).await.ok().and_then(Result::ok).flatten();
    let port = first
        .and_then(|line| line.split_once("127.0.0.1:")?.1.split(' ').next()?.parse().ok())
        .ok_or_else(silent)?;
    // It prints a line for each connection, and would stop once the pipe is full.
    let drain = tokio::spawn(async move {
        let _child = child;
        while let Ok(Some(_)) = lines.next_line().await {}
    });
    Ok((Arc::new(AbortOnDropHandle::new(drain)), port))
}
