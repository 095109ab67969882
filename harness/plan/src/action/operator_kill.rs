//! `operator-kill`.

use super::prelude::*;
use crate::WritePattern;

/// Kill the operator's process and delete its pod.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct OperatorKill {
    /// Wait for this write, and kill the operator before it has the answer. Default: kill it at once.
    pub after: Option<WritePattern>,
    /// How long to wait for the write, and then for a new pod to take over. Default: 5m.
    #[serde(default = "seconds::<300>")]
    pub timeout: Span,
}

impl ActionSpec for OperatorKill {
    fn describe(&self) -> String {
        format!(
            "kill the operator{}",
            self.after.as_ref().map(|it| format!(" after {it}")).unwrap_or_default()
        )
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        self.after.iter().try_for_each(|it| it.validate(&at.key("after"))).map(|()| Vec::new())
    }

    fn needs(&self) -> Vec<Need> {
        [Need::Operator, Need::OwnCluster]
            .into_iter()
            .chain(self.after.as_ref().map(|_| Need::ApiProxy))
            .collect()
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::KillsOperator]
    }

    fn samples() -> Vec<Sample> {
        vec![Sample::taking_none(1, json!({}))]
    }
}
