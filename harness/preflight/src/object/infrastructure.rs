//! Nodes, claims and volumes: what decides where an evicted pod can go.

use serde::Deserialize;

use super::{Meta, nullable};
use crate::labels::Requirement;

#[derive(Debug, Deserialize)]
pub(crate) struct Node {
    #[serde(rename = "metadata")]
    pub meta: Meta,
    #[serde(default, deserialize_with = "nullable")]
    pub spec: NodeSpec,
    #[serde(default, deserialize_with = "nullable")]
    status: NodeStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct NodeSpec {
    pub unschedulable: bool,
    #[serde(deserialize_with = "nullable")]
    pub taints: Vec<Taint>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Taint {
    pub key: Box<str>,
    pub value: Box<str>,
    pub effect: Box<str>,
}

#[derive(Debug, Default, Deserialize)]
struct NodeStatus {
    conditions: Option<Vec<Condition>>,
}

#[derive(Debug, Deserialize)]
struct Condition {
    r#type: Box<str>,
    status: Box<str>,
}

impl Node {
    fn readiness(&self) -> Option<&str> {
        self.status.conditions.iter().flatten().find(|c| &*c.r#type == "Ready").map(|c| &*c.status)
    }

    pub fn is_ready(&self) -> bool {
        self.readiness().is_none_or(|status| status == "True")
    }

    /// Whether its kubelet has stopped reporting. `False` would mean that a living kubelet said so.
    pub fn is_silent(&self) -> bool {
        self.readiness() == Some("Unknown")
    }
}

/// Terms of which a node must meet one.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NodeSelector {
    #[serde(default, deserialize_with = "nullable")]
    node_selector_terms: Vec<Term>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Term {
    #[serde(deserialize_with = "nullable")]
    match_expressions: Vec<Requirement>,
    #[serde(deserialize_with = "nullable")]
    match_fields: Vec<Requirement>,
}

impl NodeSelector {
    pub fn admits(&self, node: &Node) -> bool {
        self.node_selector_terms.iter().any(|Term { match_expressions, match_fields }| {
            !(match_expressions.is_empty() && match_fields.is_empty())
                && match_expressions.iter().all(|r| r.admits(node.meta.labels.get(&r.key)))
                && match_fields.iter().all(|r| r.admits(Some(&node.meta.name)))
        })
    }

    /// Whether it names this one host, which shows without any Node object.
    pub fn pins_to(&self, node: &str) -> bool {
        let names_it = |r: &Requirement| {
            matches!(r.key.as_str(), "kubernetes.io/hostname" | "metadata.name")
                && r.operator == "In"
                && r.values == [node]
        };
        let pinned = |term: &Term| term.match_expressions.iter().chain(&term.match_fields).any(names_it);
        !self.node_selector_terms.is_empty() && self.node_selector_terms.iter().all(pinned)
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Claim {
    #[serde(rename = "metadata")]
    pub meta: Meta,
    #[serde(default, deserialize_with = "nullable")]
    pub spec: ClaimSpec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClaimSpec {
    pub volume_name: Option<Box<str>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Volume {
    #[serde(rename = "metadata")]
    pub meta: Meta,
    #[serde(default, deserialize_with = "nullable")]
    spec: VolumeSpec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct VolumeSpec {
    node_affinity: Option<VolumeAffinity>,
}

#[derive(Debug, Deserialize)]
struct VolumeAffinity {
    required: Option<NodeSelector>,
}

impl Volume {
    /// The nodes that can mount it, if not all can.
    pub fn reach(&self) -> Option<&NodeSelector> {
        self.spec.node_affinity.as_ref()?.required.as_ref()
    }
}
