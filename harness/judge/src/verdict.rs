//! Verdicts, and the shape of `summary.json`.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Environment, KnownFailure, Nanos, run_name};
use serde::{Deserialize, Serialize};

use crate::size::Size;
use crate::span::seconds;

/// In the note of a known failure that is none any more.
pub(crate) const OUTDATED: &str = "passes, but is listed as a known failure";

/// The outcome of a check, a run or several runs. The order is that of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    /// It was waived, or does not apply.
    Skipped,
    /// The evidence shows that it held.
    Pass,
    /// The evidence shows neither that it held nor that it did not.
    Error,
    /// The evidence shows a violation.
    Fail,
}

impl Verdict {
    /// The verdict of a whole made of these parts. Nothing at all is a skip.
    pub fn of(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().max().unwrap_or(Self::Skipped)
    }
}

/// What a check concluded, before waivers and the state of the run are applied.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Finding {
    pub verdict: Verdict,
    pub message: String,
    pub size: Size,
    pub at: Option<Nanos>,
    pub detail: Vec<String>,
}

impl Finding {
    fn plain(verdict: Verdict, message: impl Into<String>) -> Self {
        Self { verdict, message: message.into(), size: Size::default(), at: None, detail: Vec::new() }
    }

    pub fn pass(message: impl Into<String>) -> Self {
        Self::plain(Verdict::Pass, message)
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::plain(Verdict::Error, message)
    }

    pub fn skipped(message: impl Into<String>) -> Self {
        Self::plain(Verdict::Skipped, message)
    }

    pub fn fail(size: Size, message: String, at: Nanos) -> Self {
        Self { size, at: Some(at), ..Self::plain(Verdict::Fail, message) }
    }

    /// Adds lines to its evidence.
    pub fn with(mut self, detail: impl IntoIterator<Item = String>) -> Self {
        self.detail.extend(detail);
        self
    }

    /// Gives no verdict in its place, if there is a reason to doubt it.
    pub fn unless(self, doubt: Option<String>) -> Self {
        doubt.map_or_else(|| self.clone(), |doubt| Self::error(format!("{doubt}: {}", self.message)))
    }

    /// As the check of this name reports it.
    pub fn report(self, name: &str, step: Option<(String, String)>) -> CheckReport {
        let (step_id, step) = step.unzip();
        let Self { verdict, message, size, at, detail } = self;
        let (name, at_seconds) = (name.to_owned(), at.map(seconds));
        CheckReport {
            name,
            verdict,
            message,
            size,
            at_seconds,
            step,
            step_id,
            detail,
            known: None,
            beyond_bound: false,
        }
    }
}

/// One check of one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The check's name.
    pub name: String,
    /// Its verdict.
    pub verdict: Verdict,
    /// What was found, in one line.
    pub message: String,
    /// How large the failure is.
    #[serde(default, skip_serializing_if = "Size::is_empty")]
    pub size: Size,
    /// When the violation began, in seconds on the run's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_seconds: Option<f64>,
    /// The step that was running then, or had run last, as in `step 2.1 (hold for 6s)`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// That step's position, such as `2.1`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step_id: Option<String>,
    /// The evidence, a line each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub detail: Vec<String>,
    /// The verdict that it had, where it counts as skipped because it is a known failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<Verdict>,
    /// Whether it is listed as a known failure, and fails because it is larger than that allows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub beyond_bound: bool,
}

impl CheckReport {
    /// The message, led by the size of a failure.
    pub fn headline(&self) -> String {
        if self.size.is_empty() { self.message.clone() } else { format!("[{}] {}", self.size, self.message) }
    }

    /// The verdict as the evidence gives it, known failure or not.
    pub(crate) fn real_verdict(&self) -> Verdict {
        self.known.unwrap_or(self.verdict)
    }

    fn lacks_size(&self) -> bool {
        self.real_verdict() == Verdict::Fail && self.size.is_empty()
    }
}

/// A time in which the store was not held to serve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Excuse {
    /// When it began, in seconds on the run's clock.
    pub at_seconds: f64,
    /// How long it lasted, apart from what an earlier one covers.
    pub seconds: f64,
    /// What the scenario asked for.
    pub reason: String,
}

