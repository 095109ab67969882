//! `recreate`.

use super::prelude::*;

/// Delete the store's resource, wait until its members are gone, and make it again.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Recreate {
    /// Delete the members' claims too, if the operator leaves them. Default: false.
    #[serde(default)]
    pub delete_claims: bool,
    /// How long the deletion may take, and how long the return. Default: 3m.
    #[serde(default = "seconds::<180>")]
    pub timeout: Span,
}

impl ActionSpec for Recreate {
    fn describe(&self) -> String {
        format!(
            "delete the store{}, and make it again",
            if self.delete_claims { " and its claims" } else { "" }
        )
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(vec![Target::Deletion(at.clone())])
    }

    fn needs(&self) -> Vec<Need> {
        Vec::new()
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::WipesData]
    }

    fn samples() -> Vec<Sample> {
        Vec::new()
    }
}
