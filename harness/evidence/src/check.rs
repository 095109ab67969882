//! The checks, and the measures in which their failures have a size.

use serde::{Deserialize, Serialize};

/// A property that a run is judged on. Reports list them in this order.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Check {
    /// A majority of voters keeps committing.
    Quorum,
    /// No single node holds the quorum, nor a zone where the profile promises that.
    Placement,
    /// No voluntary removal leaves fewer live voters than a majority of the declared size.
    QuorumFloor,
    /// No voluntary removal leaves more than one voter missing, where the profile promises that.
    OneAtATime,
    /// Acknowledged writes survive, and refused ones never appear.
    Durable,
    /// A store that was deleted returns with a state that it once had, and with all that its backup had to hold.
    Restored,
    /// The last acknowledged update or deletion of a key stands, also in searches.
    Updates,
    /// No reader sees part of a transaction.
    Atomic,
    /// Watches deliver every change once, and in order.
    Watches,
    /// A key stays while its lease is kept, and goes once that has expired.
    Leases,
    /// The voters' own copies are equal.
    Agree,
    /// Operations on the shared keys appear to take effect one at a time, in an order that agrees with real time.
    Linearizable,
    /// Clients never wait too long for a write.
    Available,
    /// Each member that should serve answers nearly all writes and reads, at about its usual speed.
    Responsive,
    /// The clients' Service answers nearly all writes and reads, at about its usual speed.
    Service,
    /// The declared number of members is healthy again by the deadline.
    Converges,
    /// Each member's own member list matches the live pods.
    Membership,
    /// The members never form two clusters.
    OneCluster,
    /// The resource's status does not claim health that is gone.
    StatusTrue,
    /// A pod's readiness gate is true only while its member is healthy.
    GateTrue,
    /// One PodDisruptionBudget covers each voter, where the profile promises one.
    OneBudget,
    /// The operator creates no PodDisruptionBudget, where the profile promises that.
    BudgetFree,
    /// The operator removes no healthy member or claim at the cost of quorum or data.
    NoSelfHarm,
    /// The operator carries out each change and operation that the API server has stored.
    Reconciles,
    /// The operator does not crash or restart unprovoked.
    OperatorStable,
    /// Drains finish, or are rightly blocked.
    DrainEnds,
    /// A disturbed node is Ready again, with its pods.
    NodeReturns,
    /// PersistentVolumeClaims, volumes and file systems have the size that was asked for.
    Capacity,
    /// An online expansion replaces and restarts no member.
    Undisturbed,
    /// The objects in the store's namespace end as the scenario says.
    EndState,
}

impl Check {
    /// The name used in files and reports.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The measures in which its failures have a size.
    pub fn measures(self) -> &'static [Measure] {
        use Measure::*;
        match self {
            Self::Quorum | Self::Available | Self::StatusTrue | Self::GateTrue => &[Seconds],
            Self::Responsive | Self::Service => &[Seconds, Percent],
            Self::Placement | Self::QuorumFloor | Self::OneAtATime => &[VotersLeft],
            Self::Durable => &[Writes, Members],
            Self::Restored | Self::Atomic | Self::Watches => &[Writes],
            Self::Agree | Self::Linearizable | Self::Updates | Self::Leases => &[Keys],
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
            Self::EndState => &[Differences],
        }
    }
}

/// What the size of a failure counts. More is worse, but for [`Measure::VotersLeft`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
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
    /// Objects and fields that are not as expected.
    Differences,
}
