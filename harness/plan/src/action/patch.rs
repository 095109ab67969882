//! `patch`.

use serde_json::Value;

use super::prelude::*;
use crate::ObjectRef;

/// Change some fields of an object until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Patch {
    /// The object to change. Default: the store's resource.
    pub object: Option<ObjectRef>,
    /// A JSON merge patch. The values `$store`, `$namespace` and `$members` are filled in.
    pub merge: Value,
    /// Leave it when faults are healed. Default: false.
    #[serde(default)]
    pub keep: bool,
}

impl ActionSpec for Patch {
    fn describe(&self) -> String {
        match &self.object {
            Some(it) => format!("patch {} {}", it.kind, it.name),
            None => "patch the store's resource".to_owned(),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        if self.merge.as_object().is_some_and(|fields| !fields.is_empty()) {
            return Ok(Vec::new());
        }
        Err(at.key("merge").error("expected the fields to change, such as `{spec: {paused: true}}`"))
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
