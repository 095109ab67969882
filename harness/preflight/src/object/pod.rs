//! Pods, reduced to about a kilobyte each.

use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Meta, NodeSelector, Owner, Taint, Text, nullable};
use crate::labels::{Labels, Selector};

#[derive(Debug, Deserialize)]
#[serde(from = "RawPod")]
pub(crate) struct Pod {
    pub meta: Meta,
    /// Empty until the pod is scheduled.
    pub node: Box<str>,
    pub phase: Phase,
    pub ready: bool,
    pub unschedulable: bool,
    pub has_empty_dir: bool,
    pub grace: Duration,
    pub claims: Box<[Box<str>]>,
    pub containers: Box<[Container]>,
    /// `None` if nothing narrows or widens where it may run.
    pub placement: Option<Box<Placement>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
pub(crate) enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
    #[default]
    Unknown,
}

#[derive(Debug)]
pub(crate) struct Container {
    pub name: Box<str>,
    /// The image's last path element, without tag or digest.
    pub image: Box<str>,
    /// It runs a client, a proxy or nothing, whatever its image.
    pub is_tool: bool,
}

/// The hard constraints on where a pod may run.
#[derive(Debug, Default)]
pub(crate) struct Placement {
    pub node_labels: Labels,
    pub node_affinity: Option<NodeSelector>,
    pub anti_affinity: Vec<AntiAffinity>,
    pub tolerations: Vec<Toleration>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AntiAffinity {
    pub label_selector: Option<Selector>,
    pub topology_key: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Toleration {
    key: Box<str>,
    operator: Box<str>,
    value: Box<str>,
    effect: Box<str>,
}

impl Toleration {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (&*self.operator == "Exists" || self.value == taint.value)
    }
}

impl Pod {
    pub fn is_finished(&self) -> bool {
        matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }

    pub fn is_terminating(&self) -> bool {
        self.meta.deleted.is_some()
    }

    /// Whether a budget counts it as healthy.
    pub fn is_healthy(&self) -> bool {
        self.ready && !self.is_terminating() && !self.is_finished()
    }
}

#[derive(Deserialize)]
struct RawPod<'a> {
    metadata: Meta,
    #[serde(borrow)]
    spec: Spec<'a>,
    #[serde(borrow, default, deserialize_with = "nullable")]
    status: Status<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a pod's spec")]
struct Spec<'a> {
    node_name: Option<Box<str>>,
    termination_grace_period_seconds: Option<i64>,
    #[serde(borrow)]
    containers: Option<Vec<RawContainer<'a>>>,
    volumes: Option<Vec<Volume>>,
    node_selector: Option<Labels>,
    affinity: Option<Affinity>,
    tolerations: Option<Vec<Toleration>>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a container")]
struct RawContainer<'a> {
    name: Box<str>,
    #[serde(borrow)]
    image: Text<'a>,
    #[serde(borrow)]
    command: Option<Vec<Text<'a>>>,
    #[serde(borrow)]
    args: Option<Vec<Text<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a volume")]
struct Volume {
    empty_dir: Option<IgnoredAny>,
    persistent_volume_claim: Option<ClaimSource>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClaimSource {
    claim_name: Box<str>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Affinity {
    node_affinity: Option<Required<NodeSelector>>,
    pod_anti_affinity: Option<Required<Vec<AntiAffinity>>>,
}

#[derive(Deserialize)]
struct Required<T> {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    required: Option<T>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "a pod's status")]
struct Status<'a> {
    phase: Option<Phase>,
    #[serde(borrow)]
    conditions: Option<Vec<Condition<'a>>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a condition")]
struct Condition<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    #[serde(borrow)]
    status: Text<'a>,
}

impl From<RawContainer<'_>> for Container {
    fn from(raw: RawContainer<'_>) -> Self {
        let last = |path: &'_ str| path.rsplit('/').next().unwrap_or_default().to_owned();
        let mut words = raw.command.iter().chain(&raw.args).flatten().take(2);
        let is_tool = words.any(|Text(word)| {
            matches!(last(word).as_str(), "etcdctl" | "etcdutl" | "grpc-proxy" | "gateway" | "sleep" | "tail")
        });
        let image = last(&raw.image.0).split([':', '@']).next().unwrap_or_default().into();
        Self { name: raw.name, image, is_tool }
    }
}

impl From<RawPod<'_>> for Pod {
    fn from(RawPod { metadata: meta, spec, status }: RawPod<'_>) -> Self {
        let conditions = status.conditions.unwrap_or_default();
        let has = |kind, value| conditions.iter().any(|c| c.r#type.0 == kind && c.status.0 == value);
        let volumes = spec.volumes.unwrap_or_default();
        let affinity = spec.affinity.unwrap_or_default();
        // Every pod has some of these, and a node with such a taint is no home for a replacement anyway.
        let mut tolerations = spec.tolerations.unwrap_or_default();
        tolerations.retain(|toleration| !toleration.key.starts_with("node.kubernetes.io/"));
        tolerations.shrink_to_fit();
        let anti_affinity = affinity.pod_anti_affinity.and_then(|affinity| affinity.required);
        let placement = Placement {
            node_labels: spec.node_selector.unwrap_or_default(),
            node_affinity: affinity.node_affinity.and_then(|affinity| affinity.required),
            anti_affinity: anti_affinity.unwrap_or_default(),
            tolerations,
        };
        let constrained = placement.node_labels.iter().next().is_some()
            || placement.node_affinity.is_some()
            || !placement.anti_affinity.is_empty()
            || !placement.tolerations.is_empty();
        let never_moves = meta.controller.as_ref().is_some_and(Owner::is_daemon_set);
        // The API server reads a negative period as one second.
        let grace = spec.termination_grace_period_seconds.unwrap_or(30).try_into().unwrap_or(1);
        Self {
            meta,
            node: spec.node_name.unwrap_or_default(),
            phase: status.phase.unwrap_or_default(),
            ready: has("Ready", "True"),
            unschedulable: has("PodScheduled", "False"),
            has_empty_dir: volumes.iter().any(|volume| volume.empty_dir.is_some()),
            grace: Duration::from_secs(grace),
            claims: volumes.into_iter().filter_map(|v| Some(v.persistent_volume_claim?.claim_name)).collect(),
            containers: spec.containers.unwrap_or_default().into_iter().map(Container::from).collect(),
            placement: (constrained && !never_moves).then(|| Box::new(placement)),
        }
    }
}
