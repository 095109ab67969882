//! `node-stop`.

use super::prelude::*;

/// Stop nodes, with everything on them.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NodeStop {
    /// The nodes to stop.
    pub node: NodeTarget,
    /// How they stop. Default: power-cut.
    #[serde(default)]
    pub mode: Stop,
    /// Keep what was written to quorate's volumes and not synced, which a stop without warning loses. Default: false.
    #[serde(default)]
    pub keep_unsynced: bool,
    /// How long each stage may take. Default: 2m.
    #[serde(default = "seconds::<120>")]
    pub timeout: Span,
}

/// How a node stops.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// Without warning, until a heal.
    #[default]
    PowerCut,
    /// Through the kubelet's graceful shutdown, and it starts again at once.
    Reboot,
    /// Without warning. Its Node is deleted, and no heal brings it back.
    ForGood,
}

impl ActionSpec for NodeStop {
    fn describe(&self) -> String {
        match self.mode {
            Stop::PowerCut => format!("cut the power of {}", self.node),
            Stop::Reboot => format!("reboot {}", self.node),
            Stop::ForGood => format!("lose {} for good", self.node),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        if self.keep_unsynced && self.mode == Stop::Reboot {
            return Err(at.key("keep-unsynced").error("a reboot syncs everything in any case").on_key());
        }
        Ok(Target::nodes(at, &self.node))
    }

    fn needs(&self) -> Vec<Need> {
        [Need::OwnCluster, Need::NodeController]
            .into_iter()
            .chain((self.mode == Stop::Reboot).then_some(Need::Dbus))
            .collect()
    }

    fn effects(&self) -> Vec<Effect> {
        match self.mode {
            Stop::PowerCut => vec![Effect::SilencesNodes, Effect::Held],
            Stop::Reboot => vec![Effect::RebootsNodes],
            Stop::ForGood => vec![Effect::LosesNodes],
        }
    }

    fn samples() -> Vec<Sample> {
        vec![
            Sample::taking(1, Sample::SEVERAL, |role| json!({"node": {"hosting": role}})),
            Sample::taking(1, Sample::ONE, |role| json!({"node": {"hosting": role}, "mode": "reboot"})),
            Sample::taking(1, Sample::ONE, |role| json!({"node": {"hosting": role}, "mode": "for-good"})),
        ]
    }
}
