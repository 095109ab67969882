//! The keys of each action, as they are written. The comments on these types are what editors show.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Direction, Hang, Mode, NodeTarget, Role, Settled, Space, Stop};
use crate::ObjectRef;
use crate::scalars::{Capacity, Share, Span, Words};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Drain {
    /// The nodes to drain, one after another.
    pub node: NodeTarget,
    /// How long the drain may take. Default: 60s.
    pub timeout: Option<Span>,
    /// Whether a disruption budget may hold the drain back until the timeout. Default: false.
    pub may_block: Option<bool>,
    /// Evict pods that have no controller. Default: false.
    pub force: Option<bool>,
    /// Pass over the pods of DaemonSets. Default: true.
    pub ignore_daemonsets: Option<bool>,
    /// Evict pods that have emptyDir volumes. Default: true.
    pub delete_emptydir_data: Option<bool>,
    /// How long pods get to stop. Default: each pod's own period.
    pub grace_period: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Strike {
    /// The members to strike.
    pub member: Role,
    /// How long the fault may take to take hold. Default: 30s.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct NodeReplace {
    /// The nodes to replace.
    pub node: NodeTarget,
    /// How many replacements may overlap. Default: 1.
    #[schemars(range(min = 1))]
    pub at_once: Option<u32>,
    /// How long each node's drain may take. Default: 3m.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Scale {
    /// The new size.
    #[schemars(range(min = 1, max = 9))]
    pub members: u32,
    /// End the step as soon as there are this many voters. Default: wait until the new size is healthy.
    pub until_voters: Option<u32>,
    /// How long to wait. Default: 3m.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Timed {
    /// How long it may take. Default: 5m.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Heal {
    /// Every fault that is held.
    All,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Wipe {
    /// The members that lose their data.
    pub member: Role,
    /// Delete their pods as well. Default: false.
    pub delete_pod: Option<bool>,
    /// How long the fault may take to take hold. Default: 30s.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Partition {
    /// The members to cut off. Give this or `node`.
    pub member: Option<Role>,
    /// The nodes to cut off, or whose members to.
    pub node: Option<NodeTarget>,
    /// What they lose. Default: peers.
    pub from: Option<Far>,
    /// From peers: which connections break. Default: both.
    pub direction: Option<Direction>,
    /// How long the fault may take to take hold. Default: 60s.
    pub timeout: Option<Span>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Far {
    /// The other members.
    Peers,
    /// The API server.
    ApiServer,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct KubeletHang {
    /// The nodes whose kubelets hang.
    pub node: NodeTarget,
    /// How. Default: frozen.
    pub mode: Option<Hang>,
    /// How long the hang may take to show in their leases. Default: 60s.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct KubeletRollout {
    /// The share of the workers in each batch, rounded up.
    pub batch: Share,
    /// Ask each batch's kubelets for their health, and halt if one does not answer. Default: false.
    pub gate: Option<bool>,
    /// How long Kubernetes may take to answer each batch. Default: 10m.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct NodeStop {
    /// The nodes to stop.
    pub node: NodeTarget,
    /// How. Default: power-cut.
    pub mode: Option<Stop>,
    /// How long each stage may take. Default: 2m.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Apply {
    /// A Kubernetes object. The values `$store`, `$namespace` and `$members` are filled in.
    pub object: Value,
    /// Leave it when faults are healed. Default: false.
    pub keep: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Patch {
    /// The object to change. Default: the store's resource.
    pub object: Option<ObjectRef>,
    /// A JSON merge patch. The values `$store`, `$namespace` and `$members` are filled in.
    pub merge: Value,
    /// Leave it when faults are healed. Default: false.
    pub keep: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Run {
    /// A program and its arguments. No shell reads them.
    #[schemars(length(min = 1))]
    pub command: Vec<String>,
    /// The same, to run at the heal.
    #[schemars(length(min = 1))]
    pub undo: Option<Vec<String>>,
    /// The nodes to run them in. Default: this machine, in the scenario's folder.
    pub node: Option<NodeTarget>,
    /// How long each may take. Default: 60s.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct When {
    /// A state of the store or the cluster. Give this alone, or a condition of an object.
    pub state: Option<Settled>,
    /// The object to watch. Default: the store's resource.
    pub object: Option<ObjectRef>,
    /// A JSON pointer into it.
    pub field: Option<String>,
    /// The value that `field` must have.
    pub equals: Option<Value>,
    /// The type of a condition that must be true.
    pub condition: Option<Words>,
    /// The reason that `condition` must have.
    pub reason: Option<Words>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Expand {
    /// The new size of each member's volume.
    pub size: Capacity,
    /// Whether the members keep running. Default: online.
    pub mode: Option<Mode>,
    /// Expect a refusal. Default: false.
    pub refused: Option<bool>,
    /// How long it may take. Default: 3m.
    pub timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Fill {
    /// What to fill. Default: disk.
    pub space: Option<Space>,
    /// Whose disks. Default: all.
    pub member: Option<Role>,
    /// Leave it full when faults are healed. Default: false.
    pub keep: Option<bool>,
    /// How long it may take until writes fail. Default: 60s.
    pub timeout: Option<Span>,
}
