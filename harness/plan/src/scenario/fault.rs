//! What each fault is told, with every default filled in.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{NodeTarget, Role};
use crate::ObjectRef;

/// A drain, with kubectl's options.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Drain {
    /// Which nodes.
    pub node: NodeTarget,
    /// How long it may take.
    pub timeout: Duration,
    /// Whether a disruption budget may hold it back until the timeout.
    pub may_block: bool,
    /// Whether to evict pods that have no controller.
    pub force: bool,
    /// Whether to pass over the pods of DaemonSets.
    pub ignore_daemonsets: bool,
    /// Whether to evict pods that have emptyDir volumes.
    pub delete_emptydir_data: bool,
    /// Overrides each pod's own grace period.
    pub grace_period: Option<Duration>,
}

impl Drain {
    /// With the default options.
    pub(super) fn new(node: NodeTarget, timeout: Duration) -> Self {
        Self {
            node,
            timeout,
            may_block: false,
            force: false,
            ignore_daemonsets: true,
            delete_emptydir_data: true,
            grace_period: None,
        }
    }
}

/// A fault that takes members by force.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Strike {
    /// Which members.
    pub member: Role,
    /// How long it may take.
    pub timeout: Duration,
}

/// A replacement of nodes, as an autoscaler makes it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeReplace {
    /// Which nodes, and how each is drained.
    pub drain: Drain,
    /// How many replacements may overlap: at least one.
    pub at_once: u32,
}

/// A change of the declared size.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scale {
    /// The new size.
    pub members: u32,
    /// The number of voters at which the step ends, or `None` to wait until the new size is healthy.
    pub until_voters: Option<u32>,
    /// How long to wait.
    pub timeout: Duration,
}

/// The loss of members' data.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wipe {
    /// Which members.
    pub member: Role,
    /// Whether their pods are deleted as well.
    pub delete_pod: bool,
    /// How long it may take.
    pub timeout: Duration,
}

/// A break in the network.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partition {
    /// Where it runs.
    pub cut: Cut,
    /// How long it may take to show.
    pub timeout: Duration,
}

/// Where a partition runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cut {
    /// Between these members and their peers.
    Members(Role, Direction),
    /// Between the members on these nodes and their peers.
    Hosted(NodeTarget, Direction),
    /// Between these nodes and the API server.
    ApiServer(NodeTarget),
}

/// Which connections a partition breaks, by who opened them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// All of them.
    #[default]
    Both,
    /// Those that peers open to the members.
    Inbound,
    /// Those that the members open to peers.
    Outbound,
}

/// A hang of kubelets. Their containers keep running.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct KubeletHang {
    /// Whose kubelets.
    pub node: NodeTarget,
    /// How they hang.
    pub mode: Hang,
    /// How long it may take to show in their leases.
    pub timeout: Duration,
}

/// How a kubelet hangs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Hang {
    /// It is frozen through its cgroup while it runs.
    #[default]
    Frozen,
    /// It is restarted, and its start never ends.
    AtStart,
}

/// A change that hangs each worker's kubelet at its restart, rolled out in batches.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct KubeletRollout {
    /// The share of the workers in a batch, from 1 to 100. Their number is rounded up.
    pub percent: u32,
    /// Whether the rollout asks each batch's kubelets for their health before it goes on.
    pub gate: bool,
    /// How long Kubernetes may take to answer each batch.
    pub timeout: Duration,
}

/// A stop of whole nodes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeStop {
    /// Which nodes.
    pub node: NodeTarget,
    /// How they stop.
    pub mode: Stop,
    /// How long each stage of it may take.
    pub timeout: Duration,
}

/// How a node stops.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// Without warning, until a heal.
    #[default]
    PowerCut,
    /// Through the kubelet's graceful shutdown, and it starts again at once.
    Reboot,
    /// Without warning. Its Node is deleted, and no heal brings it back.
    ForGood,
}

/// An object to create or change.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Apply {
    /// The object.
    pub object: Value,
    /// Whether a heal leaves it.
    pub keep: bool,
}

/// A change to some fields of an object.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Patch {
    /// The object, or `None` for the store's resource.
    pub object: Option<ObjectRef>,
    /// A JSON merge patch.
    pub merge: Value,
    /// Whether a heal leaves it.
    pub keep: bool,
}

/// A command of the user's.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The program and its arguments. Never empty.
    pub command: Vec<String>,
    /// The same for the heal, or empty.
    pub undo: Vec<String>,
    /// The nodes to run both in, or `None` for the machine that quorate runs on.
    pub node: Option<NodeTarget>,
    /// How long each may take.
    pub timeout: Duration,
}

/// A change to the size of every member's volume.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expand {
    /// The new size in bytes.
    pub size: u64,
    /// Whether the members keep running.
    pub mode: Mode,
    /// Whether it must be refused.
    pub refused: bool,
    /// How long it may take.
    pub timeout: Duration,
}

/// How members are treated while their volumes grow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// They keep running.
    #[default]
    Online,
    /// They are all stopped.
    Offline,
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Online { "online" } else { "offline" })
    }
}

/// A lack of room.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fill {
    /// What is filled.
    pub space: Space,
    /// Whose. A quota is always that of all.
    pub member: Role,
    /// Whether a heal leaves it full.
    pub keep: bool,
    /// How long it may take until writes fail.
    pub timeout: Duration,
}

/// What can be filled.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Space {
    /// The members' volumes, with a file.
    #[default]
    Disk,
    /// The store's own limit, with old versions of one key.
    Quota,
}
