//! The commands that read files and need no engine: `check`, `list`, `validate` and `init`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use quorate_judge::judge_history;
use quorate_judge::report::{run_text, totals};

use super::{Exit, complain, problem, say};
use crate::run::{Reports, judge_folder, report_again};

pub fn check(path: &Path, out: Option<&Path>) -> miette::Result<Exit> {
    let reports = if path.is_dir() {
        judge_folder(path).map_err(problem)?
    } else {
        let mut reports = Reports::default();
        reports.place(0, judge_history(path).map_err(problem)?);
        reports
    };
    let summary = &reports.summary;
    summary.runs.iter().for_each(|run| say(run_text(run)));
    say(totals(summary));
    out.map(|out| report_again(&reports, path, out)).transpose().map_err(problem)?;
    Ok(summary.verdict().into())
}

pub fn list() -> miette::Result<Exit> {
    let scenarios = quorate_plan::builtin_scenarios()?;
    let mut suites: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    say("Scenarios");
    for scenario in &scenarios {
        say(format!("  {:<22} {}", scenario.name, scenario.about));
        scenario.suites.iter().for_each(|suite| suites.entry(suite).or_default().push(&scenario.name));
    }
    say("\nSuites");
    suites.iter().for_each(|(suite, members)| say(format!("  {suite:<22} {}", members.join(", "))));
    say("\nOperators");
    quorate_plan::builtin_profiles()?
        .iter()
        .for_each(|profile| say(format!("  {:<22} {}", profile.name, profile.about)));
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

/// Writes a profile to start from, but never over a file.
pub fn init(name: &str) -> miette::Result<Exit> {
    let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-';
    if !name.starts_with(|it: char| it.is_ascii_lowercase())
        || name.ends_with('-')
        || name.len() > 56
        || !name.chars().all(is_plain)
    {
        return Err(problem(format!(
            "`{name}` is no name of up to 56 lower-case letters, digits and inner dashes"
        )));
    }
    let file = format!("{name}.yaml");
    let text = include_str!("../../starter.yaml").replace("THIS_FILE", &file).replace("NAME", name);
    let written = std::fs::File::create_new(&file).and_then(|mut new| {
        new.write_all(text.as_bytes()).inspect_err(|_| drop(std::fs::remove_file(&file)))
    });
    written.map_err(|error| problem(format!("{file}: {error}")))?;
    say(format!(
        "wrote {file}: change the lines that it marks, and then\n  quorate run smoke --operator {file}"
    ));
    Ok(Exit::PASSED)
}
