//! Verdicts, and the shape of `summary.json`.

use std::fmt;

use quorate_evidence::{Environment, KnownFailure, Nanos};
use serde::{Deserialize, Serialize};

/// In the note of a known failure that is none any more.
pub(crate) const OUTDATED: &str = "passes, but is listed as a known failure";

/// The outcome of a check, a run or several runs. The order is that of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Skipped => "skipped",
            Self::Pass => "pass",
            Self::Error => "error",
            Self::Fail => "fail",
        })
    }
}

/// What a check concluded, before waivers and the state of the run are applied.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Finding {
    pub verdict: Verdict,
    pub message: String,
    pub at: Option<Nanos>,
    pub detail: Vec<String>,
}

impl Finding {
    fn plain(verdict: Verdict, message: impl Into<String>) -> Self {
        Self { verdict, message: message.into(), at: None, detail: Vec::new() }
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

    pub fn fail(message: String, at: Nanos, detail: Vec<String>) -> Self {
        Self { verdict: Verdict::Fail, message, at: Some(at), detail }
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
    /// When the violation began, in seconds on the run's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_seconds: Option<f64>,
    /// The step that was running then, or had run last, as in `step 2.1 (hold for 6s)`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The evidence, a line each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub detail: Vec<String>,
    /// The verdict that it had, where it counts as skipped because it is a known failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<Verdict>,
}

impl CheckReport {
    /// The place of [`CheckReport::step`] among the scenario's outermost steps, from 1.
    pub fn step_number(&self) -> Option<usize> {
        self.step.as_ref()?.strip_prefix("step ")?.split(['.', ' ']).next()?.parse().ok()
    }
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
    /// The longest gap between acknowledged writes, excused or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage_seconds: Option<f64>,
    /// How long after the last heal the store was healthy for good.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery_seconds: Option<f64>,
    /// When it began, in RFC 3339.
    pub started: String,
    /// How long it took, set-up included.
    pub seconds: f64,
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
    /// The scenario's name, with the turn where it is repeated.
    pub fn title(&self) -> String {
        self.turn.map_or_else(|| self.scenario.clone(), |turn| format!("{}.{turn}", self.scenario))
    }

    /// Takes a check's failure or error for a skip, or notes that it passes after all.
    pub fn excuse(&mut self, check: &str, KnownFailure { fails, reason }: &KnownFailure) {
        let Some(found) = self.checks.iter_mut().find(|it| it.name == check) else { return };
        // A run that never got as far as a write has not shown the failure that is known.
        if found.verdict == if *fails { Verdict::Fail } else { Verdict::Error }
            && self.outage_seconds.is_some()
        {
            found.message = format!("known failure ({reason}): {}", found.message);
            found.known = Some(std::mem::replace(&mut found.verdict, Verdict::Skipped));
            self.verdict = Verdict::of(self.checks.iter().map(|it| it.verdict));
        } else if found.verdict == Verdict::Pass {
            self.notes.push(format!("{check} {OUTDATED}: {reason}"));
        }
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

    /// The gravest verdict of its runs.
    pub fn verdict(&self) -> Verdict {
        Verdict::of(self.runs.iter().map(|run| run.verdict))
    }
}
