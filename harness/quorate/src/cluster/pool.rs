//! Which cluster a scenario gets: the last one, a kept one, or a new one.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use quorate_plan::{Install, KindFile, Timings};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::baseline::{self, Baseline};
use super::{Cluster, Error, Facts, create, existing, relay};
use crate::image::Image;
use crate::lease::{Home, KEPT, Lease, at, is_kept};
use crate::recorder::Recorder;
use crate::{fault, operator};

const STATE_FILE: &str = "cluster.json";

/// The cluster that a scenario needs.
pub struct Wanted<'a> {
    pub kind_file: &'a KindFile,
    pub timings: Timings,
    pub profile: &'a str,
    pub node_image: &'a quorate_evidence::Image,
    pub agent: &'a Image,
    /// The volume driver's programs, if it is to be installed.
    pub disk_tools: Option<&'a Image>,
    /// By role.
    pub images: &'a BTreeMap<String, Image>,
    pub install: &'a [Install],
}

impl Wanted<'_> {
    /// Clusters of one family stand in for each other as images and charts are rebuilt.
    fn family(&self) -> String {
        crate::digest(
            json!([
                self.kind_file.config,
                self.timings == Timings::Stock,
                self.disk_tools.map(|it| &it.id),
                self.profile
            ])
            .to_string(),
        )
    }

    /// Equal keys mean the same kind file, timings, images and installation, by content.
    async fn key(&self) -> Result<String, Error> {
        let images: Vec<_> =
            self.images.iter().map(|(role, image)| (role, image.reference(), &image.id)).collect();
        let contents = futures::future::try_join_all(self.install.iter().map(operator::fingerprint)).await?;
        let parts = json!([self.family(), self.node_image.id, self.agent.id, images, self.install, contents]);
        Ok(crate::digest(parts.to_string()))
    }
}

/// Written once a cluster is complete. A lease without it is never reused.
#[derive(Serialize, Deserialize)]
struct State {
    family: String,
    key: String,
    facts: Facts,
    baseline: Baseline,
}

impl State {
    fn read(dir: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(dir.join(STATE_FILE)).ok()?).ok()
    }
}

/// Runs the undos that are owed, and removes all that a lease stands for. The lease itself stays while one is owed.
pub async fn dispose(lease: &Lease, give_up: bool) -> Result<(), Error> {
    let undone = match existing::is_attached(lease) {
        true => existing::undo(lease).await,
        false => fault::undo_local(&lease.dir).await.map_err(Error::from),
    };
    match undone {
        Err(error) if !give_up => {
            let _ = fs::remove_file(lease.dir.join(KEPT));
            lease.empty().await?;
            Err(Error::Owed(error.into()))
        }
        _ => Ok(lease.remove().await?),
    }
}

/// Makes sure that a cluster is never used again, since its installation is about to change.
pub fn retire(cluster: &Cluster) -> Result<(), Error> {
    let Some(state) = State::read(&cluster.dir) else { return Ok(()) };
    let retired = json!(State { key: String::new(), ..state }).to_string();
    Ok(fs::write(cluster.dir.join(STATE_FILE), retired).map_err(at(&cluster.dir))?)
}

/// Holds one cluster at a time. A lease is in here before its cluster exists, so an interrupted creation is
/// released like any other.
pub struct Pool {
    home: Home,
    keep: bool,
    current: Option<Lease>,
    /// Each stays in here until it is gone, so that a removal which is interrupted is taken up again.
    doomed: Vec<Lease>,
    /// Why each undo failed that is left for `clean`.
    pub owed: Vec<Error>,
    /// The clusters left up so far, by name.
    pub kept: BTreeMap<String, std::path::PathBuf>,
}

impl Pool {
    pub fn new(home: Home, keep: bool) -> Self {
        Self { home, keep, current: None, doomed: Vec::new(), owed: Vec::new(), kept: BTreeMap::new() }
    }

