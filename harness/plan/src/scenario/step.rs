//! Steps that can run, and how reports tell of them.

use std::fmt;
use std::time::Duration;

use super::{
    Apply, Cut, Direction, Drain, Expand, Fill, Hang, KubeletHang, KubeletRollout, NodeReplace, NodeStop,
    Partition, Patch, Run, Scale, Settled, Space, Stop, Strike, Wipe,
};
use crate::{Condition, quantity};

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
    DataWipe(Wipe),
    /// Cuts members off from their peers, or nodes from the API server.
    Partition(Partition),
    /// Suspends members' processes.
    MemberStall(Strike),
    /// Hangs kubelets.
    KubeletHang(KubeletHang),
    /// Hangs the workers' kubelets, batch by batch.
    KubeletRollout(KubeletRollout),
    /// Stops nodes.
    NodeStop(NodeStop),
    /// Kills the operator, which must be back within this time.
    OperatorKill(Duration),
    /// Creates or changes an object.
    Apply(Apply),
    /// Changes some fields of an object.
    Patch(Patch),
    /// Runs a command.
    Run(Run),
    /// Fills members' disks, or the store's quota.
    Fill(Fill),
    /// Compacts and defragments the store and clears its alarm, within this time.
    Reclaim(Duration),
    /// Asks for another size of volume.
    Expand(Expand),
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
    /// Runs steps in order as soon as something is observed.
    When {
        /// What to wait for.
        trigger: Trigger,
        /// How long.
        timeout: Duration,
        /// At least one.
        steps: Vec<Step>,
    },
    /// Holds some faults for as long as other steps take, and then heals those alone.
    While {
        /// The steps that start the faults.
        faults: Vec<Step>,
        /// At least one.
        steps: Vec<Step>,
    },
    /// Runs steps in order, inside an excused window.
    Outage {
        /// Why the store is expected to be down.
        reason: String,
        /// At least one.
        steps: Vec<Step>,
    },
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

/// What a `when` waits for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trigger {
    /// A state of the store or the cluster.
    State(Settled),
    /// Something in one object.
    Object(Condition),
}

impl Step {
    /// The steps directly inside it.
    pub fn inner(&self) -> impl Iterator<Item = &Self> {
        let (first, rest): (&[Self], &[Self]) = match &self.action {
            Action::Sequence { steps, .. }
            | Action::Parallel(steps)
            | Action::Outage { steps, .. }
            | Action::When { steps, .. } => (steps, &[]),
            Action::While { faults, steps } => (faults, steps),
            _ => (&[], &[]),
        };
        first.iter().chain(rest)
    }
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
            Self::Partition(partition) => partition.cut.fmt(f),
            Self::MemberStall(stall) => write!(f, "stall {}", stall.member),
            Self::KubeletHang(KubeletHang { node, mode, .. }) => match mode {
                Hang::Frozen => write!(f, "freeze the kubelet of {node}"),
                Hang::AtStart => write!(f, "hang the kubelet of {node} at its start"),
            },
            Self::KubeletRollout(KubeletRollout { percent, gate, .. }) => {
                let gate = if *gate { "a" } else { "no" };
                write!(f, "roll out a kubelet that hangs, {percent}% at a time, with {gate} health gate")
            }
            Self::NodeStop(NodeStop { node, mode, .. }) => match mode {
                Stop::PowerCut => write!(f, "cut the power of {node}"),
                Stop::Reboot => write!(f, "reboot {node}"),
                Stop::ForGood => write!(f, "lose {node} for good"),
            },
            Self::OperatorKill(_) => f.write_str("kill the operator"),
            Self::Apply(Apply { object, .. }) => {
                let [kind, name] =
                    [&object["kind"], &object["metadata"]["name"]].map(|it| it.as_str().unwrap_or_default());
                write!(f, "apply {kind} {name}")
            }
            Self::Patch(Patch { object: Some(it), .. }) => write!(f, "patch {} {}", it.kind, it.name),
            Self::Patch(_) => f.write_str("patch the store's resource"),
            // Not its arguments, which may hold a secret.
            Self::Run(run) => write!(f, "run {}", run.command.first().map_or("", String::as_str)),
            Self::When { trigger, steps, .. } => write!(f, "run {} upon {trigger}", count(steps)),
            Self::While { steps, .. } => write!(f, "hold faults during {}", count(steps)),
            Self::Fill(Fill { space: Space::Disk, member, .. }) => write!(f, "fill the disk of {member}"),
            Self::Fill(_) => f.write_str("fill the store's quota"),
            Self::Reclaim(_) => f.write_str("compact, defragment and clear the alarm"),
            Self::Expand(Expand { size, mode, .. }) => {
                write!(f, "ask for volumes of {}, {mode}", quantity(*size))
            }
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

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (whom, direction) = match self {
            Self::ApiServer(nodes) => return write!(f, "cut off {nodes} from the API server"),
            Self::Members(role, direction) => (role.to_string(), direction),
            Self::Hosted(nodes, direction) => (format!("the members on {nodes}"), direction),
        };
        match direction {
            Direction::Both => write!(f, "cut off {whom}"),
            Direction::Inbound => write!(f, "cut connections to {whom}"),
            Direction::Outbound => write!(f, "cut connections from {whom}"),
        }
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::State(state) => state.fmt(f),
            Self::Object(Condition { object: Some(it), .. }) => {
                write!(f, "a condition of {} {}", it.kind, it.name)
            }
            Self::Object(_) => f.write_str("a condition of the store's resource"),
        }
    }
}
