//! The backend of quorate's own kind clusters.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};

use async_trait::async_trait;
use quorate_agent::relay::Relay;

use super::host::{check_agent, check_engine, check_kind};
use super::{
    Backend, Cluster, ClusterSpec, Error, Facts, Host, Node, NodeSpec, Nodes, Pool, RELAY_PORT, tunnel,
};
use crate::image::{self, Agent, Announce, Image, Stock};
use crate::k8s;
use crate::record::Recorder;
use crate::util::engine::Engine;
use crate::util::owned::{self, Home, OwnedResources};
use crate::util::tool::docker;

#[derive(Default)]
pub struct Kind {
    /// Every node's image, unless a version is asked for.
    node_image: Option<String>,
    /// Each name is looked up once, so that a tag which moves changes nothing.
    resolved: BTreeMap<String, quorate_evidence::Image>,
    host: Option<Host>,
}

impl Kind {
    pub fn new(node_image: Option<String>) -> Self {
        Self { node_image, ..Self::default() }
    }

    /// The image of this name, or else that of the version.
    async fn resolve(
        &mut self,
        named: Option<&str>,
        spec: &NodeSpec<'_>,
        scratch: &OwnedResources,
        announce: Announce<'_>,
    ) -> Result<quorate_evidence::Image, Error> {
        let stock = Stock::Node(spec.kubernetes.unwrap_or_default());
        let key = named.map_or_else(|| format!("{stock:?}"), str::to_owned);
        if !self.resolved.contains_key(&key) {
            let name = match named {
                Some(name) => image::fetch(name).await.map(|()| name.to_owned())?,
                None => image::provide(stock, scratch, announce).await?,
            };
            let id = image::inspect(&name, "{{.Id}}").await?;
            self.resolved.insert(key.clone(), quorate_evidence::Image { name, id });
        }
        let mut image = self.resolved[&key].clone();
        if spec.needs_dbus {
            image.id =
                image::inspect(&image::provide_dbus(&image.id, scratch, announce).await?, "{{.Id}}").await?;
            image.name += " with dbus";
        }
        Ok(image)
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
        check_kind().await?;
        Ok(Home::of(&engine)?)
    }

    async fn image(
        &self,
        source: &Agent,
        scratch: &OwnedResources,
        announce: Announce<'_>,
    ) -> Result<Image, Error> {
        Ok(match source {
            Agent::Executable(path) => Image::of_executable(path, scratch).await?,
            Agent::Image(name) => Image::of_source(name, scratch, announce).await?,
        })
    }

    async fn nodes(
        &mut self,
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
        let mut images = Vec::new();
        for own in &file.images {
            let named = if is_overridden { &given } else { own };
            images.push(self.resolve(named.as_deref(), spec, scratch, announce).await?);
        }
        if let (None, Some(image)) = (&self.host, images.first()) {
            self.host
                .insert(Host::probe(&image.id, scratch).await?)
                .warnings
                .iter()
                .cloned()
                .for_each(announce);
        }
        Ok(Nodes { images, host: self.host.clone().unwrap_or_default() })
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

pub(super) async fn connect(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    facts: Facts,
) -> Result<Cluster, Error> {
    let control_planes = Node::named(&owned.name, "control-plane", spec.kind_file.control_planes);
    let (tunnel, port) = match spec.nodes.host.is_remote {
        true => tunnel::open(owned, spec.agent).await.map(|(tunnel, port)| (Some(tunnel), port))?,
        false => (None, published_port(owned).await?),
    };
    let workers = Node::named(&owned.name, "worker", spec.kind_file.workers);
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
