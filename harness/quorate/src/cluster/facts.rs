//! What is learnt about a cluster once, when it is made.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Cluster, Error, config};
use crate::api;
use crate::tool::{Tool, docker};

/// What must be remembered to use a cluster from another process.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    pub relay_token: String,
    /// The namespaces that the operator's installation uses.
    pub operator_namespaces: Vec<String>,
    pub versions: BTreeMap<String, String>,
    pub timings: BTreeMap<String, String>,
}

impl Facts {
    /// The longest time between two looks of a kubelet at a pod: its `syncFrequency`, and up to half as much jitter.
    pub fn longest_sync(&self) -> Duration {
        let set = self.timings.get("syncFrequency").and_then(|text| humantime::parse_duration(text).ok());
        set.unwrap_or(Duration::from_secs(60)) * 3 / 2
    }
}

pub(super) async fn timings(cluster: &Cluster) -> Result<BTreeMap<String, String>, Error> {
    let Some(node) = cluster.control_planes.first() else { return Ok(BTreeMap::new()) };
    let listed = node.script(config::LIST_TIMINGS).run().await?;
    let settings = listed.lines().filter_map(|line| line.split_once('='));
    Ok(settings.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

pub(super) async fn versions(cluster: &Cluster) -> Result<BTreeMap<String, String>, Error> {
    let kubernetes =
        cluster.client.apiserver_version().await.map_err(api::during("ask for the server's version"))?;
    let kind = Tool::new("kind").arg("version").run().await?;
    let engine = docker(["info", "--format", "{{.ServerVersion}}, cgroup v{{.CgroupVersion}}"]).run().await?;
    let versions = [
        ("quorate", env!("CARGO_PKG_VERSION").to_owned()),
        ("kubernetes", kubernetes.git_version),
        ("kind", kind.split(' ').nth(1).unwrap_or(&kind).to_owned()),
        ("docker", engine),
    ];
    Ok(versions.into_iter().map(|(name, version)| (name.to_owned(), version)).collect())
}
