//! `stale-watch`.

use super::prelude::*;
use crate::scenario::require_plural;

/// Hold back the operator's watches of one resource, from their next event in the store's namespace on.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct StaleWatch {
    /// The plural of the kind, such as `pods`.
    pub resource: String,
    /// How long to hold them. Default: 10s.
    #[serde(rename = "for", default = "seconds::<10>")]
    pub time: Span,
    /// End as soon as an object has a second event, and drop its first. Default: false.
    #[serde(default)]
    pub drop: bool,
    /// How long to wait for the first event. Default: 5m.
    #[serde(default = "seconds::<300>")]
    pub timeout: Span,
}

impl ActionSpec for StaleWatch {
    fn describe(&self) -> String {
        match self.drop {
            true => format!("drop an event of the operator's watch on {}", self.resource),
            false => format!(
                "hold back the operator's watch on {} for {}",
                self.resource,
                humantime::format_duration(self.time.0)
            ),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        require_plural(&self.resource, at).map(|()| Vec::new())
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
