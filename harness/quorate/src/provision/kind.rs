//! The backend of quorate's own kind clusters.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::OnceLock;

use async_trait::async_trait;
use quorate_agent::relay::Relay;
use serde_json::Value;
use tokio::sync::{Mutex, OnceCell};

use super::boot::once_up;
use super::host::{check_agent, check_engine, check_kind};
use super::{
    Backend, Cluster, ClusterSpec, Error, Facts, Host, Node, NodeSpec, Nodes, Pool, RELAY_PORT, tunnel,
};
use crate::image::{self, Agent, Announce, Image, Kubernetes, Stock};
use crate::k8s;
use crate::record::Recorder;
use crate::util::engine::Engine;
use crate::util::owned::{self, Home, OwnedResources, at};
use crate::util::tool::docker;

#[derive(Default)]
pub struct Kind {
    /// Every node's image, unless a version is asked for.
    node_image: Option<String>,
    /// Each is looked up once, so that a tag which moves changes nothing. The flag says whether it has dbus.
    resolved: Mutex<BTreeMap<(Source, bool), NodeImage>>,
    with_store: Mutex<BTreeMap<Pairing, Option<String>>>,
    versions: OnceLock<BTreeMap<String, String>>,
    host: OnceCell<Host>,
}

/// The ID of a lean image, and the name and the ID of a store's.
type Pairing = (String, String, String);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Named(String),
    Stock(Kubernetes),
}

#[derive(Clone)]
struct NodeImage {
    image: quorate_evidence::Image,
    lean: String,
    etcd_tag: Option<String>,
}

impl Kind {
    pub fn new(node_image: Option<String>) -> Self {
        Self { node_image, ..Self::default() }
    }

    async fn resolve(
        &self,
        source: Source,
        dbus: bool,
        scratch: &OwnedResources,
        announce: Announce<'_>,
    ) -> Result<NodeImage, Error> {
        let mut resolved = self.resolved.lock().await;
        if let Some(known) = resolved.get(&(source.clone(), dbus)) {
            return Ok(known.clone());
        }
        let name = match &source {
            Source::Named(name) => image::fetch(name).await.map(|()| name.clone())?,
            Source::Stock(version) => image::provide(Stock::Node(*version), scratch, announce).await?,
        };
        let found: Value =
            serde_json::from_str(&image::inspect(&name, "{{json .}}").await?).unwrap_or_default();
        let etcd_tag = found["Config"]["Labels"]["quorate.etcd-tag"].as_str().map(str::to_owned);
        let mut image =
            quorate_evidence::Image { name, id: found["Id"].as_str().unwrap_or_default().to_owned() };
        if dbus {
            image.id = image::provide_dbus(&image.id, scratch, announce).await?;
            image.name += " with dbus";
        }
        let lean = image::provide_lean(&image.id, scratch, announce).await?;
        Ok(resolved.entry((source, dbus)).or_insert(NodeImage { image, lean, etcd_tag }).clone())
    }

    async fn add_store(
        &self,
        lean: &str,
        store: &Image,
        scratch: &OwnedResources,
        announce: Announce<'_>,
    ) -> Result<Option<String>, Error> {
        let key = (lean.to_owned(), store.reference(), store.id.clone());
        Ok(match self.with_store.lock().await.entry(key) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(image::provide_with_store(lean, store, scratch, announce).await?).clone()
            }
        })
    }
}

#[async_trait]
impl Backend for Kind {
    fn owns_clusters(&self) -> bool {
        true
    }

    async fn open(&self, agent: &Agent) -> Result<Home, Error> {
        let engine = Engine::ask().await.map_err(owned::Error::from)?;
        check_engine(&engine)?;
        if matches!(agent, Agent::Executable(_)) {
            check_agent(&engine)?;
        }
        let versions = [("docker".to_owned(), engine.to_string()), ("kind".to_owned(), check_kind().await?)];
        self.versions.get_or_init(|| versions.into());
        Ok(Home::of(&engine)?)
    }

    async fn image(
        &self,
        source: &str,
        scratch: &OwnedResources,
        announce: Announce<'_>,
    ) -> Result<Image, Error> {
        Ok(Image::of_source(source, scratch, announce).await?)
    }

