//! How a profile identifies a store's members.

use std::collections::BTreeMap;

use quorate_evidence::input::parse_yaml;
use serde::Deserialize;

use crate::object::Pod;

const PLACEHOLDER: &str = "{name}";

/// How one operator's or chart's members are told from other pods.
///
/// A pod belongs to one store only. The most specific rule that matches it wins, and then the first.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct StoreRule {
    /// The profile's name, for the report.
    pub profile: String,
    /// What the members run.
    pub store: String,
    /// The labels of a member. A value may hold `{name}` once, which captures the cluster's name.
    pub selector: BTreeMap<String, String>,
    /// The container that runs the store. If unset, one whose name or image is the store's.
    pub container: Option<String>,
    /// Whether the operator works only if no budget covers its pods.
    #[serde(default)]
    pub forbids_budget: bool,
    /// The key and value of the label that marks voters. If unset, every member votes.
    pub voter_label: Option<(String, String)>,
}

impl StoreRule {
    /// A rule with nothing but a selector. Set the other fields as needed.
    pub fn new(
        profile: impl Into<String>,
        store: impl Into<String>,
        selector: BTreeMap<String, String>,
    ) -> Self {
        let (profile, store) = (profile.into(), store.into());
        Self { profile, store, selector, container: None, forbids_budget: false, voter_label: None }
    }

    /// The rules for well-known operators and charts.
    pub fn known() -> Vec<Self> {
        let rules = parse_yaml(include_str!("known.yaml")).ok().and_then(|mut all| all.pop());
        rules.and_then(|it| serde_json::from_value(it).ok()).expect("the tests parse this embedded file")
    }

    /// The name of the pod's cluster, if the pod is a member. It is the profile's if nothing captures one.
    pub(super) fn cluster_of<'p>(&'p self, pod: &'p Pod) -> Option<&'p str> {
        if !runs_in(&self.store, pod, self.container.as_deref()) {
            return None;
        }
        let mut name = None;
        for (key, pattern) in &self.selector {
            let value = pod.meta.labels.get(key)?;
            let agrees = match pattern.split_once(PLACEHOLDER) {
                Some((before, after)) => {
                    let captured = value.strip_prefix(before)?.strip_suffix(after)?;
                    *name.get_or_insert(captured) == captured
                }
                None => value == pattern,
            };
            if !agrees {
                return None;
            }
        }
        Some(name.unwrap_or(&self.profile))
    }

    /// Labels of an operator's own count most, then how much fixed text the values must have.
    pub(super) fn specificity(&self) -> (usize, usize) {
        let common =
            |key: &str| matches!(key, "app" | "name" | "release") || key.starts_with("app.kubernetes.io/");
        let own = self.selector.keys().filter(|key| !common(key)).count();
        (own, self.selector.values().map(|value| 1 + value.replace(PLACEHOLDER, "").len()).sum())
    }
}

/// Whether the pod serves this store. Backup jobs, clients and proxies share its labels and image.
pub(super) fn runs_in(store: &str, pod: &Pod, container: Option<&str>) -> bool {
    let is_store = |name: &str| matches!(name.strip_prefix(store), Some("" | "-server"));
    pod.containers.iter().any(|c| {
        !c.is_tool
            && container.map_or_else(|| is_store(&c.name) || is_store(&c.image), |name| *c.name == *name)
    }) && pod.meta.controller.as_ref().is_none_or(|owner| &*owner.kind != "Job")
}
