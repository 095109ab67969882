//! Where clusters come from.

use std::collections::BTreeMap;
use std::path::Path;

use async_trait::async_trait;
use quorate_plan::{Install, KindFile, Timings};
use tokio::sync::Semaphore;

use super::{Cluster, Error, Host, Node, Pool};
use crate::cluster::Priority;
use crate::image::{Agent, Announce, Image, Kubernetes};
use crate::record::Recorder;
use crate::util::owned::{Home, OwnedResources};

/// The nodes that a scenario needs.
pub struct NodeSpec<'a> {
    pub kind_file: &'a KindFile,
    /// The version that was asked for, which comes before the kind file's images.
    pub kubernetes: Option<Kubernetes>,
    pub needs_dbus: bool,
    /// Unlike an operator's image, it seldom changes, and so is worth building into the nodes.
    pub store: Option<&'a Image>,
}

/// What the nodes will be, which is known before there is a cluster.
#[derive(Default)]
pub struct Nodes {
    /// In the order of the kind file.
    pub images: Vec<quorate_evidence::Image>,
    /// The ID of the image that each really starts from, and the tag of the etcd in them if kubeadm would ask for another.
    pub lean: Vec<String>,
    pub etcd_tag: Option<String>,
    /// The name of the store's image, if every node comes with it.
    pub built_in: Option<String>,
    pub host: Host,
    /// The versions of the engine and of kind.
    pub versions: BTreeMap<String, String>,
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
    pub api_proxy: bool,
    /// By role.
    pub images: &'a BTreeMap<String, Image>,
    pub install: &'a [Install],
    /// The fingerprint of each step of that.
    pub contents: &'a [Option<String>],
    /// The permits to create a cluster, if other jobs run beside this one.
    pub creations: Option<&'a Semaphore>,
}

impl ClusterSpec<'_> {
    pub(super) fn control_planes(&self, owned: &OwnedResources) -> Vec<Node> {
        Node::named(&owned.name, "control-plane", self.kind_file.control_planes)
    }

    pub(super) fn workers(&self, owned: &OwnedResources) -> Vec<Node> {
        Node::named(&owned.name, "worker", self.kind_file.workers)
    }

    /// Whether kind patches containerd once the nodes have booted.
    pub(super) fn restarts_containerd(&self) -> bool {
        self.kind_file.config.to_string().contains("containerdConfigPatches")
    }

    /// Has its nodes give way to the stores under test, if there may be any. Says whether that is done.
    pub(super) async fn give_way(&self, owned: &OwnedResources, priority: Priority) -> bool {
        self.creations.is_none()
            || priority.give(&[self.control_planes(owned), self.workers(owned)].concat()).await
    }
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
        source: &str,
        scratch: &OwnedResources,
        announce: Announce<'_>,
    ) -> Result<Image, Error>;

    /// The same for a program on this machine.
    async fn image_of(&self, program: &Path, scratch: &OwnedResources) -> Result<Image, Error>;

    async fn nodes(
        &self,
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
