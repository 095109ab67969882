//! `rollout`.

use super::prelude::*;

/// Have the operator restart every member.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rollout {
    /// How long it may take. Default: 5m.
    #[serde(default = "seconds::<300>")]
    pub timeout: Span,
}

impl ActionSpec for Rollout {
    fn describe(&self) -> String {
        "roll out a change to every member".to_owned()
    }

    fn validate(&self, _: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(Vec::new())
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::RolloutField]
    }

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn samples() -> Vec<Sample> {
        vec![Sample::taking_none(2, json!({}))]
    }
}