    /// A cluster that matches and is in its baseline state, and whether it has been used before.
    pub async fn acquire(
        &mut self,
        wanted: &Wanted<'_>,
        recorder: &Recorder,
    ) -> Result<(Cluster, bool), Error> {
        let key = wanted.key().await?;
        let matches = |dir: &Path| State::read(dir).is_some_and(|state| state.key == key);
        if !self.current.as_ref().is_some_and(|lease| matches(&lease.dir)) {
            self.release().await?;
            self.current = self.home.unheld(|dir| is_kept(dir) && matches(dir))?.0.pop();
        }
        let mut keep = self.keep;
        if let Some((lease, state)) =
            self.current.as_ref().and_then(|lease| Some((lease, State::read(&lease.dir)?)))
        {
            recorder.stage(format!("resetting the cluster {}", lease.name));
            match reuse(lease, wanted, state).await {
                Ok(cluster) => return Ok((cluster, true)),
                Err(cause) => recorder.stage(format!("replacing {}, since {cause}", lease.name)),
            }
            keep |= is_kept(&lease.dir);
        }
        self.doomed.extend(self.current.take());
        if self.keep {
            // Or every rebuild of an image would leave one more cluster up.
            let superseded =
                |dir: &Path| State::read(dir).is_some_and(|it| it.family == wanted.family() && it.key != key);
            self.doomed.extend(self.home.unheld(|dir| is_kept(dir) && superseded(dir))?.0);
        }
        self.dispose_of_doomed().await?;

        let lease = &*self.current.insert(self.home.lease()?);
        if keep {
            fs::write(lease.dir.join(KEPT), "").map_err(at(&lease.dir))?;
        }
        let cluster = create::create(lease, wanted, recorder).await?;
        let state = State {
            family: wanted.family(),
            key,
            facts: cluster.facts.clone(),
            baseline: baseline::survey(&cluster).await?,
        };
        fs::write(lease.dir.join(STATE_FILE), json!(state).to_string()).map_err(at(&lease.dir))?;
        Ok((cluster, false))
    }

    /// The cluster of a context, with a relay in it, for one scenario in `namespace`.
    pub async fn attach(&mut self, context: &str, agent: &Image, namespace: &str) -> Result<Cluster, Error> {
        self.release().await?;
        existing::attach(self.current.insert(self.home.lease()?), context, agent, namespace).await
    }

    /// The kubeconfig of the cluster in hand, if it got far enough to have one.
    pub fn kubeconfig(&self) -> Option<std::path::PathBuf> {
        self.current.as_ref().map(Lease::kubeconfig).filter(|file| file.exists())
    }

    /// Deletes the cluster in hand, unless it is to be kept and there is something to reach.
    pub async fn release(&mut self) -> Result<(), Error> {
        let kubeconfig = self.kubeconfig();
        match (self.current.take(), kubeconfig) {
            (Some(lease), Some(kubeconfig)) if is_kept(&lease.dir) => {
                drop(self.kept.insert(lease.name, kubeconfig))
            }
            (lease, _) => self.doomed.extend(lease),
        }
        self.dispose_of_doomed().await
    }

    async fn dispose_of_doomed(&mut self) -> Result<(), Error> {
        while let Some(lease) = self.doomed.last() {
            self.kept.remove(&lease.name);
            let disposed = dispose(lease, false).await;
            self.doomed.pop();
            match disposed {
                Err(owed @ Error::Owed(_)) => self.owed.push(owed),
                other => other?,
            }
        }
        Ok(())
    }
}

async fn reuse(lease: &Lease, wanted: &Wanted<'_>, state: State) -> Result<Cluster, Error> {
    let restore = async {
        let cluster = Cluster::connect(lease, wanted, state.facts).await?;
        baseline::restore(&cluster, &state.baseline).await?;
        relay::reach(&cluster).await?;
        Ok(cluster)
    };
    let hung = |_| Error::Drifted("it does not answer".to_owned());
    tokio::time::timeout(Duration::from_secs(120), restore).await.map_err(hung)?
}
