//! `pod-kill`.

use super::prelude::*;

/// Kill members' processes and delete their pods.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PodKill {
    /// The members to kill.
    pub member: Role,
    /// How long the fault may take to take hold. Default: 30s.
    #[serde(default = "seconds::<30>")]
    pub timeout: Span,
}

impl ActionSpec for PodKill {
    fn describe(&self) -> String {
        format!("kill {}", self.member)
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(vec![Target::members(at, self.member)])
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::OwnCluster]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::KillsPods]
    }

    fn samples() -> Vec<Sample> {
        let roles = [Sample::SEVERAL, &[Role::Last, Role::All]].concat();
        vec![Sample::taking(3, &roles, |role| json!({"member": role}))]
    }
}
