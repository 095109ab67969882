//! Which cluster a scenario gets: the last one, a kept one, or a new one.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use quorate_plan::Timings;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::baseline::{self, Baseline};
use super::saved::{self, Saved};
use super::{Cluster, ClusterSpec, Error, Facts, create, existing, kind, relay, tunnel};
use crate::cluster::{Priority, RETIRED};
use crate::record::Recorder;
use crate::util::owned::{Home, JOURNAL, KEPT, OwnedResources, at, is_kept};
use crate::util::tool;
use crate::{install, undo};

const STATE_FILE: &str = "cluster.json";

impl ClusterSpec<'_> {
    /// Clusters of one family stand in for each other as images and charts are rebuilt.
    fn family(&self) -> String {
        let (is_stock, disks) = (self.timings == Timings::Stock, self.disk_tools.map(|it| &it.id));
        let nodes: Vec<&String> = self.nodes.images.iter().map(|image| &image.name).collect();
        crate::util::digest(
            json!([self.kind_file.config, nodes, is_stock, disks, self.api_proxy, self.profile]).to_string(),
        )
    }

    /// Equal keys mean the same kind file, timings, images and installation, by content.
    fn key(&self) -> String {
        /// Stands for a content that cannot be told, and so matches only within this process.
        static UNKNOWN: LazyLock<String> = LazyLock::new(crate::util::random_token);
        let images: Vec<_> =
            self.images.iter().map(|(role, image)| (role, image.reference(), &image.id)).collect();
        let contents: Vec<&String> = self.contents.iter().map(|it| it.as_ref().unwrap_or(&UNKNOWN)).collect();
        let parts = json!([self.family(), self.nodes.lean, self.agent.id, images, self.install, contents]);
        crate::util::digest(parts.to_string())
    }
}

/// Written once a cluster is complete. A cluster without it is never reused.
#[derive(Serialize, Deserialize)]
struct State {
    family: String,
    key: String,
    facts: Facts,
    baseline: Baseline,
}

impl State {
    /// A retired cluster has a key that matches nothing.
    fn read(dir: &Path) -> Option<Self> {
        let state: Self = serde_json::from_slice(&fs::read(dir.join(STATE_FILE)).ok()?).ok()?;
        Some(if dir.join(RETIRED).exists() { Self { key: String::new(), ..state } } else { state })
    }
}

/// Runs the undos of a user's commands on this machine, which may use the cluster's kubeconfig.
pub async fn undo_local(owned: &OwnedResources) -> Result<(), Error> {
    let has_undos = fs::read_dir(owned.dir.join(JOURNAL)).is_ok_and(|mut entries| entries.next().is_some());
    let _tunnel = if has_undos { tunnel::reopen(owned).await } else { None };
    Ok(undo::undo_local(&owned.dir).await?)
}

/// Runs the undos that are owed, and removes the resources. Their folder stays while an undo is owed.
pub async fn dispose(owned: &OwnedResources, give_up: bool) -> Result<(), Error> {
    let undone = match existing::is_attached(owned) {
        true => existing::undo(owned).await,
        false => undo_local(owned).await,
    };
    match undone {
        Err(error) if !give_up => {
            let _ = fs::remove_file(owned.dir.join(KEPT));
            owned.empty().await?;
            Err(Error::Owed(error.into()))
        }
        _ => Ok(owned.remove().await?),
    }
}

/// Holds one cluster at a time. Its folder is in here before its cluster exists, so an interrupted creation is
/// released like any other.
pub struct Pool {
    home: Home,
    keep: bool,
    current: Option<OwnedResources>,
    /// Each stays in here until it is gone, so that a removal which is interrupted is taken up again.
    to_delete: Vec<OwnedResources>,
    /// Why each undo failed that is left for `clean`.
    pub owed: Vec<Error>,
    /// The clusters left up so far, by name.
    pub kept: BTreeMap<String, std::path::PathBuf>,
}

impl Pool {
    pub fn new(home: Home, keep: bool) -> Self {
        Self { home, keep, current: None, to_delete: Vec::new(), owed: Vec::new(), kept: BTreeMap::new() }
    }

