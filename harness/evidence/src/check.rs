//! The checks, and the measures in which their failures have a size.

use std::fmt;

use serde::{Deserialize, Serialize};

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
    /// No single node holds the quorum, nor a zone where the profile promises that.
    Placement,
    /// Each member that should serve answers nearly all writes and reads, at about its usual speed.
    Responsive,
    /// The clients' Service does so too.
    Service,
    /// The operator carries out each change of size or revision that the API server has stored.
    Reconciles,
    /// The operator does not crash or restart unprovoked.
    OperatorStable,
}

impl Check {
    /// Every check, in the order of reports.
    pub const ALL: &'static [Self] = &[
        Self::Quorum,
        Self::Placement,
        Self::QuorumFloor,
        Self::OneAtATime,
        Self::Durable,
        Self::Agree,
        Self::Linearizable,
        Self::Available,
        Self::Responsive,
        Self::Service,
        Self::Converges,
        Self::Membership,
        Self::OneCluster,
        Self::StatusTrue,
        Self::GateTrue,
        Self::OneBudget,
        Self::BudgetFree,
        Self::NoSelfHarm,
        Self::Reconciles,
        Self::OperatorStable,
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
            Self::Placement => "placement",
            Self::Responsive => "responsive",
            Self::Service => "service",
            Self::Reconciles => "reconciles",
            Self::OperatorStable => "operator-stable",
        }
    }

    /// The measures in which its failures have a size.
    pub fn measures(self) -> &'static [Measure] {
        use Measure::*;
        match self {
            Self::Quorum | Self::Available | Self::StatusTrue | Self::GateTrue => &[Seconds],
            Self::Responsive | Self::Service => &[Seconds, Percent],
            Self::Placement | Self::QuorumFloor | Self::OneAtATime => &[VotersLeft],
            Self::Durable => &[Writes, Members],
            Self::Agree | Self::Linearizable => &[Keys],
            Self::NoSelfHarm => &[VotersLeft, Writes],
            Self::Converges
            | Self::Membership
            | Self::OneCluster
            | Self::OneBudget
            | Self::Reconciles
            | Self::Undisturbed => &[Members],
            Self::BudgetFree => &[Budgets],
            Self::DrainEnds => &[Pods],
            Self::NodeReturns => &[Nodes],
            Self::Capacity => &[Volumes],
            Self::OperatorStable => &[Restarts],
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What the size of a failure counts. More is worse, but for [`Measure::VotersLeft`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    /// Writes that were lost, altered or brought back.
    Writes,
    /// Keys on which the members disagree, or whose history has no order.
    Keys,
    /// How long something was wrong, in all.
    Seconds,
    /// The share of the requests that failed or were too slow meanwhile.
    Percent,
    /// The fewest voters that were left, or would be.
    VotersLeft,
    /// The members concerned.
    Members,
    /// Pods that outlasted a drain.
    Pods,
    /// Nodes that were not back.
    Nodes,
    /// Volumes of the wrong size.
    Volumes,
    /// Disruption budgets that should not exist.
    Budgets,
    /// Restarts of the operator.
    Restarts,
}

impl Measure {
    /// The name used in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Writes => "writes",
            Self::Keys => "keys",
            Self::Seconds => "seconds",
            Self::Percent => "percent",
            Self::VotersLeft => "voters-left",
            Self::Members => "members",
            Self::Pods => "pods",
            Self::Nodes => "nodes",
            Self::Volumes => "volumes",
            Self::Budgets => "budgets",
            Self::Restarts => "restarts",
        }
    }
}
