//! Steps and their targets, with every default filled in.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

/// An action and its place in the scenario.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    /// Its position, counted from 1, with dots for nesting: `2`, `3.1`.
    pub id: String,
    /// What it does.
    pub action: Action,
}

/// What a step does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Cordons nodes and evicts their pods.
    Drain(Drain),
    /// Kills members.
    PodKill(PodKill),
    /// Leaves things as they are for a time.
    Hold(Duration),
    /// Waits for the store to reach a state.
    Settle(Settle),
    /// Undoes every fault that is held.
    HealAll,
    /// Runs steps in order.
    Sequence {
        /// How many times, from 1.
        repeat: u32,
        /// At least one.
        steps: Vec<Step>,
    },
    /// Runs steps at the same time.
    Parallel(Vec<Step>),
    /// Runs steps in order, inside an excused window.
    Outage {
        /// Why the store is expected to be down.
        reason: String,
        /// At least one.
        steps: Vec<Step>,
    },
}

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

/// A kill without warning.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PodKill {
    /// Which members.
    pub member: Role,
    /// How long it may take.
    pub timeout: Duration,
}

/// A wait for several states at once.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settle {
    /// At least one.
    pub on: Vec<Settled>,
    /// How long to wait.
    pub timeout: Duration,
}

/// A state to wait for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Settled {
    /// The declared number of members is healthy.
    Healthy,
    /// There is a leader.
    Leader,
    /// The voters listed are the voters that answer.
    Membership,
    /// The disruption budget's status has caught up with the pods.
    Budget,
}

/// A choice of nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NodeTarget {
    /// The nodes on which these members run.
    Hosting(Role),
    /// A worker by its number, counted from 1.
    Worker(u32),
}

/// A choice of members, made when the step starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The leader.
    Leader,
    /// One follower.
    Follower,
    /// The member with the oldest name.
    First,
    /// One member, chosen by the run's seed.
    Random,
    /// As many members as the store can lose.
    Minority,
    /// Just enough members to cost the store its quorum.
    Majority,
    /// Every member.
    All,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.action.fmt(f)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |steps: &[Step]| match steps.len() {
            1 => "1 step".to_owned(),
            many => format!("{many} steps"),
        };
        match self {
            Self::Drain(drain) => write!(f, "drain {}", drain.node),
            Self::PodKill(kill) => write!(f, "kill {}", kill.member),
            Self::Hold(time) => write!(f, "hold for {}", humantime::format_duration(*time)),
            Self::Settle(settle) => {
                let states: Vec<_> = settle.on.iter().map(Settled::to_string).collect();
                write!(f, "settle: {}", states.join(", "))
            }
            Self::HealAll => f.write_str("heal all faults"),
            Self::Sequence { repeat: 1, steps } => write!(f, "run {}", count(steps)),
            Self::Sequence { repeat, steps } => write!(f, "run {} {repeat} times", count(steps)),
            Self::Parallel(steps) => write!(f, "run {} in parallel", count(steps)),
            Self::Outage { reason, .. } => write!(f, "expect an outage: {reason}"),
        }
    }
}

impl fmt::Display for Settled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Healthy => "healthy",
            Self::Leader => "leader",
            Self::Membership => "membership",
            Self::Budget => "budget",
        })
    }
}

impl fmt::Display for NodeTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hosting(role @ (Role::Minority | Role::Majority | Role::All)) => {
                write!(f, "the nodes hosting {role}")
            }
            Self::Hosting(role) => write!(f, "the node hosting {role}"),
            Self::Worker(number) => write!(f, "worker {number}"),
        }
    }
}

/// A phrase, such as "the leader" or "a majority".
impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Leader => "the leader",
            Self::Follower => "a follower",
            Self::First => "the first member",
            Self::Random => "a random member",
            Self::Minority => "a minority",
            Self::Majority => "a majority",
            Self::All => "all members",
        })
    }
}
