//! `kubelet-rollout`.

use super::prelude::*;
use crate::scalars::Share;

/// Hang the workers' kubelets at their restart, batch by batch, until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct KubeletRollout {
    /// The share of the workers in each batch, rounded up.
    pub batch: Share,
    /// Ask each batch's kubelets for their health, and halt if one does not answer. Default: false.
    #[serde(default)]
    pub gate: bool,
    /// How long Kubernetes may take to answer each batch. Default: 10m.
    #[serde(default = "seconds::<600>")]
    pub timeout: Span,
}

impl ActionSpec for KubeletRollout {
    fn describe(&self) -> String {
        let gate = if self.gate { "a" } else { "no" };
        format!("roll out a kubelet that hangs, {}% at a time, with {gate} health gate", self.batch.0)
    }

    fn validate(&self, _: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(Vec::new())
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::OwnCluster, Need::NodeController]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::SilencesNodes, Effect::Held]
    }

    fn samples() -> Vec<Sample> {
        // It takes one worker, since the gate halts it there.
        vec![Sample::taking(1, &[Role::Random], |_| json!({"batch": "1%", "gate": true}))]
    }
}
