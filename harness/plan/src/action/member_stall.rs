//! `member-stall`.

use super::prelude::*;

/// Suspend members' processes until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct MemberStall {
    /// The members to suspend.
    pub member: Role,
    /// How long the fault may take to take hold. Default: 30s.
    #[serde(default = "seconds::<30>")]
    pub timeout: Span,
}

impl ActionSpec for MemberStall {
    fn describe(&self) -> String {
        format!("stall {}", self.member)
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(vec![Target::members(at, self.member)])
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::OwnCluster]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Held]
    }

    fn samples() -> Vec<Sample> {
        vec![Sample::taking(1, Sample::SEVERAL, |role| json!({"member": role}))]
    }
}
