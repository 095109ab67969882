//! `operator-kill`.

use super::prelude::*;

/// Kill the operator's process and delete its pod.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct OperatorKill {
    /// How long a new pod may take to run. Default: 5m.
    #[serde(default = "seconds::<300>")]
    pub timeout: Span,
}

impl ActionSpec for OperatorKill {
    fn describe(&self) -> String {
        "kill the operator".to_owned()
    }

    fn validate(&self, _: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(Vec::new())
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::Operator, Need::OwnCluster]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::KillsOperator]
    }

    fn samples() -> Vec<Sample> {
        vec![Sample::taking_none(1, json!({}))]
    }
}
