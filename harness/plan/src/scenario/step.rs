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
#[non_exhaustive]
pub enum Action {
    /// Cordons nodes and evicts their pods.
    Drain(Drain),
    /// Kills members.
    PodKill(Strike),
    /// Drains nodes, deletes them, and joins fresh ones.
    NodeReplace(NodeReplace),
    /// Empties members' data folders and kills their processes.
    DataWipe(Strike),
    /// Cuts members off from every other member.
    Partition(Strike),
    /// Asks for another number of members.
    Scale(Scale),
    /// Has the operator restart every member, within this time.
    Rollout(Duration),
    /// Goes from the earlier release to the one under test, within this time.
    Upgrade(Duration),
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
#[non_exhaustive]
pub enum Settled {
    /// The declared number of members is healthy.
    Healthy,
    /// There is a leader.
    Leader,
    /// The voters listed are the voters that answer.
    Membership,
    /// A member pod waits to be scheduled.
    Replacement,
    /// The disruption budget's status has caught up with the pods.
    Budget,
}

/// A choice of nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NodeTarget {
    /// The nodes on which these members run.
    Hosting(Role),
    /// A worker by its number, counted from 1.
    Worker(u32),
    /// This many workers that host no member and are not cordoned.
    Spare(u32),
}

/// A choice of members, made when the step starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    /// The leader.
    Leader,
    /// One follower.
    Follower,
    /// The voter with the oldest name.
    First,
    /// The voter with the newest name.
    Last,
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
            Self::NodeReplace(NodeReplace { drain, at_once: 1 }) => write!(f, "replace {}", drain.node),
            Self::NodeReplace(it) => write!(f, "replace {}, {} at once", it.drain.node, it.at_once),
            Self::DataWipe(wipe) => write!(f, "wipe the data of {}", wipe.member),
            Self::Partition(cut) => write!(f, "cut off {}", cut.member),
            Self::Scale(scale) => write!(f, "scale to {}", scale.members),
            Self::Rollout(_) => f.write_str("roll out a change to every member"),
            Self::Upgrade(_) => f.write_str("upgrade the operator"),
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
            Self::Replacement => "replacement",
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
            Self::Spare(1) => f.write_str("a spare worker"),
            Self::Spare(count) => write!(f, "{count} spare workers"),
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
            Self::Last => "the last member",
            Self::Random => "a random member",
            Self::Minority => "a minority",
            Self::Majority => "a majority",
            Self::All => "all members",
        })
    }
}
