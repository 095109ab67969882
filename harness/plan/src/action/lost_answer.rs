//! `lost-answer`.

use super::prelude::*;
use crate::WritePattern;

/// Let one of the operator's writes succeed, and answer it with an error.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct LostAnswer {
    /// The write to wait for.
    pub after: WritePattern,
    /// How long to wait for it. Default: 5m.
    #[serde(default = "seconds::<300>")]
    pub timeout: Span,
}

impl ActionSpec for LostAnswer {
    fn describe(&self) -> String {
        format!("lose the answer to {}", self.after)
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        self.after.validate(&at.key("after")).map(|()| Vec::new())
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::Operator, Need::OwnCluster, Need::ApiProxy]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::MisleadsOperator]
    }

    fn samples() -> Vec<Sample> {
        Vec::new()
    }
}
