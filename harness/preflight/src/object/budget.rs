//! PodDisruptionBudgets, and the disruption controller's arithmetic.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Meta, nullable};
use crate::labels::Selector;

#[derive(Debug, Deserialize)]
pub(crate) struct Budget {
    #[serde(rename = "metadata")]
    pub meta: Meta,
    #[serde(default, deserialize_with = "nullable")]
    pub spec: Spec,
    #[serde(default, deserialize_with = "nullable")]
    pub status: Status,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a budget's spec")]
pub(crate) struct Spec {
    /// `None` matches no pod; an empty selector matches the whole namespace.
    pub selector: Option<Selector>,
    min_available: Option<Amount>,
    max_unavailable: Option<Amount>,
    unhealthy_pod_eviction_policy: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a budget's status")]
pub(crate) struct Status {
    observed_generation: Option<i64>,
    pub disruptions_allowed: Option<i32>,
    pub current_healthy: u32,
    pub desired_healthy: u32,
    pub expected_pods: u32,
    #[serde(deserialize_with = "nullable")]
    pub disrupted_pods: BTreeMap<String, IgnoredAny>,
    #[serde(deserialize_with = "nullable")]
    conditions: Vec<Condition>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Condition {
    reason: String,
    message: String,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
enum Amount {
    Pods(u32),
    Percent(u32),
}

impl TryFrom<Value> for Amount {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let pods = || value.as_u64()?.try_into().ok().map(Self::Pods);
        let percent = || value.as_str()?.strip_suffix('%')?.parse().ok().map(Self::Percent);
        pods().or_else(percent).ok_or_else(|| format!("{value} is neither a number of pods nor a percentage"))
    }
}

impl Amount {
    /// Percentages round up, for both fields.
    fn of(self, total: usize) -> usize {
        match self {
            Self::Pods(pods) => pods as usize,
            Self::Percent(percent) => total.saturating_mul(percent as usize).div_ceil(100),
        }
    }
}

impl Budget {
    /// In policy/v1beta1 an empty selector matched nothing.
    pub fn served_as(mut self, api_version: &str) -> Self {
        self.spec.selector.take_if(|selector| api_version == "policy/v1beta1" && selector.0.is_empty());
        self
    }

    pub fn has_status(&self) -> bool {
        self.status.disruptions_allowed.is_some()
    }

    /// Whether the status describes the present spec.
    pub fn is_current(&self) -> bool {
        self.has_status() && self.status.observed_generation.unwrap_or(0) >= self.meta.generation
    }

    /// How many evictions the stored status admits.
    pub fn allowed(&self) -> usize {
        self.status.disruptions_allowed.and_then(|allowed| allowed.try_into().ok()).unwrap_or(0)
    }

    /// Why the controller cannot compute the status.
    pub fn sync_failure(&self) -> Option<&str> {
        self.status.conditions.iter().find(|c| c.reason == "SyncFailed").map(|c| c.message.as_str())
    }

    pub fn always_allows_unready(&self) -> bool {
        self.spec.unhealthy_pod_eviction_policy.as_deref() == Some("AlwaysAllow")
    }

    /// Whether it measures against the replica counts of its pods' owners.
    pub fn follows_scale(&self) -> bool {
        self.spec.max_unavailable.is_some() || matches!(self.spec.min_available, Some(Amount::Percent(_)))
    }

    pub fn sets_a_limit(&self) -> bool {
        self.spec.max_unavailable.is_some() || self.spec.min_available.is_some()
    }

    /// The allowance that the controller would compute from these counts.
    pub fn allowance(&self, healthy: usize, expected: usize) -> usize {
        let desired = match (self.spec.max_unavailable, self.spec.min_available) {
            (Some(most), _) => expected.saturating_sub(most.of(expected)),
            (None, Some(least)) => least.of(expected),
            (None, None) => return 0,
        };
        if expected == 0 { 0 } else { healthy.saturating_sub(desired) }
    }
}
