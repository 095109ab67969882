//! The lines of `events.jsonl`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    BudgetView, Change, ClaimView, Disk, Disruption, Drain, Environment, Eviction, Expansion, Fault,
    FinalCopy, KubeEvent, LeaseView, Measurement, Nanos, NodeView, Objects, OperatorExit, PodRef, PodView,
    Request, Sample, Watched, Write,
};

/// An event and its time. Lines are in time order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamped {
    /// When it was recorded.
    pub at_ns: Nanos,
    /// What happened.
    pub event: Event,
}

/// Something that the harness did or saw.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// A stage of set-up or wind-down began.
    Stage(String),
    /// The images and versions in use.
    Environment(Environment),
    /// The sentinel key was written. Every member of this cluster has it from here on.
    SentinelPlanted,
    /// The store is asked to have this many members from here on.
    Resized(u32),
    /// The store is about to be deleted, and its clients rest.
    StoreDeleted,
    /// The store has been made again, or the wait for that is over. Its next life begins here.
    StoreReturned {
        /// The fault that took the backup from which it was restored.
        backup: Option<u32>,
    },
    /// The store has dropped its history before this revision.
    Compacted(i64),
    /// A client has closed a watch.
    Watched(Watched),
    /// Writers and readers began. Outages are measured from here.
    WorkloadStarted,
    /// No operation is started after this.
    WorkloadStopped,
    /// A step of the scenario began.
    StepStarted {
        /// Its position, such as `3.1`.
        step: String,
        /// What it does.
        text: String,
    },
    /// A step ended.
    StepEnded {
        /// Its position.
        step: String,
    },
    /// A fault is about to be injected.
    FaultStarted(Fault),
    /// A fault's effect was measured.
    FaultMeasured(Measurement),
    /// The fault of this number was seen to take hold.
    FaultConfirmed(u32),
    /// The fault of this number is over.
    FaultHealed(u32),
    /// The scenario expects an outage from here.
    OutageStarted {
        /// The step that declares it.
        step: String,
        /// Why it is expected.
        reason: String,
    },
    /// The steps of a declared outage ended.
    OutageEnded {
        /// The step that declared it.
        step: String,
    },
    /// The Eviction API answered.
    Eviction(Eviction),
    /// A drain came to an end, good or bad.
    DrainEnded(Drain),
    /// Every fault is healed, and the store is left to itself. The recovery deadline runs from here.
    Recovering,
    /// A member was asked for its own view.
    Sample(Sample),
    /// The relay echoed a byte, so the path to the members worked.
    Heartbeat,
    /// The API server took so many milliseconds, which is too long, over a trivial request that has just ended.
    #[serde(rename = "sluggish")]
    ApiServerSlow(u64),
    /// A timer in a node has just spent much of a stretch of time waiting for a processor, or for the disk.
    Starved {
        /// The node.
        node: String,
        /// The length of the stretch.
        over_ms: u64,
        /// How much of it was spent waiting.
        waited_ms: u64,
    },
    /// A watch on the API server began to work, or ceased to.
    Watch {
        /// The plural of what it watches, such as `pods`.
        of: String,
        /// Why it is blind, if it is.
        broken: Option<String>,
    },
    /// A pod appeared or changed.
    Pod(PodView),
    /// A pod's object is gone.
    PodGone(PodRef),
    /// A node appeared or changed.
    Node(NodeView),
    /// The node of this name is gone.
    NodeGone(String),
    /// A kubelet renewed its lease.
    Lease(LeaseView),
    /// The node controller said in its log that it has changed its ways.
    Disruption {
        /// The zone that it spoke of, or `None` for all of them.
        zone: Option<String>,
        /// The new mode.
        mode: Disruption,
    },
    /// A client tried the store through its Service, on a new connection.
    Service {
        /// Why it was not served.
        error: Option<String>,
    },
    /// A disruption budget appeared or changed.
    Budget(BudgetView),
    /// The budget of this name is gone.
    BudgetGone(String),
    /// The hosts in the list from which members learn of their peers, for a store that keeps no list of its own.
    NodesList(Vec<String>),
    /// A StatefulSet appeared, or was given another size.
    Replicas {
        /// Its name.
        of: String,
        /// The size that it asks for.
        count: u32,
    },
    /// A claim appeared or changed.
    Claim(ClaimView),
    /// The claim of this name is gone.
    ClaimGone(String),
    /// The members' file systems were measured: before the steps, and after the recovery.
    Disks(Vec<Disk>),
    /// An expansion came to an end, good or bad.
    ExpansionEnded(Expansion),
    /// The wait for the operator to carry out a change came to an end, good or bad.
    RequestEnded(Request),
    /// A pod of the operator's installation is being watched, by the watch of this name.
    OperatorPod {
        /// The pod's name.
        name: String,
        /// As in [`Event::Watch`].
        watch: String,
    },
    /// A container of such a pod ended.
    OperatorExit(OperatorExit),
    /// The API proxy saw the operator make a write in the store's namespace.
    OperatorWrite(Write),
    /// The API proxy sent the operator an event of this resource, such as `pods`.
    OperatorSaw(String),
    /// The objects in the store's namespace were read, after the recovery.
    Objects(Objects),
    /// Kubernetes reported an event.
    Kube(KubeEvent),
    /// The status of the store's resource changed.
    Status(Value),
    /// A voter's own copy was read, or could not be.
    Copy(FinalCopy),
    /// A line of the audit log, which is read once the run is over.
    Change(Change),
    /// Every [`Event::Change`] has been recorded.
    Audited {
        /// Whether an operator was installed.
        operator: bool,
    },
    /// Something for the report that decides no verdict.
    Note(String),
    /// The harness could not do what the scenario asked. No check passes after this.
    #[serde(rename = "trouble")]
    HarnessError(String),
    /// The last line of a run that was not killed.
    Ended {
        /// How it ended.
        how: Ending,
        /// The number of lines in the history, by which a damaged one is noticed.
        operations: u64,
    },
}

/// How a run ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// It reached its end, with or without trouble.
    Finished,
    /// A signal, named here, stopped it.
    Interrupted(String),
}
