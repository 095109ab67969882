//! Faults. Each is a file with one function, which resolves its target, writes down its undo, injects,
//! and confirms that it took hold.

mod drain;
mod eviction;
mod journal;
mod pod_kill;
mod snapshot;
mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use quorate_evidence::{Event, Fault, PodRef};

pub use self::drain::drain;
pub use self::journal::Journal;
pub use self::pod_kill::pod_kill;
pub use self::snapshot::snapshot;
use crate::cluster::Cluster;
use crate::recorder::Recorder;
use crate::{api, lock, tool};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not find {0}: {1}")]
    NoTarget(String, String),
    #[error("the fault did not take hold: {0}")]
    Unconfirmed(String),
    #[error("could not undo every fault: {0}")]
    Undo(String),
    #[error("{}: {cause}", .0.display(), cause = .1)]
    Io(PathBuf, io::Error),
    #[error("cannot tell which pods to evict: {0}")]
    Preflight(#[from] quorate_preflight::Error),
    #[error(transparent)]
    Api(#[from] api::Error),
    #[error(transparent)]
    Tool(#[from] tool::Error),
}

/// What faults act on and report to.
pub struct Nemesis<'a> {
    pub cluster: &'a Cluster,
    pub recorder: &'a Recorder,
    pub namespace: &'a str,
    /// The container of a member pod that is the store.
    pub container: &'a str,
    pub members: u32,
    pub seed: u64,
    faults: AtomicU32,
    /// How often each step has chosen a target.
    draws: Mutex<BTreeMap<String, u32>>,
    /// The pods that a fault has chosen, by UID. Parallel steps must not pick the same follower.
    chosen: Mutex<BTreeSet<String>>,
}

impl<'a> Nemesis<'a> {
    pub fn new(
        cluster: &'a Cluster,
        recorder: &'a Recorder,
        namespace: &'a str,
        container: &'a str,
        members: u32,
        seed: u64,
    ) -> Self {
        let (faults, draws, chosen) = Default::default();
        Self { cluster, recorder, namespace, container, members, seed, faults, draws, chosen }
    }

    /// Records that a fault begins, and gives its number.
    fn begin(&self, step: &str, kind: &str, target: String, victims: Vec<PodRef>) -> u32 {
        let id = self.faults.fetch_add(1, Ordering::Relaxed) + 1;
        self.recorder.event(Event::FaultStarted(Fault {
            id,
            step: step.to_owned(),
            kind: kind.to_owned(),
            target,
            victims,
        }));
        id
    }

    /// Undoes every fault that is held.
    pub async fn heal(&self) -> Result<(), Error> {
        lock(&self.chosen).clear();
        Journal::of(self.cluster).undo_each(|id| self.recorder.event(Event::FaultHealed(id))).await
    }
}