/// One scenario on one operator.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunReport {
    /// The scenario's name.
    pub scenario: String,
    /// The profile's name.
    pub operator: String,
    /// Which of several runs of the scenario it is, from 1, where it is repeated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    /// The version of Kubernetes, where one was asked for. [`RunReport::environment`] has the one that ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubernetes: Option<String>,
    /// The longest gap between acknowledged writes, excused or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage_seconds: Option<f64>,
    /// How long after the last heal the store was healthy for good.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery_seconds: Option<f64>,
    /// The times that were excused, if the clients ever started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excused: Option<Vec<Excuse>>,
    /// When it began, in RFC 3339.
    pub started: String,
    /// How long it took, set-up included.
    pub seconds: f64,
    /// How long its clients ran, if they ever started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub load_seconds: Option<f64>,
    /// Whether an earlier attempt at it failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed_before: bool,
    /// The gravest verdict of its checks.
    pub verdict: Verdict,
    /// Its checks.
    pub checks: Vec<CheckReport>,
    /// What is worth knowing but decides no verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The seed of its random choices.
    pub seed: u64,
    /// A shell command that runs it again.
    pub rerun: String,
    /// Image IDs and versions, as far as set-up got.
    pub environment: Environment,
}

impl RunReport {
    /// The scenario's name, with the turn where it is repeated, and the version of Kubernetes that was asked for.
    pub fn title(&self) -> String {
        run_name(&self.scenario, self.turn, self.kubernetes.as_deref())
    }

    /// What it has in common with its repeats.
    pub(crate) fn subject(&self) -> String {
        run_name(&self.scenario, None, self.kubernetes.as_deref())
    }

    /// The version that the API server gave, if set-up got so far.
    pub(crate) fn server_version(&self) -> Option<&str> {
        self.environment.versions.get("kubernetes").map(String::as_str)
    }

    /// Takes a check's failure or error for a skip as far as it is known, or notes that it passes after all.
    pub fn excuse(&mut self, check: &str, KnownFailure { fails, reason, bound }: &KnownFailure) {
        let Some(found) = self.checks.iter_mut().find(|it| it.name == check) else { return };
        let (listed, bound) = (if *fails { Verdict::Fail } else { Verdict::Error }, Size(bound.clone()));
        if found.verdict == Verdict::Pass {
            self.notes.push(format!("{check} {OUTDATED}: {reason}"));
        }
        // A run that never got as far as a write has not shown the failure that is known.
        if found.real_verdict() != listed || self.outage_seconds.is_none() {
            return;
        }
        if !found.size.is_within(&bound) {
            found.message = format!("beyond the bound of its known failure ({bound}): {}", found.message);
            (found.verdict, found.known, found.beyond_bound) = (listed, None, true);
        } else if found.known.is_none() {
            found.message = format!("known failure ({reason}): {}", found.message);
            (found.verdict, found.known, found.beyond_bound) = (Verdict::Skipped, Some(listed), false);
            if bound.is_empty() && !found.size.is_empty() {
                let size = found.size.as_bound();
                self.notes.push(format!(
                    "{check} is known to fail at any size; `bound: {size}` would hold it to this one"
                ));
            }
        }
        self.verdict = Verdict::of(self.checks.iter().map(|it| it.verdict));
    }

    /// The check that failed first, and when on the run's clock.
    pub fn first_violation(&self) -> Option<(Nanos, &CheckReport)> {
        let failed = self.checks.iter().filter(|check| check.verdict == Verdict::Fail);
        failed.filter_map(|check| Some(((check.at_seconds? * 1e9) as Nanos, check))).min_by_key(|(at, _)| *at)
    }
}

/// The content of `summary.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The version of this format.
    pub format: u32,
    /// The runs, in the order in which they were made.
    pub runs: Vec<RunReport>,
}

impl Summary {
    /// A summary of these runs.
    pub fn new(runs: Vec<RunReport>) -> Self {
        Self { format: 1, runs }
    }

    /// Whether it has a failure with no size, as a summary of records of format 1 may.
    pub fn lacks_sizes(&self) -> bool {
        self.runs.iter().flat_map(|run| &run.checks).any(CheckReport::lacks_size)
    }

    /// Gives such failures the sizes that they have in a later judgement of the same records.
    pub fn take_sizes(&mut self, judged: &Self) {
        let judged: BTreeMap<String, &RunReport> = judged.runs.iter().map(|run| (run.title(), run)).collect();
        for run in &mut self.runs {
            let Some(same) = judged.get(&run.title()) else { continue };
            for check in run.checks.iter_mut().filter(|check| check.lacks_size()) {
                let same = same.checks.iter().find(|it| it.name == check.name);
                check.size = same.map(|it| it.size.clone()).unwrap_or_default();
            }
        }
    }

    /// Those of all its runs' API servers, as a list in words.
    pub(crate) fn server_versions(&self) -> Option<String> {
        let versions = BTreeSet::from_iter(self.runs.iter().filter_map(RunReport::server_version));
        (!versions.is_empty()).then(|| Vec::from_iter(versions).join(", "))
    }

    /// The gravest verdict of its runs.
    pub fn verdict(&self) -> Verdict {
        Verdict::of(self.runs.iter().map(|run| run.verdict))
    }
}
