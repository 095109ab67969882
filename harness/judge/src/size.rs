//! The size of a failure, and when one size is worse than another.

use std::collections::BTreeMap;
use std::fmt;

use quorate_evidence::{Measure, Nanos};
use serde::{Deserialize, Serialize};

use crate::span::SECOND;

/// How large a failure is, in each measure that its check has. Anything but a failure has an empty one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Size(pub BTreeMap<Measure, u64>);

impl Size {
    pub(crate) fn of(measure: Measure, count: usize) -> Self {
        Self::default().and(measure, count)
    }

    /// Rounded up, so that a bound is never passed unseen.
    pub(crate) fn seconds(length: Nanos) -> Self {
        Self([(Measure::Seconds, length.div_ceil(SECOND))].into())
    }

    pub(crate) fn and(mut self, measure: Measure, count: usize) -> Self {
        self.0.insert(measure, count as u64);
        self
    }

    /// Whether it has no measure.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Keeps the worse of the two in each measure.
    pub(crate) fn worsen(&mut self, other: &Self) {
        for (&measure, &count) in &other.0 {
            let held = self.0.entry(measure).or_insert(count);
            *held = if excess(measure, count, *held) > 0 { count } else { *held };
        }
    }

    /// Whether it is within `bound` in every measure that both have.
    pub(crate) fn is_within(&self, bound: &Self) -> bool {
        let is_within =
            |(&measure, &count)| bound.0.get(&measure).is_none_or(|&it| excess(measure, count, it) == 0);
        self.0.iter().all(is_within)
    }

    /// Whether it is worse than `before` by more than two runs of the same subject differ.
    pub(crate) fn is_materially_worse_than(&self, before: &Self) -> bool {
        self.0.iter().any(|(&measure, &count)| match before.0.get(&measure) {
            Some(&earlier) => excess(measure, count, earlier) > noise(measure, earlier),
            // A failure of a new kind, such as lost writes beside a lost quorum.
            None => !before.is_empty(),
        })
    }

    /// As a file of known failures writes it.
    pub(crate) fn as_bound(&self) -> String {
        let entries = self.0.iter().map(|(measure, count)| format!("{}: {count}", measure));
        format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
    }
}

/// By how much `count` is worse than `other`.
fn excess(measure: Measure, count: u64, other: u64) -> u64 {
    if measure == Measure::VotersLeft { other.saturating_sub(count) } else { count.saturating_sub(other) }
}

/// Writes and times depend on where in an election a fault falls. Counts of members and objects do not.
fn noise(measure: Measure, earlier: u64) -> u64 {
    match measure {
        Measure::Writes | Measure::Keys | Measure::Seconds | Measure::Restarts => (earlier / 2).max(2),
        Measure::Percent => 20,
        Measure::VotersLeft
        | Measure::Members
        | Measure::Pods
        | Measure::Nodes
        | Measure::Volumes
        | Measure::Budgets
        | Measure::Differences => 0,
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |(&measure, &count): (&Measure, &u64)| match (measure, count) {
            (Measure::Seconds, _) => format!("{count} s"),
            (Measure::Percent, _) => format!("{count}% of requests"),
            (Measure::VotersLeft, 1) => "1 voter left".to_owned(),
            (Measure::VotersLeft, _) => format!("{count} voters left"),
            (_, 1) => format!("1 {}", measure.to_string().trim_end_matches('s')),
            _ => format!("{count} {}", measure),
        };
        f.write_str(&self.0.iter().map(part).collect::<Vec<_>>().join(", "))
    }
}
