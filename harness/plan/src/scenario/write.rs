//! How a scenario names a write of the operator's.

use std::fmt;
use std::num::NonZeroU32;

use quorate_evidence::{Verb, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::yaml::{Parsed, YamlPath};

/// A write that the operator makes in the store's namespace. A key that is left out matches any.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WritePattern {
    /// What it does. A patch is an update, and an eviction is a deletion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("enum" = ["create", "update", "delete"]))]
    pub verb: Option<Verb>,
    /// The plural of the object's kind, such as `pods`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    /// The object's name, or that with `*` for every number and generated part, as in `store-*`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A JSON pointer, of at most three keys, to something that the update changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<String>,
    /// The word that this becomes, for a field directly in the status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// Which of the writes that match, counted from the start of the step. Default: 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nth: Option<NonZeroU32>,
}

impl WritePattern {
    /// How deep the changes of an update are told apart.
    pub const DEPTH: usize = 3;

    /// Whether a write is of this sort, whichever of them it is.
    pub fn matches(&self, write: &Write) -> bool {
        let has_change = |pointer: &String| {
            let is_inside = |field: &String| format!("{field}/").starts_with(&format!("{pointer}/"));
            write
                .changes
                .iter()
                .any(|(field, value)| is_inside(field) && (self.to.is_none() || self.to == *value))
        };
        self.verb.is_none_or(|it| it == write.verb)
            && self.resource.as_ref().is_none_or(|it| *it == write.resource)
            && self.name.as_ref().is_none_or(|it| [&write.name, &write.pattern].contains(&it))
            && self.changes.as_ref().is_none_or(has_change)
    }

    /// Refuses what no write could match.
    pub(crate) fn validate(&self, at: &YamlPath) -> Parsed<()> {
        self.resource.iter().try_for_each(|it| require_plural(it, at))?;
        let keys: Vec<&str> = self.changes.iter().flat_map(|it| it.split('/')).collect();
        match keys[..] {
            [] | ["", "status", _] if self.to.is_none() || !keys.is_empty() => {}
            _ if self.to.is_some() => {
                return Err(at
                    .key("to")
                    .error("`to` needs `changes` to name a field directly in the status")
                    .on_key());
            }
            ["", ref rest @ ..] if (1..=Self::DEPTH).contains(&rest.len()) && !rest.contains(&"") => {}
            _ => {
                return Err(at
                    .key("changes")
                    .error("expected a JSON pointer of one to three keys, such as /spec/replicas"));
            }
        }
        match self.verb {
            Some(Verb::Create | Verb::Delete) if self.changes.is_some() => {
                Err(at.key("changes").error("only an update has `changes`").on_key())
            }
            _ => Ok(()),
        }
    }
}

/// Refuses a kind's name or a group where the `resource` under `at` should be.
pub(crate) fn require_plural(resource: &str, at: &YamlPath) -> Parsed<()> {
    let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-';
    if !resource.is_empty() && resource.chars().all(is_plain) {
        return Ok(());
    }
    Err(at
        .key("resource")
        .error(format!("`{resource}` is not a plural in lower case with no group, such as `pods`")))
}

impl fmt::Display for WritePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.verb {
            Some(Verb::Create) => "creation",
            Some(Verb::Update) => "update",
            Some(Verb::Delete) => "deletion",
            None => "write",
        };
        match self.nth.filter(|nth| nth.get() > 1) {
            Some(nth) => write!(f, "{what} number {nth}")?,
            None => write!(f, "the first {what}")?,
        }
        let object = Vec::from_iter(self.resource.iter().chain(&self.name).map(String::as_str)).join("/");
        let parts =
            [("of", Some(&object)), ("that changes", self.changes.as_ref()), ("to", self.to.as_ref())];
        for (words, part) in parts {
            part.iter().filter(|it| !it.is_empty()).try_for_each(|part| write!(f, " {words} {part}"))?;
        }
        Ok(())
    }
}
