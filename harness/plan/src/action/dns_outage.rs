//! `dns-outage`.

use super::prelude::*;

/// Leave every query to the cluster's DNS unanswered, until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct DnsOutage {
    /// How long the fault may take to take hold. Default: 30s.
    #[serde(default = "seconds::<30>")]
    pub timeout: Span,
}

impl ActionSpec for DnsOutage {
    fn describe(&self) -> String {
        "stop DNS".to_owned()
    }

    fn validate(&self, _: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(Vec::new())
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::OwnCluster]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::StopsDns, Effect::Held]
    }

    fn samples() -> Vec<Sample> {
        vec![Sample::taking_none(1, json!({}))]
    }
}
