//! A file of known failures, with which a team adopts the suite and keeps a green build.

use std::collections::BTreeMap;
use std::path::Path;

use quorate_evidence::{Check, KnownFailure, Measure};
use serde::Deserialize;

use crate::Error;
use crate::scalars::{Name, Reason};
use crate::yaml::{Text, YamlPath};

/// The checks that are known not to pass, each with its reason.
#[derive(Debug, Clone, Default)]
pub struct Known(BTreeMap<String, BTreeMap<Check, KnownFailure>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u32,
    known: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    scenario: Name,
    #[serde(default)]
    fails: Vec<Check>,
    #[serde(default)]
    errors: Vec<Check>,
    reason: Reason,
    #[serde(default)]
    bound: BTreeMap<Measure, u64>,
}

impl Known {
    /// Reads and checks a file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let document = Text::read(path)?.document()?;
        document.check_version()?;
        let mut known = Self::default();
        let entries = document.decode::<File>()?.known;
        for (index, Entry { scenario, fails, errors, reason, bound }) in entries.into_iter().enumerate() {
            let at = YamlPath::ROOT.key("known").item(index);
            let refuse = |cause: String| Err(document.explain(at.error(cause)));
            if fails.is_empty() && errors.is_empty() {
                return refuse("expected a check in `fails` or `errors`".to_owned());
            }
            // Or a slip would leave a failure without the bound that its author believes it has.
            let measures = || fails.iter().flat_map(|check| check.measures());
            if let Some(stray) = bound.keys().find(|measure| !measures().any(|it| it == *measure)) {
                let names: Vec<String> = measures().map(|measure| measure.to_string()).collect();
                let cause = format!("no check in `fails` has a size in {stray}");
                let at = at.key("bound").key(&stray.to_string());
                return Err(document.explain(at.error(cause).among(&stray.to_string(), &names)));
            }
            let errors = errors.into_iter().map(|it| (it, false));
            for (check, fails) in fails.into_iter().map(|it| (it, true)).chain(errors) {
                let mut bound = bound.clone();
                bound.retain(|measure, _| fails && check.measures().contains(measure));
                let failure = KnownFailure { fails, reason: reason.0.clone(), bound };
                if known.0.entry(scenario.0.clone()).or_default().insert(check, failure).is_some() {
                    return refuse(format!("{check} of {} is listed already", scenario.0));
                }
            }
        }
        Ok(known)
    }

    /// Those of one scenario.
    pub fn of(&self, scenario: &str) -> BTreeMap<Check, KnownFailure> {
        self.0.get(scenario).cloned().unwrap_or_default()
    }
}
