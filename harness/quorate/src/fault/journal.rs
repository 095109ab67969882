//! The undo of each held fault, on disk before the fault is injected, so that another process can finish it.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use k8s_openapi::api::core::v1::Node;
use kube::Api;
use kube::api::{Patch, PatchParams};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Error;
use super::node_replace::rejoin;
use super::partition::reconnect;
use crate::api;
use crate::cluster::{self, Cluster};

const UNDO_TIMEOUT: Duration = Duration::from_secs(15);
const REJOIN_TIMEOUT: Duration = Duration::from_secs(180);

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Undo {
    Uncordon(String),
    Rejoin(String),
    Reconnect { table: String, nodes: Vec<String> },
}

pub struct Journal<'a> {
    cluster: &'a Cluster,
    dir: PathBuf,
}

impl<'a> Journal<'a> {
    pub fn of(cluster: &'a Cluster) -> Self {
        Self { cluster, dir: cluster.dir.join("undo") }
    }

    pub(super) fn write(&self, fault: u32, undo: &Undo) -> Result<(), Error> {
        fs::create_dir_all(&self.dir)
            .and_then(|()| fs::write(self.dir.join(fault.to_string()), json!(undo).to_string()))
            .map_err(|error| Error::Io(self.dir.clone(), error))
    }

    pub async fn undo_all(&self) -> Result<(), Error> {
        self.undo_each(|_| {}).await
    }

    /// Undoes the latest fault first. One that fails stays in the journal, and does not stop the others.
    pub(super) async fn undo_each(&self, healed: impl Fn(u32)) -> Result<(), Error> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let mut faults: Vec<u32> =
            entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        faults.sort_unstable();
        let mut failures = Vec::new();
        for fault in faults.into_iter().rev() {
            match self.undo(fault).await {
                Ok(()) => healed(fault),
                Err(error) => failures.push(error.to_string()),
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(Error::Undo(failures.join("; "))) }
    }

    pub(super) async fn undo(&self, fault: u32) -> Result<(), Error> {
        let entry = self.dir.join(fault.to_string());
        let failed = |error: std::io::Error| Error::Io(entry.clone(), error);
        let undo =
            serde_json::from_slice(&fs::read(&entry).map_err(failed)?).map_err(|it| failed(it.into()))?;
        let within = if matches!(undo, Undo::Rejoin(_)) { REJOIN_TIMEOUT } else { UNDO_TIMEOUT };
        let late =
            |_| Error::Unfinished(format!("fault {fault} was not undone within {}", crate::span(within)));
        tokio::time::timeout(within, self.carry_out(undo)).await.map_err(late)??;
        fs::remove_file(&entry).map_err(failed)
    }

    async fn carry_out(&self, undo: Undo) -> Result<(), Error> {
        match undo {
            Undo::Uncordon(node) => match set_cordon(self.cluster, &node, false).await {
                Err(error) if !api::is_not_found(&error) => {
                    Err(api::during(format!("uncordon {node}"))(error))?
                }
                _ => {}
            },
            Undo::Rejoin(node) => rejoin(self.cluster, &cluster::Node(node)).await?,
            Undo::Reconnect { table, nodes } => {
                for node in nodes {
                    reconnect(&cluster::Node(node), &table).await?;
                }
            }
        }
        Ok(())
    }
}

pub(super) async fn set_cordon(cluster: &Cluster, node: &str, cordoned: bool) -> kube::Result<()> {
    let patch = Patch::Merge(json!({"spec": {"unschedulable": cordoned}}));
    Api::<Node>::all(cluster.client.clone()).patch(node, &PatchParams::default(), &patch).await.map(drop)
}
