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
    /// The member whose claim to change, in place of an `object`.
    pub claim_of: Option<Role>,
    /// A JSON merge patch. The values `$store`, `$namespace` and `$members` are filled in.
    pub merge: Value,
    /// Leave it when faults are healed. Default: false.
    #[serde(default)]
    pub keep: bool,
}

impl ActionSpec for Patch {
    fn describe(&self) -> String {
        match (&self.object, self.claim_of) {
            (Some(it), _) => format!("patch {} {}", it.kind, it.name),
            (_, Some(member)) => format!("patch the claim of {member}"),
            _ => "patch the store's resource".to_owned(),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        let claim = at.key("claim-of");
        if self.claim_of.is_some() && self.object.is_some() {
            return Err(claim.error("expected only one of `object` and `claim-of`").on_key());
        } else if matches!(self.claim_of, Some(Role::Minority | Role::Majority | Role::All)) {
            return Err(claim.error("expected one member").suggest("follower"));
        } else if self.merge.as_object().is_some_and(|fields| !fields.is_empty()) {
            return Ok(Vec::from_iter(self.claim_of.map(|role| Target::Members(claim, role))));
        }
        Err(at.key("merge").error("expected the fields to change, such as `{spec: {paused: true}}`"))
    }

    fn needs(&self) -> Vec<Need> {
        Vec::from_iter(self.claim_of.map(|_| Need::DataFolder))
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::ChangesObjects]
    }

    fn samples() -> Vec<Sample> {
        Vec::new()
    }
}
