//! `fill`.

use super::prelude::*;

/// Fill members' disks, or the store's quota, until a heal.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Fill {
    /// What to fill. Default: disk.
    #[serde(default)]
    pub space: Space,
    /// Whose disks. Default: all.
    pub member: Option<Role>,
    /// Leave it full when faults are healed. Default: false.
    #[serde(default)]
    pub keep: bool,
    /// How long it may take until writes fail. Default: 60s.
    #[serde(default = "seconds::<60>")]
    pub timeout: Span,
}

/// What can be filled.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Space {
    /// The members' volumes, with a file.
    #[default]
    Disk,
    /// The store's own limit, with old versions of one key.
    Quota,
}

impl Fill {
    /// The members that run out of room.
    pub fn role(&self) -> Role {
        self.member.unwrap_or(Role::All)
    }
}

impl ActionSpec for Fill {
    fn describe(&self) -> String {
        match self.space {
            Space::Disk => format!("fill the disk of {}", self.role()),
            Space::Quota => "fill the store's quota".to_owned(),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        if self.space == Space::Quota && self.member.is_some() {
            return Err(at.key("member").error("a quota fills on all members together").on_key());
        }
        Ok(vec![Target::Space(at.clone(), self.space), Target::members(at, self.role())])
    }

    fn needs(&self) -> Vec<Need> {
        match self.space {
            Space::Disk => vec![Need::DataFolder, Need::OwnCluster],
            Space::Quota => vec![Need::DataFolder],
        }
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Held]
    }

    fn samples() -> Vec<Sample> {
        vec![
            Sample::taking(1, Sample::ONE, |role| json!({"member": role})),
            Sample::taking(1, &[Role::All], |_| json!({"space": "quota"})),
        ]
    }
}
