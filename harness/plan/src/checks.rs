//! The `checks:` section, which scenarios and profiles share.

use std::borrow::Cow;
use std::collections::BTreeMap;

use quorate_evidence::{Check, Limits, Planned};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use strum::{EnumMessage, VariantArray};

use crate::scalars::{Reason, Span};
use crate::yaml::{Parsed, YamlPath};

/// By the check's name. Every check is on unless it is waived.
#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct Checks(BTreeMap<String, Settings>);

/// The keys of any check. Each limit belongs to the one that [`Settings::limits`] names.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// Turns the check off. Reports print this reason.
    waive: Option<Reason>,
    /// How long the store may commit nothing while it elects a leader.
    election_allowance: Option<Span>,
    /// The gap between acknowledged writes must be shorter than this.
    max_gap: Option<Span>,
    /// The time to recover after a heal.
    within: Option<Span>,
    /// How long the status may claim health that is gone. `gate-true` uses it too.
    lag: Option<Span>,
    /// An answer that takes longer is too slow, however slow the calm start was. `service` uses it too.
    max_latency: Option<Span>,
}

/// A limit's check, its key, its value if it is given, and its place among the limits.
type Limit = (Check, &'static str, Option<Span>, fn(&mut Limits) -> &mut u64);

impl Settings {
    fn limits(&self) -> [Limit; 5] {
        [
            (Check::Quorum, "election-allowance", self.election_allowance, |it| {
                &mut it.election_allowance_ms
            }),
            (Check::Available, "max-gap", self.max_gap, |it| &mut it.max_gap_ms),
            (Check::Converges, "within", self.within, |it| &mut it.recovery_ms),
            (Check::StatusTrue, "lag", self.lag, |it| &mut it.status_lag_ms),
            (Check::Responsive, "max-latency", self.max_latency, |it| &mut it.max_latency_ms),
        ]
    }
}

impl Checks {
    /// Refuses an unknown check, and a limit under another check than its own.
    pub fn validated(self) -> Parsed<Self> {
        let names: Vec<&str> = Check::VARIANTS.iter().map(|check| check.name()).collect();
        for (name, settings) in &self.0 {
            let at = YamlPath::ROOT.key("checks").key(name);
            if !names.contains(&name.as_str()) {
                let error = at.error(format!("in `checks`: unknown key `{name}`")).on_key();
                return Err(error.among(name, &names));
            }
            let is_misplaced = |(check, _, span, _): &Limit| span.is_some() && check.name() != name;
            if let Some((check, key, ..)) = settings.limits().into_iter().find(is_misplaced) {
                let error = at.key(key).error(format!("in `{name}`: unknown key `{key}`")).on_key();
                return Err(error.help(format!("it is a key of `{check}`")));
            }
        }
        Ok(self)
    }

    /// Every check, with these waivers or else those of `fallback`.
    pub fn planned(&self, fallback: &Self) -> Vec<Planned> {
        let waiver =
            |check: Check| [self, fallback].iter().find_map(|it| it.0.get(check.name())?.waive.clone());
        Check::VARIANTS.iter().map(|&check| Planned { check, waived: waiver(check).map(|it| it.0) }).collect()
    }

    /// `limits`, with those that are set here replaced.
    pub fn apply(&self, mut limits: Limits) -> Limits {
        for (_, _, span, place) in self.0.values().flat_map(Settings::limits) {
            span.into_iter().for_each(|span| *place(&mut limits) = span.0.as_millis() as u64);
        }
        limits
    }
}

impl JsonSchema for Checks {
    fn schema_name() -> Cow<'static, str> {
        "Checks".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let any = Settings::json_schema(generator).to_value();
        let entry = |check: &Check| {
            let mut schema = any.clone();
            for (_, key, ..) in Settings::default().limits().into_iter().filter(|it| it.0 != *check) {
                schema["properties"].as_object_mut().map(|keys| keys.remove(key));
            }
            schema["description"] = json!(check.get_documentation());
            (check.name().to_owned(), schema)
        };
        json_schema!({
            "description": "Limits and waivers. Every check is on unless it is waived.",
            "type": "object",
            "additionalProperties": false,
            "properties": Check::VARIANTS.iter().map(entry).collect::<Map<String, Value>>(),
        })
    }
}
