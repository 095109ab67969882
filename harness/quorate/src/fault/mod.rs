//! Faults. Each is a file with one function, which resolves its target, writes down its undo, injects,
//! and confirms that it took hold.

mod aim;
mod ballast;
mod command;
mod data_wipe;
mod drain;
mod eviction;
mod expand;
mod expand_direct;
mod fill;
mod journal;
mod kubelet_hang;
mod kubelet_rollout;
mod member_stall;
mod node_replace;
mod node_stop;
mod object;
mod operator_kill;
mod partition;
mod pod_kill;
mod resource;
mod snapshot;
mod target;
mod undo;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use quorate_evidence::{Event, Fault, PodRef, PodView, Request};
use quorate_judge::State;
use quorate_plan::Subject;

use self::aim::Aim;
pub use self::command::run;
pub use self::data_wipe::data_wipe;
pub use self::drain::drain;
pub use self::expand::expand;
pub use self::fill::{fill, reclaim};
pub use self::journal::{Journal, undo_local};
pub use self::kubelet_hang::kubelet_hang;
pub use self::kubelet_rollout::kubelet_rollout;
pub use self::member_stall::member_stall;
pub use self::node_replace::node_replace;
pub use self::node_stop::node_stop;
pub use self::object::{apply, patch};
pub use self::operator_kill::operator_kill;
pub use self::partition::partition;
pub use self::pod_kill::pod_kill;
pub use self::resource::{rollout, scale};
pub use self::snapshot::snapshot;
pub use self::target::running;
use self::undo::Undo;
use crate::cluster::{Cluster, Node};
use crate::observe::Roster;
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
    Plan(#[from] Box<quorate_plan::Error>),
    #[error(transparent)]
    Api(#[from] api::Error),
    #[error(transparent)]
    Tool(#[from] tool::Error),
}

/// What faults act on and report to.
pub struct Nemesis<'a> {
    pub cluster: &'a Cluster,
    pub recorder: &'a Recorder,
    roster: &'a Roster,
    pub namespace: &'a str,
    pub subject: &'a Subject,
    pub seed: u64,
    /// The step of each fault so far. A fault's number counts from 1.
    steps: Mutex<Vec<String>>,
    /// How often each step has chosen a target.
    draws: Mutex<BTreeMap<String, u32>>,
    /// The pods that a fault has chosen, by UID. Parallel steps must not pick the same follower.
    chosen: Mutex<BTreeSet<String>>,
    /// The faults that have filled the quota. Their undo needs the clients, so it is not in the journal.
    filled: Mutex<Vec<u32>>,
    /// The last fault that changed the store's resource or image, and did not wait for the operator to follow.
    pub revised_by: Mutex<Option<u32>>,
}

impl<'a> Nemesis<'a> {
    pub fn new(
        cluster: &'a Cluster,
        recorder: &'a Recorder,
        roster: &'a Roster,
        namespace: &'a str,
        subject: &'a Subject,
        seed: u64,
    ) -> Self {
        let (steps, draws, chosen, filled, revised_by) = Default::default();
        Self { cluster, recorder, roster, namespace, subject, seed, steps, draws, chosen, filled, revised_by }
    }

    /// Records that a fault begins which takes nothing by force, and gives its number.
    pub fn begin(&self, step: &str, kind: &str, target: String) -> u32 {
        self.record(describe(step, kind, target, &[]))
    }

    /// Records that a fault begins which takes these members by force.
    fn strike(&self, step: &str, kind: &str, victims: &[PodView]) -> u32 {
        self.record(describe(step, kind, names(victims), victims))
    }

    /// Records that a fault begins which takes these nodes from Kubernetes for a time, and perhaps members.
    fn disturb(&self, step: &str, kind: &str, aim: &Aim, victims: &[PodView]) -> u32 {
        let fault = describe(step, kind, node_names(&aim.nodes), victims);
        self.record(Fault { nodes: aim.names(), asked: Some(aim.asked), ..fault })
    }

    fn record(&self, fault: Fault) -> u32 {
        let mut steps = lock(&self.steps);
        steps.push(fault.step.clone());
        let id = steps.len() as u32;
        self.recorder.event(Event::FaultStarted(Fault { id, ..fault }));
        id
    }

    /// Records how far the operator got with a change that the API server has stored. `reconciles` judges that.
    pub fn end_request(&self, fault: u32, what: &str, within: Duration, pending: usize) {
        self.recorder.event(Event::RequestEnded(Request {
            fault,
            what: what.to_owned(),
            timeout_ms: within.as_millis().try_into().unwrap_or(u64::MAX),
            pending: pending as u32,
        }));
    }

    /// Waits until `seen` holds, or says what was not seen.
    async fn see(
        &self,
        within: Duration,
        unseen: String,
        seen: impl Fn(&State) -> bool,
    ) -> Result<(), Error> {
        self.recorder
            .wait_for(within, |state| seen(state).then_some(()))
            .await
            .ok_or(Error::Unconfirmed(unseen))
    }

    /// Records that the fault has taken hold, once that is `seen`.
    async fn confirm(
        &self,
        id: u32,
        within: Duration,
        unseen: String,
        seen: impl Fn(&State) -> bool,
    ) -> Result<(), Error> {
        self.see(within, unseen, seen).await?;
        self.recorder.event(Event::FaultConfirmed(id));
        Ok(())
    }

    /// The same, for a fault that shows in the leases of these nodes.
    async fn confirm_silence(&self, id: u32, within: Duration, nodes: &[Node]) -> Result<(), Error> {
        let (since, unseen) =
            (self.recorder.now(), format!("the lease of {} was not seen to lapse", node_names(nodes)));
        let silent = |state: &State| nodes.iter().all(|node| state.nodes().has_fallen_silent(&node.0, since));
        self.confirm(id, within, unseen, silent).await
    }

    /// Writes down how a fault is undone. This comes before its injection.
    fn plan_undo(&self, id: u32, undo: &Undo) -> Result<(), Error> {
        Journal::of(self.cluster).write(id, undo)
    }

    /// Undoes the held faults of the steps that `which` picks by their positions.
    pub async fn heal(&self, which: impl Fn(&str) -> bool) -> Result<(), Error> {
        lock(&self.chosen).clear();
        let picked =
            |id: u32| lock(&self.steps).get((id as usize).wrapping_sub(1)).is_some_and(|step| which(step));
        let healed =
            Journal::of(self.cluster).heal(picked, |id| self.recorder.event(Event::FaultHealed(id))).await;
        if lock(&self.filled).iter().any(|id| picked(*id)) {
            reclaim(self, Duration::from_secs(120)).await?;
        }
        healed
    }
}

/// A fault that has no number yet.
fn describe(step: &str, kind: &str, target: String, victims: &[PodView]) -> Fault {
    let victims = victims.iter().map(|pod| PodRef { name: pod.name.clone(), uid: pod.uid.clone() }).collect();
    Fault { step: step.to_owned(), kind: kind.to_owned(), target, victims, ..Fault::default() }
}

fn names(pods: &[PodView]) -> String {
    pods.iter().map(|pod| pod.name.as_str()).collect::<Vec<_>>().join(", ")
}

fn node_names(nodes: &[Node]) -> String {
    nodes.iter().map(|node| node.0.as_str()).collect::<Vec<_>>().join(", ")
}
