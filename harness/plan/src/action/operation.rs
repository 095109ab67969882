//! `operation`.

use super::prelude::*;
use crate::Label;

/// Have the operator carry out one of the profile's operations.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Operation {
    /// Its name in the profile. quorate knows what `backup`, `restore`, `renew-certificates`, `rotate-authority` and
    /// `upgrade-store` must achieve.
    pub name: Label,
    /// How long each of its stages may take. Default: 3m.
    #[serde(default = "seconds::<180>")]
    pub timeout: Span,
}

/// What an operation must achieve, beside what its profile says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum OperationKind {
    /// A later restore has all that was acknowledged before this began.
    Backup,
    /// The store and its claims are deleted, and it returns from the last backup.
    Restore,
    /// Every member serves a new certificate.
    RenewCertificates,
    /// The same, from a new authority.
    RotateAuthority,
    /// Every member runs another version.
    UpgradeStore,
    /// Nothing more.
    #[strum(disabled)]
    Other,
}

impl OperationKind {
    /// The kind of the operation with this name.
    pub fn of(name: Label) -> Self {
        name.as_str().parse().unwrap_or(Self::Other)
    }
}

impl ActionSpec for Operation {
    fn describe(&self) -> String {
        format!("ask for the operation {}", self.name)
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(match OperationKind::of(self.name) {
            OperationKind::Backup => vec![Target::Backup],
            OperationKind::Restore => vec![Target::Restore(at.key("name")), Target::Deletion(at.clone())],
            OperationKind::UpgradeStore => vec![Target::Upgrade],
            _ => Vec::new(),
        })
    }

    fn needs(&self) -> Vec<Need> {
        let kind = OperationKind::of(self.name);
        let tls = matches!(kind, OperationKind::RenewCertificates | OperationKind::RotateAuthority);
        tls.then_some(Need::Tls).into_iter().chain([Need::Operation(self.name)]).collect()
    }

    fn effects(&self) -> Vec<Effect> {
        Vec::from_iter((OperationKind::of(self.name) == OperationKind::Restore).then_some(Effect::WipesData))
    }

    fn samples() -> Vec<Sample> {
        Vec::new()
    }
}
