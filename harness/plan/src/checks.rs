//! The `checks:` section, which scenarios and profiles share.

use quorate_evidence::{Check, Limits, Planned};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::scalars::{Span, Words};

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
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Waivable {
    /// Turns the check off. Reports print this reason.
    waive: Option<Words>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Quorum {
    /// Turns the check off. Reports print this reason.
    waive: Option<Words>,
    /// How long the store may commit nothing while it elects a leader.
    election_allowance: Option<Span>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Available {
    /// Turns the check off. Reports print this reason.
    waive: Option<Words>,
    /// The gap between acknowledged writes must be shorter than this.
    max_gap: Option<Span>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Converges {
    /// Turns the check off. Reports print this reason.
    waive: Option<Words>,
    /// The time to recover after a heal.
    within: Option<Span>,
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
        ] {
            *limit = span.map_or(*limit, |span| span.0.as_millis() as u64);
        }
        limits
    }
}
