//! The `checks:` section, which scenarios and profiles share.

use quorate_evidence::{Check, Limits, Planned};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::scalars::{Reason, Span};

/// Limits and waivers. Every check is on unless it is waived.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Checks {
    /// A majority of voters keeps committing.
    quorum: Quorum,
    /// Acknowledged writes survive, and refused ones never appear.
    durable: Waivable,
    /// The voters' own copies are equal.
    agree: Waivable,
    /// Clients never wait too long for a write.
    available: Available,
    /// The declared number of members is healthy again in time.
    converges: Converges,
    /// Drains finish, or are rightly blocked.
    drain_ends: Waivable,
    /// No voluntary removal leaves fewer live voters than a majority of the declared size.
    quorum_floor: Waivable,
    /// No voluntary removal leaves more than one voter missing, where the profile promises that.
    one_at_a_time: Waivable,
    /// Each member's own member list matches the live pods.
    membership: Waivable,
    /// The members never form two clusters.
    one_cluster: Waivable,
    /// The resource's status does not claim health that is gone.
    status_true: StatusTrue,
    /// One disruption budget covers each voter, where the profile promises a budget.
    one_budget: Waivable,
    /// The history of the contended keys is linearizable.
    linearizable: Waivable,
    /// The operator removes no healthy member or claim at the cost of quorum or data.
    no_self_harm: Waivable,
    /// A disturbed node is Ready again, with its pods.
    node_returns: Waivable,
    /// Claims, volumes and file systems have the size that was asked for.
    capacity: Waivable,
    /// An online expansion replaces and restarts no member.
    undisturbed: Waivable,
    /// The operator creates no disruption budget, where the profile promises that.
    budget_free: Waivable,
    /// A pod's readiness gate is true only while its member is healthy. The lag is that of `status-true`.
    gate_true: Waivable,
    /// No single node holds the quorum, nor a zone where the profile promises that.
    placement: Waivable,
    /// Each member that should serve answers nearly all writes and reads, at about its usual speed.
    responsive: Responsive,
    /// The clients' Service does so too.
    service: Waivable,
    /// The operator carries out each change of size or revision that the API server has stored.
    reconciles: Waivable,
    /// The operator does not crash or restart unprovoked.
    operator_stable: Waivable,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Waivable {
    /// Turns the check off. Reports print this reason.
    waive: Option<Reason>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Quorum {
    /// Turns the check off. Reports print this reason.
    waive: Option<Reason>,
    /// How long the store may commit nothing while it elects a leader.
    election_allowance: Option<Span>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Available {
    /// Turns the check off. Reports print this reason.
    waive: Option<Reason>,
    /// The gap between acknowledged writes must be shorter than this.
    max_gap: Option<Span>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Responsive {
    /// Turns the check off. Reports print this reason.
    waive: Option<Reason>,
    /// An answer that takes longer is too slow, however slow the calm start was. `service` uses it too.
    max_latency: Option<Span>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Converges {
    /// Turns the check off. Reports print this reason.
    waive: Option<Reason>,
    /// The time to recover after a heal.
    within: Option<Span>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StatusTrue {
    /// Turns the check off. Reports print this reason.
    waive: Option<Reason>,
    /// How long the status may claim health that is gone.
    lag: Option<Span>,
}

impl Checks {
    fn waiver(&self, check: Check) -> Option<String> {
        let reason = match check {
            Check::Quorum => &self.quorum.waive,
            Check::Durable => &self.durable.waive,
            Check::Agree => &self.agree.waive,
            Check::Available => &self.available.waive,
            Check::Converges => &self.converges.waive,
            Check::DrainEnds => &self.drain_ends.waive,
            Check::QuorumFloor => &self.quorum_floor.waive,
            Check::OneAtATime => &self.one_at_a_time.waive,
            Check::Membership => &self.membership.waive,
            Check::OneCluster => &self.one_cluster.waive,
            Check::StatusTrue => &self.status_true.waive,
            Check::OneBudget => &self.one_budget.waive,
            Check::Linearizable => &self.linearizable.waive,
            Check::NoSelfHarm => &self.no_self_harm.waive,
            Check::NodeReturns => &self.node_returns.waive,
            Check::BudgetFree => &self.budget_free.waive,
            Check::GateTrue => &self.gate_true.waive,
            Check::Capacity => &self.capacity.waive,
            Check::Undisturbed => &self.undisturbed.waive,
            Check::Placement => &self.placement.waive,
            Check::Responsive => &self.responsive.waive,
            Check::Service => &self.service.waive,
            Check::Reconciles => &self.reconciles.waive,
            Check::OperatorStable => &self.operator_stable.waive,
            _ => &None,
        };
        reason.as_ref().map(|reason| reason.0.clone())
    }

    /// Every check, with these waivers or else those of `fallback`.
    pub fn planned(&self, fallback: &Self) -> Vec<Planned> {
        let plan = |&check| Planned { check, waived: self.waiver(check).or_else(|| fallback.waiver(check)) };
        Check::ALL.iter().map(plan).collect()
    }

    /// `limits`, with those that are set here replaced.
    pub fn apply(&self, mut limits: Limits) -> Limits {
        for (limit, span) in [
            (&mut limits.election_allowance_ms, self.quorum.election_allowance),
            (&mut limits.max_gap_ms, self.available.max_gap),
            (&mut limits.recovery_ms, self.converges.within),
            (&mut limits.status_lag_ms, self.status_true.lag),
            (&mut limits.max_latency_ms, self.responsive.max_latency),
        ] {
            *limit = span.map_or(*limit, |span| span.0.as_millis() as u64);
        }
        limits
    }
}
