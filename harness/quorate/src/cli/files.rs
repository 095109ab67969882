//! The commands that read files and need no engine: `check`, `list` and `validate`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use quorate_judge::judge_history;
use quorate_judge::report::{run_text, totals};

use super::{Exit, complain, problem, say};
use crate::run::{Reports, judge_folder};

pub fn check(path: &Path, out: Option<&Path>) -> miette::Result<Exit> {
    let reports = if path.is_dir() {
        judge_folder(path).map_err(problem)?
    } else {
        Reports::new(vec![judge_history(path).map_err(problem)?])
    };
    let summary = &reports.summary;
    summary.runs.iter().for_each(|run| say(run_text(run)));
    say(totals(summary));
    out.map(|out| reports.write(out)).transpose().map_err(problem)?;
    Ok(summary.verdict().into())
}

pub fn list() -> miette::Result<Exit> {
    let scenarios = quorate_plan::builtin_scenarios()?;
    let mut suites: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    say("Scenarios");
    for scenario in &scenarios {
        say(format!("  {:<18} {}", scenario.name, scenario.about));
        scenario.suites.iter().for_each(|suite| suites.entry(suite).or_default().push(&scenario.name));
    }
    say("\nSuites");
    suites.iter().for_each(|(suite, members)| say(format!("  {suite:<18} {}", members.join(", "))));
    say("\nOperators");
    quorate_plan::builtin_profiles()?
        .iter()
        .for_each(|profile| say(format!("  {:<18} {}", profile.name, profile.about)));
    Ok(Exit::PASSED)
}

pub fn validate(files: &[PathBuf]) -> Exit {
    let mut exit = Exit::PASSED;
    for file in files {
        match quorate_plan::validate(file) {
            Ok(what) => say(format!("{}: valid {what}", file.display())),
            Err(error) => {
                complain(&error.into());
                exit = Exit::NO_VERDICT;
            }
        }
    }
    exit
}
