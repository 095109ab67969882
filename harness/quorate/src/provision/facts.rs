//! What is learnt about a cluster once, when it is made.

use std::collections::BTreeMap;

use super::{Cluster, Error, Nodes, config};
use crate::k8s;

pub(super) async fn timings(cluster: &Cluster) -> Result<BTreeMap<String, String>, Error> {
    let Some(node) = cluster.control_planes.first() else { return Ok(BTreeMap::new()) };
    let listed = node.script(config::LIST_TIMINGS).run().await?;
    let settings = listed.lines().filter_map(|line| line.split_once('='));
    Ok(settings.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

pub(super) async fn versions(cluster: &Cluster, nodes: &Nodes) -> Result<BTreeMap<String, String>, Error> {
    let kubernetes =
        cluster.client.apiserver_version().await.map_err(k8s::during("ask for the server's version"))?;
    let versions =
        [("quorate", env!("CARGO_PKG_VERSION").to_owned()), ("kubernetes", kubernetes.git_version)];
    Ok(versions
        .into_iter()
        .map(|(name, version)| (name.to_owned(), version))
        .chain(nodes.versions.clone())
        .collect())
}
