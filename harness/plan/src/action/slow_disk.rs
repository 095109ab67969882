//! `slow-disk`.

use super::Space;
use super::prelude::*;

/// Make members' volumes take only so many writes a second, until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct SlowDisk {
    /// The members whose volumes are slow.
    pub member: Role,
    /// How many writes each volume takes in a second, from 2 to 500. Give this or `stall`.
    pub iops: Option<u32>,
    /// Each volume takes one write a second, so that its member counts as lost. Default: false.
    #[serde(default)]
    pub stall: bool,
    /// How long it may take to measure the effect. Default: 30s.
    #[serde(default = "seconds::<30>")]
    pub timeout: Span,
}

impl ActionSpec for SlowDisk {
    fn describe(&self) -> String {
        match self.iops {
            Some(iops) => format!("slow the disk of {} to {iops} writes a second", self.member),
            None => format!("stall the disk of {}", self.member),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        match (self.iops, self.stall) {
            (Some(2..=500), false) | (None, true) => {
                Ok(vec![Target::Space(at.clone(), Space::Disk), Target::members(at, self.member)])
            }
            (Some(_), false) => Err(at
                .key("iops")
                .error("a slow disk takes 2 to 500 writes a second")
                .help("for less, write `stall: true`")),
            _ => Err(at.error("expected exactly one of `iops` and `stall: true`")),
        }
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::DataFolder, Need::OwnCluster]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Held]
    }

    fn samples() -> Vec<Sample> {
        vec![
            Sample::taking(
                1,
                &[Role::Leader, Role::Follower, Role::All],
                |role| json!({"member": role, "iops": 100}),
            ),
            Sample::taking(1, Sample::ONE, |role| json!({"member": role, "stall": true})),
        ]
    }
}
