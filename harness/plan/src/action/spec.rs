//! What every fault says about itself.

use quorate_evidence::Effect;
use serde_json::Value;

use super::Mode;
use crate::scenario::Target;
use crate::yaml::{Parsed, YamlPath};
use crate::{Label, ProfileFeature, Role, WorkloadKind};

/// The description of a fault. No method has a default, so that none can be forgotten.
pub trait ActionSpec: Keyed + Sync {
    /// What it does, in the words of a report.
    fn describe(&self) -> String;

    /// Refuses options that do not go together. Returns what it aims at, which is checked against the sizes of the
    /// store and the cluster.
    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>>;

    /// What the profile, the cluster and the observers must provide.
    fn needs(&self) -> Vec<Need>;

    /// What the checks and `explore` have to know of it.
    fn effects(&self) -> Vec<Effect>;

    /// The forms in which `explore` injects it. There may be none.
    fn samples() -> Vec<Sample>
    where
        Self: Sized;
}

/// Implemented by the list of faults, so that a fault which is missing from the list does not compile.
pub trait Keyed {
    /// Its key in a scenario, which is also its name in records.
    fn key(&self) -> &'static str;
}

/// Something without which a scenario cannot run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Something that the profile can do or promises.
    Feature(ProfileFeature),
    /// The profile's `size-field`.
    SizeField,
    /// The profile's `rollout-field`.
    RolloutField,
    /// The profile's `members.data`.
    DataFolder,
    /// An operator that the profile installs.
    Operator,
    /// A way to expand volumes in this mode.
    Expansion(Mode),
    /// The profile's operation of this name.
    Operation(Label),
    /// The profile's `connect.tls`.
    Tls,
    /// A store that supports this workload.
    Workload(WorkloadKind),
    /// A release to upgrade from.
    EarlierRelease,
    /// A cluster that quorate made, and so may reach into.
    OwnCluster,
    /// The proxy between the operator and the API server.
    ApiProxy,
    /// Nodes with dbus.
    Dbus,
    /// quorate's own image on the workers.
    AgentOnWorkers,
    /// No worker to spare, so that a replacement pod stays Pending.
    NoSpareWorker,
    /// The observer of Kubernetes' node controller.
    NodeController,
}

/// One form of a fault that `explore` can inject.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    /// How often it comes up, where 1 is rare and 3 is common.
    pub weight: usize,
    /// Its keys for each choice of the members that it takes. `None` is for a fault that takes no member itself.
    pub choices: Vec<(Option<Role>, Value)>,
}

impl Sample {
    /// The size of the volumes that `explore` fills or expands, in MiB.
    pub const VOLUME: u32 = 512;
    /// The choices of a single member.
    pub(super) const ONE: &[Role] = &[Role::Leader, Role::Follower, Role::First, Role::Last];
    /// The choices of up to a majority.
    pub(super) const SEVERAL: &[Role] =
        &[Role::Leader, Role::Leader, Role::Follower, Role::First, Role::Minority, Role::Majority];

    pub(super) fn taking(weight: usize, roles: &[Role], keys: impl Fn(Role) -> Value) -> Self {
        Self { weight, choices: roles.iter().map(|role| (Some(*role), keys(*role))).collect() }
    }

    pub(super) fn taking_none(weight: usize, keys: Value) -> Self {
        Self { weight, choices: vec![(None, keys)] }
    }
}
