//! `kubelet-hang`.

use super::prelude::*;

/// Hang kubelets until a heal. Their containers keep running.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct KubeletHang {
    /// The nodes whose kubelets hang.
    pub node: NodeTarget,
    /// How they hang. Default: frozen.
    #[serde(default)]
    pub mode: Hang,
    /// How long the hang may take to show in their Leases. Default: 60s.
    #[serde(default = "seconds::<60>")]
    pub timeout: Span,
}

/// How a kubelet hangs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Hang {
    /// It is frozen through its cgroup while it runs.
    #[default]
    Frozen,
    /// It is restarted, and its start never ends.
    AtStart,
}

impl ActionSpec for KubeletHang {
    fn describe(&self) -> String {
        match self.mode {
            Hang::Frozen => format!("freeze the kubelet of {}", self.node),
            Hang::AtStart => format!("hang the kubelet of {} at its start", self.node),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(Target::nodes(at, &self.node))
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::OwnCluster, Need::NodeController]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::SilencesNodes, Effect::Held]
    }

    fn samples() -> Vec<Sample> {
        vec![
            Sample::taking(1, Sample::ONE, |role| json!({"node": {"hosting": role}})),
            Sample::taking(1, Sample::ONE, |role| json!({"node": {"hosting": role}, "mode": "at-start"})),
        ]
    }
}
