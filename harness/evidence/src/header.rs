//! What was asked of a run: everything a check needs that is not an observation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{Check, EndState, Measure};

/// The version of the run directory's format.
pub const FORMAT: u32 = 2;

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
    /// The checks to judge.
    pub checks: Vec<Planned>,
    /// The limits that the checks apply.
    pub limits: Limits,
    /// What the operator is held to beyond the checks that hold for all.
    #[serde(default, rename = "claims")]
    pub promises: Promises,
    /// Why the scenario was not run at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    /// Which of several runs of the scenario it is, from 1, where it is repeated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    /// The version of Kubernetes, where one was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubernetes: Option<String>,
    /// The checks that are known not to pass.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub known: BTreeMap<Check, KnownFailure>,
    /// For each earlier attempt at this run, the checks that it failed. It had no verdict if there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Vec<String>>,
    /// How the scenario expects the objects to end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end_state: Option<EndState>,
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
            checks: Check::VARIANTS.iter().map(|&check| Planned { check, waived: None }).collect(),
            limits: Limits::default(),
            promises: Promises::default(),
            skipped: None,
            turn: None,
            kubernetes: None,
            known: BTreeMap::new(),
            attempts: Vec::new(),
            end_state: None,
        }
    }

    /// Adds to a header of format 1 the later checks for which its record has the evidence.
    pub(crate) fn migrate(mut self) -> Self {
        if self.format == 1 {
            for (check, kin) in [(Check::Responsive, Check::Available), (Check::Placement, Check::Quorum)] {
                if let Some(index) = self.checks.iter().position(|planned| planned.check == kin) {
                    self.checks.insert(index + 1, Planned { check, ..self.checks[index].clone() });
                }
            }
        }
        self
    }

    /// The name of its folder among those of one run.
    pub fn folder(&self) -> String {
        run_name(&self.scenario, self.turn, self.kubernetes.as_deref())
    }
}

/// A run's name, such as `smoke.2@1.31`. No scenario's name has a dot or an `@`.
pub fn run_name(scenario: &str, turn: Option<u32>, kubernetes: Option<&str>) -> String {
    let turn = turn.map(|turn| format!(".{turn}")).unwrap_or_default();
    format!("{scenario}{turn}{}", kubernetes.map(|version| format!("@{version}")).unwrap_or_default())
}

/// How a check is known not to pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownFailure {
    /// Whether it fails, and does not merely lack a verdict. Neither stands for the other.
    pub fails: bool,
    /// Why that is accepted.
    pub reason: String,
    /// The worst size that is accepted, in each measure that has a bound.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub bound: BTreeMap<Measure, u64>,
}

/// What a profile promises, and where its resource speaks of health.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Promises {
    /// A disruption budget guards the voters.
    pub budget: bool,
    /// Voluntary disruption takes one voter at a time.
    pub one_at_a_time: bool,
    /// The operator answers a lost quorum by removing or restarting members that still run.
    pub recovery: bool,
    /// The operator makes no disruption budget, on purpose.
    pub budget_free: bool,
    /// The members are spread so that the loss of one zone leaves a majority.
    pub zone_spread: bool,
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
    /// `responsive` and `service`: an answer that takes longer is too slow, however slow the calm start was.
    pub max_latency_ms: u64,
}

impl Default for Limits {
    fn default() -> Self {
        // etcd waits up to 2 s for a lost leader, and as long again after a split vote.
        Self {
            election_allowance_ms: 5_000,
            max_gap_ms: 10_000,
            recovery_ms: 120_000,
            status_lag_ms: 30_000,
            max_latency_ms: 1_000,
        }
    }
}
