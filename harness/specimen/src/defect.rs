//! The defects that can be planted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One deliberate deviation from correct behaviour, chosen by a cluster's `spec.defect`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Defect {
    /// The operator is correct.
    #[default]
    None,
    /// There is no disruption budget, so drains can take a majority.
    NoBudget,
    /// The budget asks for every member, so no drain ends.
    BlockingBudget,
    /// The budget is a `maxUnavailable`. Kubernetes subtracts that from the members that remain, so the
    /// allowance refills whenever an evicted memory-backed member has gone.
    RebasingBudget,
    /// A voter whose pod is lost is neither restarted nor replaced.
    NoReplacement,
    /// When a majority of two or more voters has no running pod, all members and claims are deleted and a
    /// new, empty cluster is founded.
    Rebootstrap,
    /// A voter whose pod is lost comes back in a fresh data folder as a cluster of its own, and is left so.
    ForkOnRestart,
    /// The election timeout is 20 s, so a killed leader costs that much even if it restarts at once.
    SlowElection,
    /// The storage quota is one byte. The cluster looks ready until its first write, which is refused.
    NoSpace,
}

impl Defect {
    /// Every choice, `none` first.
    pub const ALL: &[Defect] = &[
        Self::None,
        Self::NoBudget,
        Self::BlockingBudget,
        Self::RebasingBudget,
        Self::NoReplacement,
        Self::Rebootstrap,
        Self::ForkOnRestart,
        Self::SlowElection,
        Self::NoSpace,
    ];

    /// The spelling in `spec.defect` and `--set defect=NAME`.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::NoBudget => "no-budget",
            Self::BlockingBudget => "blocking-budget",
            Self::RebasingBudget => "rebasing-budget",
            Self::NoReplacement => "no-replacement",
            Self::Rebootstrap => "rebootstrap",
            Self::ForkOnRestart => "fork-on-restart",
            Self::SlowElection => "slow-election",
            Self::NoSpace => "no-space",
        }
    }
}
