//! `api-outage`.

use super::prelude::*;

/// Take the control plane away from the nodes, the controllers and the operator, until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ApiOutage {
    /// How long the fault may take to take hold. Default: 30s.
    #[serde(default = "seconds::<30>")]
    pub timeout: Span,
}

impl ActionSpec for ApiOutage {
    fn describe(&self) -> String {
        "stop the control plane".to_owned()
    }

    fn validate(&self, _: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(Vec::new())
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::OwnCluster]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::StopsControlPlane, Effect::Held]
    }

    fn samples() -> Vec<Sample> {
        vec![Sample::taking_none(1, json!({}))]
    }
}
