//! `compact`.

use super::prelude::*;
use crate::WorkloadKind;

/// Have the store drop its history before the next deletion of a key. From then on, a client also watches from there.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Compact {
    /// How long to wait for a deletion. Default: 30s.
    #[serde(default = "seconds::<30>")]
    pub timeout: Span,
}

impl ActionSpec for Compact {
    fn describe(&self) -> String {
        "compact the store at a deletion".to_owned()
    }

    fn validate(&self, _: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(Vec::new())
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::Workload(WorkloadKind::Watches)]
    }

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn samples() -> Vec<Sample> {
        Vec::new()
    }
}
