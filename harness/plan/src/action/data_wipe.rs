//! `data-wipe`.

use super::prelude::*;

/// Empty members' data folders and kill their processes.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct DataWipe {
    /// The members that lose their data.
    pub member: Role,
    /// Delete their pods as well. Default: false.
    #[serde(default)]
    pub delete_pod: bool,
    /// Delete their claims and their pods, in place of emptying the folders. Default: false.
    #[serde(default)]
    pub delete_claim: bool,
    /// How long the fault may take to take hold. Default: 30s.
    #[serde(default = "seconds::<30>")]
    pub timeout: Span,
}

impl ActionSpec for DataWipe {
    fn describe(&self) -> String {
        format!("{} of {}", if self.delete_claim { "delete the claim" } else { "wipe the data" }, self.member)
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(vec![Target::members(at, self.member)])
    }

    fn needs(&self) -> Vec<Need> {
        let claims = self.delete_claim.then_some(Need::Feature(crate::ProfileFeature::Persistent));
        [Need::DataFolder, Need::OwnCluster].into_iter().chain(claims).collect()
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::WipesData]
    }

    fn samples() -> Vec<Sample> {
        vec![
            Sample::taking(1, Sample::ONE, |role| json!({"member": role})),
            Sample::taking(1, Sample::ONE, |role| json!({"member": role, "delete-pod": true})),
        ]
    }
}
