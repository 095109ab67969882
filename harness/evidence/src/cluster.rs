//! What Kubernetes said, reduced to what a check or a reader needs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What a run was made of.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Environment {
    /// The kind cluster's name.
    pub cluster: String,
    /// Whether an earlier scenario had used that cluster.
    pub reused: bool,
    /// The store's namespace.
    pub namespace: String,
    /// The images by role, such as `node`, `operator` and `store`.
    pub images: BTreeMap<String, Image>,
    /// A digest of the scenario, the profile and the local files that they name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<String>,
    /// Versions by program.
    pub versions: BTreeMap<String, String>,
    /// The settings of how fast Kubernetes gives a node up, as far as the cluster does not leave them at stock.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub timings: BTreeMap<String, String>,
}

/// An image by name and content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// Its reference.
    pub name: String,
    /// Its ID, such as `sha256:…`.
    pub id: String,
}

/// A pod in the store's namespace.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PodView {
    /// Its name, which a replacement may share.
    pub name: String,
    /// Its identity.
    pub uid: String,
    /// Whether the profile's selector matches it.
    pub member: bool,
    /// Its labels, by which budgets select it.
    pub labels: BTreeMap<String, String>,
    /// The node that it is bound to.
    pub node: Option<String>,
    /// Its address.
    pub ip: Option<String>,
    /// Its phase.
    pub phase: String,
    /// Whether its Ready condition is true.
    pub ready: bool,
    /// Whether it has a deletion timestamp.
    pub terminating: bool,
    /// The restarts of all its containers.
    pub restarts: u32,
    /// Whether the last end of one of its containers was a kill for lack of memory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub oom_killed: bool,
    /// Why it is not running, in Kubernetes' words.
    pub problem: Option<String>,
    /// Its controller, as `Kind/name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The reason of its DisruptionTarget condition, while that is true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disruption: Option<String>,
    /// The claim that holds the profile's data folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    /// Its readiness gates that are true.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<String>,
    /// Whether it has any readiness gate.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gated: bool,
    /// How long its slowest readiness probe takes to fail. Zero if it has none.
    #[serde(default)]
    pub probe_seconds: u32,
}

impl PodView {
    /// Whether this condition is true: `Ready`, or a readiness gate.
    pub fn has_condition(&self, name: &str) -> bool {
        if name == "Ready" { self.ready } else { self.gates.iter().any(|gate| gate == name) }
    }
    /// Whether Kubernetes is deleting it because its node stayed away. No budget has a say in that.
    pub fn is_taint_evicted(&self) -> bool {
        self.terminating && self.disruption.as_deref() == Some("DeletionByTaintManager")
    }
}

/// A node.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeView {
    /// Its name.
    pub name: String,
    /// Its Ready condition: `True`, `False` or `Unknown`.
    pub ready: String,
    /// Whether it is cordoned.
    pub unschedulable: bool,
    /// Its taints, as `key:effect`.
    pub taints: Vec<String>,
    /// Its zone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
}

/// A node's lease, which its kubelet renews four times in each duration.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeaseView {
    /// The node.
    pub node: String,
    /// The time of the last renewal, by the node's clock.
    pub renewed: String,
    /// The duration.
    pub seconds: u32,
}

/// How the node controller treats unready nodes, from the mildest state to the gravest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Disruption {
    /// It taints them, and their pods are evicted.
    #[default]
    Normal,
    /// No node of a zone is ready, but others are. It goes on as normal.
    ZoneDown,
    /// Most of a zone is unready. It slows down, or in a small cluster stops.
    Partial,
    /// No node is ready. It stops, and takes its taints back.
    Full,
}

/// A PodDisruptionBudget and the disruption controller's arithmetic.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BudgetView {
    /// Its name.
    pub name: String,
    /// `spec.selector`, as Kubernetes writes it.
    pub selector: serde_json::Value,
    /// `spec.minAvailable`.
    pub min_available: Option<String>,
    /// `spec.maxUnavailable`.
    pub max_unavailable: Option<String>,
    /// `status.expectedPods`.
    pub expected: i32,
    /// `status.currentHealthy`.
    pub healthy: i32,
    /// `status.desiredHealthy`.
    pub desired: i32,
    /// `status.disruptionsAllowed`.
    pub allowed: i32,
    /// Whether the status was computed, without failure, from the present spec.
    pub current: bool,
}

impl BudgetView {
    /// Whether it covers a pod with these labels. No selector covers none, and an empty one covers all.
    pub fn selects(&self, labels: &BTreeMap<String, String>) -> bool {
        let label = |key: &str| labels.get(key).map(String::as_str);
        let mut exact = self.selector["matchLabels"].as_object().into_iter().flatten();
        let mut expressions = self.selector["matchExpressions"].as_array().into_iter().flatten();
        self.selector.is_object()
            && exact.all(|(key, value)| label(key) == value.as_str())
            && expressions.all(|expression| {
                let found = expression["key"].as_str().and_then(label);
                let mut values = expression["values"].as_array().into_iter().flatten();
                let listed = found.is_some_and(|found| values.any(|value| value == found));
                match expression["operator"].as_str() {
                    Some("In") => listed,
                    Some("NotIn") => !listed,
                    Some("Exists") => found.is_some(),
                    Some("DoesNotExist") => found.is_none(),
                    _ => false,
                }
            })
    }
}

/// A Kubernetes event.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KubeEvent {
    /// What it is about, as `Kind/name`.
    pub object: String,
    /// Its short reason.
    pub reason: String,
    /// Its text.
    pub message: String,
    /// Whether its type is Warning.
    pub warning: bool,
}
