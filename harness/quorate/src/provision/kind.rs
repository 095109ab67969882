//! The backend of quorate's own kind clusters.

use std::net::{Ipv4Addr, SocketAddr};

use async_trait::async_trait;
use quorate_agent::relay::Relay;
use quorate_evidence::{Environment, Event};

use super::{AGENT, Backend, Cluster, ClusterSpec, Error, Facts, Images, Node, Pool, RELAY_PORT};
use crate::image::{self, Agent, Announce, Image};
use crate::k8s;
use crate::record::Recorder;
use crate::util::owned::{self, Home, OwnedResources};
use crate::util::tool::docker;

pub struct Kind {
    /// The nodes' image, instead of the pinned one.
    pub node_image: Option<String>,
}

#[async_trait]
impl Backend for Kind {
    fn owns_clusters(&self) -> bool {
        true
    }

    async fn home(&self) -> Result<Home, owned::Error> {
        Home::of_engine().await
    }

    async fn image(&self, source: &str, images: &Images, announce: Announce<'_>) -> Result<Image, Error> {
        Ok(match (source, &images.agent) {
            (AGENT, Agent::Executable(path)) => Image::of_executable(path, &images.scratch).await?,
            (AGENT, Agent::Image(name)) => Image::of_source(name, &images.scratch, announce).await?,
            _ => Image::of_source(source, &images.scratch, announce).await?,
        })
    }

    async fn why_no_reboot(&self, images: &mut Images, announce: Announce<'_>) -> Option<String> {
        let node = images.node(self.node_image.as_deref(), announce).await.ok()?;
        let name = node.name.split('@').next().unwrap_or_default();
        (!image::has_dbus(&node.id, &images.scratch).await.ok()?)
            .then(|| format!("a graceful reboot needs dbus, which the node image {name} lacks"))
    }

    async fn provide(
        &self,
        spec: &ClusterSpec<'_>,
        pool: &mut Pool,
        images: &mut Images,
        environment: &mut Environment,
        recorder: &Recorder,
    ) -> Result<Cluster, Error> {
        let node = images.node(self.node_image.as_deref(), &|text| recorder.stage(text)).await?;
        environment.images.insert("node".to_owned(), node.clone());
        recorder.event(Event::Environment(environment.clone()));
        let (cluster, reused) = pool.acquire(spec, &node.id, recorder).await?;
        environment.reused = reused;
        Ok(cluster)
    }
}

pub(super) async fn connect(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    facts: Facts,
) -> Result<Cluster, Error> {
    let control_planes = Node::named(&owned.name, "control-plane", spec.kind_file.control_planes);
    let published =
        docker(["port", &format!("{}-control-plane", owned.name), &RELAY_PORT.to_string()]).run().await?;
    let port = published.rsplit(':').next().and_then(|port| port.parse().ok());
    let port = port.ok_or_else(|| Error::Relay(format!("its port is published as `{published}`")))?;
    let workers = Node::named(&owned.name, "worker", spec.kind_file.workers);
    let zone =
        |(number, node): (u32, &Node)| Some((node.0.clone(), spec.kind_file.zones.get(&number)?.clone()));
    Ok(Cluster {
        name: owned.name.clone(),
        dir: owned.dir.clone(),
        kubeconfig: owned.kubeconfig(),
        client: k8s::connect(&owned.kubeconfig()).await?,
        relay: Relay::new(SocketAddr::from((Ipv4Addr::LOCALHOST, port)), facts.relay_token.clone()),
        control_planes,
        zones: (1..).zip(&workers).filter_map(zone).collect(),
        workers,
        facts,
        tunnel: None,
    })
}
