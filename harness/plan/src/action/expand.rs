//! `expand`.

use super::prelude::*;
use crate::scalars::{Capacity, quantity};

/// Ask for another size of volume.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Expand {
    /// The new size of each member's volume.
    pub size: Capacity,
    /// Whether the members keep running. Default: online.
    #[serde(default)]
    pub mode: Mode,
    /// Expect a refusal. Default: false.
    #[serde(default)]
    pub refused: bool,
    /// How long it may take. Default: 3m.
    #[serde(default = "seconds::<180>")]
    pub timeout: Span,
}

/// How members are treated while their volumes grow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// They keep running.
    #[default]
    Online,
    /// They are all stopped.
    Offline,
}

impl ActionSpec for Expand {
    fn describe(&self) -> String {
        format!("ask for volumes of {}, {}", quantity(self.size.0), self.mode)
    }

    fn validate(&self, at: &YamlPath) -> Parsed<Vec<Target>> {
        Ok(Vec::from_iter((!self.refused).then(|| Target::Growth(at.clone(), self.size.0))))
    }

    fn needs(&self) -> Vec<Need> {
        vec![Need::DataFolder, Need::Expansion(self.mode)]
    }

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Expands]
    }

    fn samples() -> Vec<Sample> {
        let size = format!("{}Mi", Sample::VOLUME * 2);
        vec![
            Sample::taking_none(1, json!({"size": size})),
            Sample::taking_none(1, json!({"size": size, "mode": "offline"})),
        ]
    }
}
