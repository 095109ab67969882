//! Faults. Each is a file with one function, which resolves its target, writes down its undo, injects,
//! and confirms that it took hold.

mod data_wipe;
mod drain;
mod eviction;
mod journal;
mod node_replace;
mod partition;
mod pod_kill;
mod resource;
mod snapshot;
mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use quorate_evidence::{Event, Fault, PodRef, PodView};
use quorate_plan::Subject;

pub use self::data_wipe::data_wipe;
pub use self::drain::drain;
pub use self::journal::Journal;
pub use self::node_replace::node_replace;
pub use self::partition::partition;
pub use self::pod_kill::pod_kill;
pub use self::resource::{rollout, scale};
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
    #[error("{0}")]
    Unfinished(String),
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
    pub subject: &'a Subject,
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
        subject: &'a Subject,
        seed: u64,
    ) -> Self {
        let (faults, draws, chosen) = Default::default();
        Self { cluster, recorder, namespace, subject, seed, faults, draws, chosen }
    }

    /// Records that a fault begins, and gives its number.
    pub fn begin(&self, step: &str, kind: &str, target: String, victims: Vec<PodRef>) -> u32 {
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

    /// Records that a fault begins which takes these members by force.
    fn strike(&self, step: &str, kind: &str, victims: &[PodView]) -> u32 {
        let refs = victims.iter().map(|pod| PodRef { name: pod.name.clone(), uid: pod.uid.clone() });
        self.begin(step, kind, names(victims), refs.collect())
    }

    /// Undoes every fault that is held.
    pub async fn heal(&self) -> Result<(), Error> {
        lock(&self.chosen).clear();
        Journal::of(self.cluster).undo_each(|id| self.recorder.event(Event::FaultHealed(id))).await
    }
}

fn names(pods: &[PodView]) -> String {
    pods.iter().map(|pod| pod.name.as_str()).collect::<Vec<_>>().join(", ")
}
