//! What takes a fault back, as data that another process can carry out. An undo may run twice, before its fault was
//! injected, or after its target has gone.

mod command;
mod journal;
mod rejoin;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use kube::api::{DeleteParams, Patch, PatchParams};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::command::Command;
pub use self::journal::{Journal, undo_local};
use crate::cluster::{Cluster, Node};
use crate::k8s::{self, Locator};
use crate::store::{self, StoreClient};
use crate::util::{span, tool};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not undo every fault: {}", Vec::from_iter(.0.iter().map(Self::to_string)).join("; "))]
    Several(Vec<Self>),
    #[error("fault {0} was not undone within {within}", within = span(*.1))]
    Late(u32, Duration),
    /// Names the command by its folder, since `clean` does not know the secrets among its arguments.
    #[error("a command in {}: {cause}", .0.display(), cause = .1)]
    Local(PathBuf, #[source] tool::Error),
    #[error("{}: {cause}", .0.display(), cause = .1)]
    Io(PathBuf, #[source] io::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Api(#[from] k8s::Error),
    #[error(transparent)]
    Tool(#[from] tool::Error),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Undo {
    /// Runs a script with arguments in a node, unless the node has stopped, which takes the fault back too.
    Script(Node, String, Vec<String>),
    Run(Command),
    PowerOn(Node),
    Rejoin(Node),
    /// Merges this patch into an object, or with none deletes it.
    Restore(Locator, Option<Value>),
    /// Frees the store's quota. Once the clients are gone there is nothing to do: the data goes with its namespace.
    Reclaim,
    /// All of these side by side. One that fails does not stop the others.
    Each(Vec<Undo>),
    /// The same, one after another.
    InTurn(Vec<Undo>),
    /// Not at a heal, but once the scenario is over.
    Afterwards(Box<Undo>),
}

impl Undo {
    /// For a fault that a heal ends on the record alone.
    pub const NOTHING: Self = Self::Each(Vec::new());

    pub fn script(node: &Node, script: &str, args: &[&str]) -> Self {
        Self::Script(node.clone(), script.to_owned(), args.iter().map(ToString::to_string).collect())
    }

    pub fn each<T>(targets: impl IntoIterator<Item = T>, undo: impl Fn(T) -> Self) -> Self {
        Self::Each(targets.into_iter().map(undo).collect())
    }

    pub fn afterwards(self) -> Self {
        Self::Afterwards(Box::new(self))
    }

    /// Its command, if that runs on this machine and not in a node.
    fn local(&self) -> Option<&Command> {
        match self {
            Self::Run(command) if command.node.is_none() => Some(command),
            Self::Each(all) | Self::InTurn(all) => all.iter().find_map(Self::local),
            _ => None,
        }
    }

    /// How long it may take.
    fn allowance(&self) -> Duration {
        match self {
            Self::Rejoin(_) | Self::Reclaim => Duration::from_secs(180),
            Self::Script(..) | Self::PowerOn(_) => Duration::from_secs(60),
            Self::Restore(..) => Duration::from_secs(15),
            Self::Run(command) => command.timeout + Duration::from_secs(1),
            Self::Each(all) => all.iter().map(Self::allowance).max().unwrap_or_default(),
            Self::InTurn(all) => all.iter().map(Self::allowance).sum(),
            Self::Afterwards(undo) => undo.allowance(),
        }
    }

    fn carry_out<'a>(
        &'a self,
        cluster: &'a Cluster,
        members: &'a Members,
    ) -> BoxFuture<'a, Result<(), Error>> {
        async move {
            match self {
                Self::Script(node, script, args) => {
                    node.unless_stopped(node.script(script).args(args)).await?
                }
                Self::Run(command) => command.undo().await?,
                Self::PowerOn(node) => drop(node.power_on().await?),
                Self::Rejoin(node) => rejoin::rejoin(cluster, node).await?,
                Self::Restore(locator, patch) => restore(cluster, locator, patch.as_ref()).await?,
                Self::Reclaim => store::reclaim(&members(), Duration::from_secs(120)).await?,
                Self::Each(all) => {
                    let results = join_all(all.iter().map(|undo| undo.carry_out(cluster, members))).await;
                    results.into_iter().collect::<Result<(), _>>()?;
                }
                Self::InTurn(all) => {
                    let mut result = Ok(());
                    for undo in all {
                        result = result.and(undo.carry_out(cluster, members).await);
                    }
                    result?;
                }
                Self::Afterwards(undo) => undo.carry_out(cluster, members).await?,
            }
            Ok(())
        }
        .boxed()
    }
}

/// Gives the name and the client of each member that can be spoken to now.
pub type Members = dyn Fn() -> Vec<(String, Arc<dyn StoreClient>)> + Send + Sync;

async fn restore(cluster: &Cluster, locator: &Locator, patch: Option<&Value>) -> Result<(), k8s::Error> {
    let (api, name) = (locator.api(&cluster.client).await?, &locator.name);
    let result = match patch {
        Some(patch) => api.patch(name, &PatchParams::default(), &Patch::Merge(patch)).await.map(drop),
        None => api.delete(name, &DeleteParams::default()).await.map(drop),
    };
    k8s::unless_gone(result, format!("restore {locator}"))
}
