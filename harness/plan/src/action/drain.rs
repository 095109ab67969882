//! `drain`.

use super::prelude::*;

/// Cordon nodes and evict their pods, as kubectl does. They stay cordoned until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Drain {
    /// The nodes to drain, one after another.
    pub node: NodeTarget,
    /// How long the drain may take. Default: 60s.
    #[serde(default = "seconds::<60>")]
    pub timeout: Span,
    /// Whether a PodDisruptionBudget may hold the drain back until the timeout. Default: false.
    #[serde(default)]
    pub may_block: bool,
    /// Evict pods that have no controller. Default: false.
    #[serde(default)]
    pub force: bool,
    /// Pass over the pods of DaemonSets. Default: true.
    #[serde(default = "yes")]
    pub ignore_daemonsets: bool,
    /// Evict pods that have emptyDir volumes. Default: true.
    #[serde(default = "yes")]
    pub delete_emptydir_data: bool,
    /// How long pods get to stop. Default: each pod's own period.
    pub grace_period: Option<Span>,
}

fn yes() -> bool {
    true
}

impl Drain {
    /// With the default options.
    pub fn new(node: NodeTarget, timeout: Span) -> Self {
        Self {
            node,
            timeout,
            may_block: false,
            force: false,
            ignore_daemonsets: yes(),
            delete_emptydir_data: yes(),
            grace_period: None,
        }
    }
}

impl ActionSpec for Drain {
    fn describe(&self) -> String {
        format!("drain {}", self.node)
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(Target::nodes(at, &self.node))
    }

    fn needs(&self) -> Vec<Need> {
        Vec::from_iter(self.may_block.then_some(Need::NoSpareWorker))
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Drains, Effect::Held]
    }

    fn samples() -> Vec<Sample> {
        vec![Sample::taking(3, Sample::ONE, |role| json!({"node": {"hosting": role}}))]
    }
}
