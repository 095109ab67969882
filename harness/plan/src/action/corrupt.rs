//! `corrupt`.

use super::prelude::*;

/// Damage one file of each of some members, and kill their processes. The seed chooses the file and the place.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Corrupt {
    /// The members whose data is damaged.
    pub member: Role,
    /// What happens to the file. Default: flip.
    #[serde(default)]
    pub mode: Damage,
    /// The names of the files to choose from, such as `db` or `*`. Default: those of the store's Raft log.
    pub files: Option<String>,
    /// How long the fault may take to take hold. Default: 60s.
    #[serde(default = "seconds::<60>")]
    pub timeout: Span,
}

/// What happens to a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Damage {
    /// Every bit of one byte is inverted.
    #[default]
    Flip,
    /// It loses everything from one byte on.
    Truncate,
}

impl ActionSpec for Corrupt {
    fn describe(&self) -> String {
        let what = self.files.as_ref().map_or("the log".to_owned(), |files| format!("a file named {files}"));
        match self.mode {
            Damage::Flip => format!("flip a byte in {what} of {}", self.member),
            Damage::Truncate => format!("truncate {what} of {}", self.member),
        }
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        if self.files.as_ref().is_some_and(|it| it.is_empty() || it.contains(['/', '\0'])) {
            let error = at.key("files").error("expected the name of a file without its folder");
            return Err(error
                .help("it may have the wildcards `*` and `?`, and is looked for in all of `members.data`"));
        }
        Ok(vec![Target::members(at, self.member)])
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::DataFolder, Need::OwnCluster]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::WipesData]
    }

    fn samples() -> Vec<Sample> {
        vec![
            Sample::taking(1, Sample::ONE, |role| json!({"member": role})),
            // A leader that forgot the end of its log could vote for a member that lacks it too.
            Sample::taking(1, &[Role::Follower], |role| json!({"member": role, "mode": "truncate"})),
        ]
    }
}
