//! What takes each fault back. An undo may run twice, before its fault was injected, or after its target has gone.

use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::command::Command;
use super::{Error, drain, fill, kubelet_hang, member_stall, node_replace, node_stop, object, partition};
use crate::api::{self, Locator};
use crate::cluster::{Cluster, Node};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Undo {
    Uncordon(Node),
    Rejoin(Node),
    Reconnect {
        node: Node,
        table: String,
    },
    Resume {
        node: Node,
        container: String,
    },
    Thaw(Node),
    Unblock(Node),
    PowerOn(Node),
    /// Removes the filler from this volume, if the node has it mounted.
    Free {
        node: Node,
        volume: String,
    },
    /// Merges this patch into an object, or with none deletes it.
    Restore(Locator, Option<Value>),
    Run(Command),
    /// All of these side by side. One that fails does not stop the others.
    Each(Vec<Undo>),
    /// Not at a heal, but once the scenario is over.
    Afterwards(Box<Undo>),
}

impl Undo {
    /// For a fault that a heal ends on the record alone.
    pub const NOTHING: Self = Self::Each(Vec::new());

    pub fn on_each(nodes: &[Node], undo: impl Fn(Node) -> Self) -> Self {
        Self::Each(nodes.iter().cloned().map(undo).collect())
    }

    /// Its command, if that runs on this machine and not in a node.
    pub fn local(&self) -> Option<&Command> {
        match self {
            Self::Run(command) if command.is_local() => Some(command),
            Self::Each(all) => all.iter().find_map(Self::local),
            _ => None,
        }
    }

    /// How long it may take.
    pub fn allowance(&self) -> Duration {
        match self {
            Self::Rejoin(_) => Duration::from_secs(180),
            Self::Unblock(_) | Self::PowerOn(_) => Duration::from_secs(60),
            Self::Run(command) => command.timeout + Duration::from_secs(1),
            Self::Each(all) => all.iter().map(Self::allowance).max().unwrap_or_default(),
            Self::Afterwards(undo) => undo.allowance(),
            _ => Duration::from_secs(15),
        }
    }

    pub fn carry_out<'a>(&'a self, cluster: &'a Cluster) -> BoxFuture<'a, Result<(), Error>> {
        async move {
            match self {
                Self::Uncordon(node) => {
                    api::unless_gone(
                        drain::set_cordon(cluster, node, false).await,
                        format!("uncordon {}", node.0),
                    )?;
                }
                Self::Rejoin(node) => node_replace::rejoin(cluster, node).await?,
                Self::Reconnect { node, table } => partition::reconnect(node, table).await?,
                Self::Resume { node, container } => member_stall::resume(node, container).await?,
                Self::Thaw(node) => kubelet_hang::thaw(node).await?,
                Self::Unblock(node) => kubelet_hang::unblock(node).await?,
                Self::PowerOn(node) => drop(node_stop::power_on(node).await?),
                Self::Restore(locator, patch) => object::restore(cluster, locator, patch.as_ref()).await?,
                Self::Free { node, volume } => fill::free(node, volume).await?,
                Self::Run(command) => command.undo().await?,
                Self::Each(all) => {
                    join_all(all.iter().map(|undo| undo.carry_out(cluster)))
                        .await
                        .into_iter()
                        .collect::<Result<(), _>>()?;
                }
                Self::Afterwards(undo) => undo.carry_out(cluster).await?,
            }
            Ok(())
        }
        .boxed()
    }
}
