//! `oom`.

use super::prelude::*;

/// Have the kernel kill members for lack of memory, each time that they have started, until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Oom {
    /// The members to kill.
    pub member: Role,
    /// How long the fault may take to take hold. Default: 60s.
    #[serde(default = "seconds::<60>")]
    pub timeout: Span,
}

impl ActionSpec for Oom {
    fn describe(&self) -> String {
        format!("run {} out of memory", self.member)
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(vec![Target::members(at, self.member)])
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::OwnCluster]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::KillsProcesses, Effect::Held]
    }

    fn samples() -> Vec<Sample> {
        vec![Sample::taking(1, Sample::ONE, |role| json!({"member": role}))]
    }
}
