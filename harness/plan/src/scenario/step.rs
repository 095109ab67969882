//! Steps that can run, and how reports tell of them.

use std::fmt;
use std::time::Duration;

use super::Settled;
use crate::Condition;
use crate::action::FaultSpec;

/// An action and its place in the scenario.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// Its position, counted from 1, with dots for nesting: `2`, `3.1`.
    pub id: String,
    /// What it does.
    pub action: Action,
}

/// What a step does.
#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    /// Injects a fault.
    Fault(FaultSpec),
    /// Compacts and defragments the store and clears its alarm, within this time.
    Reclaim(Duration),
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
pub struct Settle {
    /// At least one.
    pub on: Vec<Settled>,
    /// How long to wait, before the profile's patience.
    pub timeout: Duration,
    /// Whether the scenario itself gave that time.
    pub is_timed: bool,
}

impl Settle {
    /// The shortest wait that is fair to an operator which is allowed so long for a `recovery`.
    pub fn at_least(&self, recovery: Duration) -> Duration {
        if self.is_timed { Duration::ZERO } else { recovery }
    }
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
    /// Whether it declares an outage, at any depth.
    pub(crate) fn has_outage(&self) -> bool {
        matches!(self.action, Action::Outage { .. }) || self.inner().any(Self::has_outage)
    }

    /// The steps directly inside it.
    pub fn inner(&self) -> impl Iterator<Item = &Self> {
        let (first, rest): (&[Self], &[Self]) = match &self.action {
            Action::Sequence { steps, .. }
            | Action::Parallel(steps)
            | Action::Outage { steps, .. }
            | Action::When { steps, .. } => (steps, &[]),
            Action::While { faults, steps } => (faults, steps),
            Action::Fault(_) | Action::Reclaim(_) | Action::Hold(_) | Action::Settle(_) | Action::HealAll => {
                (&[], &[])
            }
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
            Self::Fault(fault) => f.write_str(&fault.describe()),
            Self::When { trigger, steps, .. } => write!(f, "run {} upon {trigger}", count(steps)),
            Self::While { steps, .. } => write!(f, "hold faults during {}", count(steps)),
            Self::Reclaim(_) => f.write_str("compact, defragment and clear the alarm"),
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
