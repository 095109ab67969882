//! One release of one operator: what its `subject.yaml` says, and the runs in the summaries beside that.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use quorate_evidence::Check;
use quorate_evidence::input::{YamlError, parse_yaml};
use quorate_judge::{RunReport, Summary, Verdict};
use quorate_plan::{Plan, Profile, Scenario, read_text};
use serde::Deserialize;

use crate::Error;
use crate::tally::verdict;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    /// With its version.
    pub title: String,
    pub about: String,
    profile: String,
    /// The values that decide which scenarios apply.
    #[serde(default)]
    set: BTreeMap<String, String>,
    /// Those of an earlier release, without which no scenario upgrades the operator.
    #[serde(default)]
    from: BTreeMap<String, String>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub runs: Vec<Run>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Finding {
    pub title: String,
    /// The names of those that show it.
    pub scenarios: Vec<String>,
    pub fails: Vec<Check>,
    /// A scenario that differs in what the finding blames, and passes.
    pub control: Option<String>,
    pub cause: String,
    /// Whether a public report of it exists.
    pub report: String,
}

pub struct Run {
    pub origin: Origin,
    pub report: RunReport,
}

/// The command that made a summary, which the file's name tells.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Run,
    Explore,
    CrashPoints(String),
}

impl Origin {
    /// What follows a dot only tells one file from another.
    fn of(file: &Path) -> Self {
        let name = file.file_prefix().unwrap_or_default().to_string_lossy();
        match name.strip_prefix("crash-points-") {
            Some(scenario) => Self::CrashPoints(scenario.to_owned()),
            None if name == "explore" => Self::Explore,
            None => Self::Run,
        }
    }
}

fn at<E: Display>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::File(path.to_owned(), cause.to_string())
}

fn entries(folder: &Path) -> Result<BTreeSet<PathBuf>, Error> {
    fs::read_dir(folder).and_then(|all| all.map(|it| Ok(it?.path())).collect()).map_err(at(folder))
}

pub fn read_all(folder: &Path) -> Result<Vec<Subject>, Error> {
    entries(folder)?.iter().map(|it| Subject::read(it)).collect()
}

impl Subject {
    fn read(folder: &Path) -> Result<Self, Error> {
        let file = folder.join("subject.yaml");
        let placed = |YamlError { position, cause }| match position {
            Some((line, _)) => format!("line {line}: {cause}"),
            None => cause,
        };
        let documents =
            parse_yaml(&read_text(&file).map_err(Box::new)?).map_err(placed).map_err(at(&file))?;
        let first = documents.into_iter().next().unwrap_or_default();
        let mut subject: Self = serde_path_to_error::deserialize(first).map_err(at(&file))?;
        let mut seen = BTreeSet::new();
        for file in entries(folder)?.iter().filter(|it| it.extension().is_some_and(|it| it == "json")) {
            let summary: Summary =
                serde_json::from_str(&read_text(file).map_err(Box::new)?).map_err(at(file))?;
            // One that was skipped or never begun is no run.
            for report in
                summary.runs.into_iter().filter(|run| run.seconds > 0.0 && verdict(run) != Verdict::Skipped)
            {
                if report.operator != subject.profile {
                    return Err(at(file)(format!("{} is a run of {}", report.title(), report.operator)));
                }
                // A resumed run's summary repeats the runs that it kept.
                if seen.insert((report.title(), report.started.clone())) {
                    subject.runs.push(Run { origin: Origin::of(file), report });
                }
            }
        }
        Ok(subject)
    }

    pub fn takes(&self, scenario: &Scenario) -> Result<bool, Error> {
        let set = Vec::from_iter(self.set.clone());
        let plan = Profile::find(&self.profile).and_then(|profile| Plan::new(scenario, &profile, &set, None));
        let plan = plan.and_then(|plan| plan.upgrading_from(&Vec::from_iter(self.from.clone())));
        Ok(plan.map_err(Box::new)?.skipped().is_none())
    }

    pub fn runs_from(&self, origin: &Origin) -> impl Iterator<Item = &RunReport> {
        self.runs.iter().filter(move |run| run.origin == *origin).map(|run| &run.report)
    }

    pub fn runs_of(&self, scenario: &str) -> impl Iterator<Item = &RunReport> {
        self.runs.iter().map(|run| &run.report).filter(move |run| run.scenario == scenario)
    }
}