    async fn image_of(&self, program: &Path, scratch: &OwnedResources) -> Result<Image, Error> {
        Ok(Image::of_executable(program, scratch).await?)
    }

    async fn nodes(
        &self,
        spec: &NodeSpec<'_>,
        scratch: &OwnedResources,
        announce: Announce<'_>,
    ) -> Result<Nodes, Error> {
        let (file, given) = (spec.kind_file, self.node_image.clone().filter(|_| spec.kubernetes.is_none()));
        let is_overridden = given.is_some() || spec.kubernetes.is_some();
        if is_overridden && file.images.iter().any(Option::is_some) {
            announce(format!(
                "taking the nodes' image from the command line, and not from the kind file {}",
                file.name
            ));
        }
        let mut nodes =
            Nodes { versions: self.versions.get().cloned().unwrap_or_default(), ..Nodes::default() };
        nodes.built_in = spec.store.map(Image::reference);
        for own in &file.images {
            let named = if is_overridden { &given } else { own };
            let source =
                named.clone().map_or(Source::Stock(spec.kubernetes.unwrap_or_default()), Source::Named);
            let NodeImage { image, lean, etcd_tag } =
                self.resolve(source, spec.needs_dbus, scratch, announce).await?;
            nodes.etcd_tag = if nodes.images.is_empty() { etcd_tag } else { nodes.etcd_tag };
            nodes.images.push(image);
            let with_store = match spec.store {
                Some(store) => self.add_store(&lean, store, scratch, announce).await?,
                None => None,
            };
            nodes.built_in.take_if(|_| with_store.is_none());
            nodes.lean.push(with_store.unwrap_or(lean));
        }
        let probe = async || {
            let host = Host::probe(nodes.lean.first().map_or("", String::as_str), scratch).await?;
            host.warnings.iter().cloned().for_each(announce);
            Ok::<Host, Error>(host)
        };
        let host = self.host.get_or_try_init(probe).await?.clone();
        Ok(Nodes { host, ..nodes })
    }

    async fn provide(
        &self,
        spec: &ClusterSpec<'_>,
        pool: &mut Pool,
        recorder: &Recorder,
    ) -> Result<(Cluster, bool), Error> {
        pool.acquire(spec, recorder).await
    }
}

async fn published_port(owned: &OwnedResources) -> Result<u16, Error> {
    let published =
        docker(["port", &format!("{}-control-plane", owned.name), &RELAY_PORT.to_string()]).run().await?;
    let port = published.rsplit(':').next().and_then(|port| port.parse().ok());
    port.ok_or_else(|| Error::Relay(format!("its port is published as `{published}`")))
}

/// Connects to a cluster that has no relay yet, once it has a kubeconfig.
pub(super) async fn connect_anew(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    booted: &OnceLock<()>,
) -> Result<Cluster, Error> {
    let kubeconfig = once_up(booted, || owned.kind("get", "kubeconfig").run()).await?;
    std::fs::write(owned.kubeconfig(), kubeconfig).map_err(at(&owned.dir))?;
    let facts = Facts { relay_token: crate::util::random_token(), ..Facts::default() };
    crate::util::secrets::add(&facts.relay_token);
    connect(owned, spec, facts).await
}

pub(super) async fn connect(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    facts: Facts,
) -> Result<Cluster, Error> {
    let control_planes = spec.control_planes(owned);
    let (tunnel, port) = match spec.nodes.host.is_remote {
        true => tunnel::open(owned, spec.agent).await.map(|(tunnel, port)| (Some(tunnel), port))?,
        false => (None, published_port(owned).await?),
    };
    let workers = spec.workers(owned);
    let zone =
        |(number, node): (u32, &Node)| Some((node.0.clone(), spec.kind_file.zones.get(&number)?.clone()));
    Ok(Cluster {
        name: owned.name.clone(),
        dir: owned.dir.clone(),
        kubeconfig: owned.kubeconfig(),
        client: k8s::connect_directly(&owned.kubeconfig())?,
        relay: Relay::new(SocketAddr::from((Ipv4Addr::LOCALHOST, port)), facts.relay_token.clone()),
        control_planes,
        zones: (1..).zip(&workers).filter_map(zone).collect(),
        workers,
        facts,
        tunnel,
    })
}
