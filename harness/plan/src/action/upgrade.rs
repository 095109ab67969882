//! `upgrade`.

use super::prelude::*;

/// Go from the release of `--from` to that of `--set`.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Upgrade {
    /// How long it may take. Default: 5m.
    #[serde(default = "seconds::<300>")]
    pub timeout: Span,
}

impl ActionSpec for Upgrade {
    fn describe(&self) -> String {
        "upgrade the operator".to_owned()
    }

    fn validate(&self, _: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(vec![Target::Upgrade])
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::EarlierRelease, Need::OwnCluster]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::ChangesObjects]
    }

    fn samples() -> Vec<Sample> {
        Vec::new()
    }
}
