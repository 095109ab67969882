//! Where clusters come from.

use std::collections::BTreeMap;

use async_trait::async_trait;
use quorate_plan::{Install, KindFile, Timings};

use super::{Cluster, Error, Host, Pool};
use crate::image::{Agent, Announce, Image, Kubernetes};
use crate::record::Recorder;
use crate::util::owned::{Home, OwnedResources};

/// The nodes that a scenario needs.
pub struct NodeSpec<'a> {
    pub kind_file: &'a KindFile,
    /// The version that was asked for, which comes before the kind file's images.
    pub kubernetes: Option<Kubernetes>,
    pub needs_dbus: bool,
}

/// What the nodes will be, which is known before there is a cluster.
#[derive(Default)]
pub struct Nodes {
    /// In the order of the kind file.
    pub images: Vec<quorate_evidence::Image>,
    pub host: Host,
}

/// The cluster that a scenario needs.
pub struct ClusterSpec<'a> {
    pub kind_file: &'a KindFile,
    pub nodes: &'a Nodes,
    pub timings: Timings,
    pub profile: &'a str,
    pub namespace: &'a str,
    pub agent: &'a Image,
    /// The volume driver's programs, if it is to be installed.
    pub disk_tools: Option<&'a Image>,
    /// By role.
    pub images: &'a BTreeMap<String, Image>,
    pub install: &'a [Install],
}

#[async_trait]
pub trait Backend: Send + Sync {
    /// Whether its clusters are quorate's own, so that faults may reach into their nodes and the audit log can be read.
    fn owns_clusters(&self) -> bool;

    /// Refuses a machine on which it cannot work, or else says where it keeps track of what it makes.
    async fn open(&self, agent: &Agent) -> Result<Home, Error>;

    /// An image in the form that its nodes can use.
    async fn image(
        &self,
        source: &Agent,
        scratch: &OwnedResources,
        announce: Announce<'_>,
    ) -> Result<Image, Error>;

    async fn nodes(
        &mut self,
        spec: &NodeSpec<'_>,
        scratch: &OwnedResources,
        announce: Announce<'_>,
    ) -> Result<Nodes, Error>;

    /// A cluster with a relay and the operator in it, and whether it has been used before.
    async fn provide(
        &self,
        spec: &ClusterSpec<'_>,
        pool: &mut Pool,
        recorder: &Recorder,
    ) -> Result<(Cluster, bool), Error>;
}