    /// A cluster that matches and is in its baseline state, and whether it has been used before.
    pub async fn acquire(
        &mut self,
        spec: &ClusterSpec<'_>,
        recorder: &Recorder,
    ) -> Result<(Cluster, bool), Error> {
        let key = spec.key();
        let matches = |dir: &Path| State::read(dir).is_some_and(|state| state.key == key);
        if !self.current.as_ref().is_some_and(|owned| matches(&owned.dir)) {
            self.release().await?;
            self.current = self.home.unheld(|dir| is_kept(dir) && matches(dir))?.0.pop();
        }
        let mut keep = self.keep;
        if let Some((owned, state)) =
            self.current.as_ref().and_then(|owned| Some((owned, State::read(&owned.dir)?)))
        {
            recorder.stage(format!("resetting the cluster {}", owned.name));
            spec.give_way(owned, Priority::Low).await;
            match reuse(owned, spec, state).await {
                Ok(cluster) => return Ok((cluster, true)),
                Err(cause) => recorder.stage(format!("replacing {}, since {cause}", owned.name)),
            }
            keep |= is_kept(&owned.dir);
        }
        self.to_delete.extend(self.current.take());
        if self.keep {
            // Or every rebuild of an image would leave one more cluster up.
            let superseded =
                |dir: &Path| State::read(dir).is_some_and(|it| it.family == spec.family() && it.key != key);
            self.to_delete.extend(self.home.unheld(|dir| is_kept(dir) && superseded(dir))?.0);
        }
        self.delete_pending().await?;

        let _creating = match spec.creations {
            Some(permits) => {
                if permits.available_permits() == 0 {
                    recorder.stage("waiting for another cluster to be created");
                }
                permits.acquire().await.ok()
            }
            None => None,
        };
        let (owned, saved) = self.reserve(spec).await?;
        let owned = &*self.current.insert(owned);
        if keep {
            fs::write(owned.dir.join(KEPT), "").map_err(at(&owned.dir))?;
        }
        let cluster = match create::create(&self.home, owned, spec, saved, recorder).await {
            // Nothing was made. Whatever has that name belongs to a run with a copy of the saved clusters.
            Err(Error::Network(refusal @ tool::Error::Failed { .. })) => {
                fs::remove_dir_all(&owned.dir).map_err(at(&owned.dir))?;
                self.current = None;
                return Err(Error::Network(refusal));
            }
            other => other?,
        };
        spec.give_way(owned, Priority::Low).await;
        let baseline = baseline::survey(&cluster).await?;
        let state = State { family: spec.family(), key, facts: cluster.facts.clone(), baseline };
        fs::write(owned.dir.join(STATE_FILE), json!(state).to_string()).map_err(at(&owned.dir))?;
        Ok((cluster, false))
    }

    /// The name of a saved cluster that no one is using, or else a new one.
    async fn reserve(&self, spec: &ClusterSpec<'_>) -> Result<(OwnedResources, Option<Saved>), Error> {
        if let Some(key) = saved::key(spec) {
            for saved in Saved::find(&self.home, &key).await? {
                if let Ok(owned) = self.home.reserve_as(&saved.name) {
                    return Ok((owned, Some(saved)));
                }
            }
        }
        Ok((self.home.reserve()?, None))
    }

    /// Gives up the cluster in hand, and starts to keep track of the next.
    pub async fn start_afresh(&mut self) -> Result<&OwnedResources, Error> {
        self.release().await?;
        Ok(self.current.insert(self.home.reserve()?))
    }

    /// The kubeconfig of the cluster in hand, if it got far enough to have one.
    pub fn kubeconfig(&self) -> Option<std::path::PathBuf> {
        self.current.as_ref().map(OwnedResources::kubeconfig).filter(|file| file.exists())
    }

    /// Deletes the cluster in hand, unless it is to be kept and there is something to reach.
    pub async fn release(&mut self) -> Result<(), Error> {
        let kubeconfig = self.kubeconfig();
        match (self.current.take(), kubeconfig) {
            (Some(owned), Some(kubeconfig)) if is_kept(&owned.dir) => {
                drop(self.kept.insert(owned.name, kubeconfig))
            }
            (owned, _) => self.to_delete.extend(owned),
        }
        self.delete_pending().await
    }

    async fn delete_pending(&mut self) -> Result<(), Error> {
        while let Some(owned) = self.to_delete.last() {
            self.kept.remove(&owned.name);
            let disposed = dispose(owned, false).await;
            self.to_delete.pop();
            match disposed {
                Err(owed @ Error::Owed(_)) => self.owed.push(owed),
                other => other?,
            }
        }
        Ok(())
    }
}

async fn reuse(owned: &OwnedResources, spec: &ClusterSpec<'_>, state: State) -> Result<Cluster, Error> {
    let restore = async {
        let cluster = kind::connect(owned, spec, state.facts).await?;
        install::recall_secrets(&cluster)?;
        baseline::restore(&cluster, &state.baseline).await?;
        relay::reach(&cluster).await?;
        Ok(cluster)
    };
    let hung = |_| Error::Drifted("it does not answer".to_owned());
    tokio::time::timeout(Duration::from_secs(120), restore).await.map_err(hung)?
}
