//! `apply`.

use serde_json::Value;

use super::prelude::*;

/// Create or change an object until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Apply {
    /// A Kubernetes object. The values `$store`, `$namespace` and `$members` are filled in.
    pub object: Value,
    /// Leave it when faults are healed. Default: false.
    #[serde(default)]
    pub keep: bool,
}

impl ActionSpec for Apply {
    fn describe(&self) -> String {
        let [kind, name] = [&self.object["kind"], &self.object["metadata"]["name"]]
            .map(|it| it.as_str().unwrap_or_default());
        format!("apply {kind} {name}")
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        crate::objects::check(&self.object, &at.key("object")).map(|()| Vec::new())
    }

    fn needs(&self) -> Vec<Need> {
        Vec::new()
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::ChangesObjects]
    }

    fn samples() -> Vec<Sample> {
        Vec::new()
    }
}
