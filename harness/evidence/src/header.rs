//! What was asked of a run: everything a check needs that is not an observation.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// The version of the run directory's format.
pub const FORMAT: u32 = 1;

/// The content of `run.json`, written before anything else happens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Header {
    /// See [`FORMAT`].
    pub format: u32,
    /// The scenario's name.
    pub scenario: String,
    /// The profile's name.
    pub operator: String,
    /// The wall-clock time at which the run's clock read zero, in RFC 3339.
    pub started: String,
    /// The seed of every random choice.
    pub seed: u64,
    /// The declared number of members.
    pub members: u32,
    /// A shell command that runs the scenario again.
    pub rerun: String,
    /// The checks to judge. A release that knows more checks still judges only these.
    pub checks: Vec<Planned>,
    /// The limits that the checks apply.
    pub limits: Limits,
    /// What the operator is held to beyond the checks that hold for all.
    #[serde(default)]
    pub claims: Claims,
    /// Why the scenario was not run at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    /// Which of several runs of the scenario it is, from 1, where it is repeated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    /// The checks that are known not to pass.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub known: BTreeMap<Check, KnownFailure>,
}

impl Header {
    /// A header in the present format, with every check on and the default limits.
    pub fn new(scenario: &str, operator: &str, members: u32) -> Self {
        Self {
            format: FORMAT,
            scenario: scenario.to_owned(),
            operator: operator.to_owned(),
            started: String::new(),
            seed: 0,
            members,
            rerun: String::new(),
            checks: Check::ALL.iter().map(|&check| Planned { check, waived: None }).collect(),
            limits: Limits::default(),
            claims: Claims::default(),
            skipped: None,
            turn: None,
            known: BTreeMap::new(),
        }
    }

    /// The name of its folder among those of one run. No scenario's name has a dot.
    pub fn folder(&self) -> String {
        self.turn.map_or_else(|| self.scenario.clone(), |turn| format!("{}.{turn}", self.scenario))
    }
}

/// How a check is known not to pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownFailure {
    /// Whether it fails, and does not merely lack a verdict. Neither stands for the other.
    pub fails: bool,
    /// Why that is accepted.
    pub reason: String,
}

/// What a profile promises, and where its resource speaks of health.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Claims {
    /// A disruption budget guards the voters.
    pub budget: bool,
    /// Voluntary disruption takes one voter at a time.
    pub one_at_a_time: bool,
    /// The operator answers a lost quorum by removing or restarting members that still run.
    pub recovery: bool,
    /// The operator makes no disruption budget, on purpose.
    pub budget_free: bool,
    /// The condition of a pod that is true only while its member is healthy.
    pub gate: Option<String>,
    /// The JSON pointer, within the status, to the number of ready members.
    pub ready_members: Option<String>,
    /// The type of the condition that is true while the store serves.
    pub available: Option<String>,
}

/// A check as the scenario and profile left it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Planned {
    /// Which check.
    pub check: Check,
    /// The reason, where it was waived.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
}

/// The checks' limits, in milliseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Limits {
    /// `quorum`: how long the store may commit nothing while it elects a leader.
    pub election_allowance_ms: u64,
    /// `available`: the gap between acknowledged writes must be shorter than this.
    pub max_gap_ms: u64,
    /// `converges`, and the end of excused windows: the time to recover after a heal.
    pub recovery_ms: u64,
    /// `status-true`: how long the resource may claim health that is gone.
    pub status_lag_ms: u64,
}

impl Default for Limits {
    fn default() -> Self {
        // etcd waits up to 2 s for a lost leader, and as long again after a split vote.
        Self { election_allowance_ms: 5_000, max_gap_ms: 10_000, recovery_ms: 120_000, status_lag_ms: 30_000 }
    }
}

/// A property that a run is judged on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Check {
    /// A majority of voters keeps committing.
    Quorum,
    /// Acknowledged writes survive, and refused ones never appear.
    Durable,
    /// The voters' own copies are equal.
    Agree,
    /// Clients never wait too long for a write.
    Available,
    /// The declared number of members is healthy again by the deadline.
    Converges,
    /// Drains finish, or are rightly blocked.
    DrainEnds,
    /// No voluntary removal leaves fewer live voters than a majority of the declared size.
    QuorumFloor,
    /// No voluntary removal leaves more than one voter missing.
    OneAtATime,
    /// Each member's own member list matches the live pods.
    Membership,
    /// The members never form two clusters.
    OneCluster,
    /// The resource's status does not claim health that is gone.
    StatusTrue,
    /// One disruption budget covers each voter.
    OneBudget,
    /// The history of the contended keys is linearizable.
    Linearizable,
    /// The operator removes no healthy member or claim at the cost of quorum or data.
    NoSelfHarm,
    /// A disturbed node is Ready again, with its pods.
    NodeReturns,
    /// Claims, volumes and file systems have the size that was asked for.
    Capacity,
    /// An online expansion replaces and restarts no member.
    Undisturbed,
    /// The operator creates no disruption budget.
    BudgetFree,
    /// A pod's readiness gate is true only while its member is healthy.
    GateTrue,
}

impl Check {
    /// Every check, in the order of reports.
    pub const ALL: &'static [Self] = &[
        Self::Quorum,
        Self::QuorumFloor,
        Self::OneAtATime,
        Self::Durable,
        Self::Agree,
        Self::Linearizable,
        Self::Available,
        Self::Converges,
        Self::Membership,
        Self::OneCluster,
        Self::StatusTrue,
        Self::GateTrue,
        Self::OneBudget,
        Self::BudgetFree,
        Self::NoSelfHarm,
        Self::DrainEnds,
        Self::NodeReturns,
        Self::Capacity,
        Self::Undisturbed,
    ];

    /// The name used in files and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quorum => "quorum",
            Self::Durable => "durable",
            Self::Agree => "agree",
            Self::Available => "available",
            Self::Converges => "converges",
            Self::DrainEnds => "drain-ends",
            Self::QuorumFloor => "quorum-floor",
            Self::OneAtATime => "one-at-a-time",
            Self::Membership => "membership",
            Self::OneCluster => "one-cluster",
            Self::StatusTrue => "status-true",
            Self::OneBudget => "one-budget",
            Self::Linearizable => "linearizable",
            Self::NoSelfHarm => "no-self-harm",
            Self::NodeReturns => "node-returns",
            Self::BudgetFree => "budget-free",
            Self::GateTrue => "gate-true",
            Self::Capacity => "capacity",
            Self::Undisturbed => "undisturbed",
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
