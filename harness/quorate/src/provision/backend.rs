//! Where clusters come from.

use std::collections::BTreeMap;

use async_trait::async_trait;
use quorate_evidence::Environment;
use quorate_plan::{Install, KindFile, Timings};

use super::{Cluster, Error, Images, Pool};
use crate::image::{Announce, Image};
use crate::record::Recorder;
use crate::util::owned::{self, Home};

/// The cluster that a scenario needs.
pub struct ClusterSpec<'a> {
    pub kind_file: &'a KindFile,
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

    /// Where it keeps track of what it makes.
    async fn home(&self) -> Result<Home, owned::Error>;

    /// An image in the form that its nodes can use. The source [`AGENT`](super::AGENT) is quorate's own.
    async fn image(&self, source: &str, images: &Images, announce: Announce<'_>) -> Result<Image, Error>;

    /// Why its nodes cannot shut down gracefully, if that is certain. An error is left for the scenario to meet.
    async fn why_no_reboot(&self, images: &mut Images, announce: Announce<'_>) -> Option<String>;

    /// A cluster with a relay and the operator in it. What is learnt on the way goes into `environment`.
    async fn provide(
        &self,
        spec: &ClusterSpec<'_>,
        pool: &mut Pool,
        images: &mut Images,
        environment: &mut Environment,
        recorder: &Recorder,
    ) -> Result<Cluster, Error>;
}
