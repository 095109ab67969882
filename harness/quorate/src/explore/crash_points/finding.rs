//! A trial that failed, as a short scenario and a report for the operator's maintainer.

use std::fs;
use std::path::{Path, PathBuf};

use quorate_evidence::{Check, EndState, Event, Record};
use quorate_judge::report::{narrate, run_text};
use quorate_judge::{RunReport, Verdict};

use super::points::Survey;
use super::trial::Trial;
use crate::explore::{Error, FILE};
use crate::util::secrets::mask;

/// How many writes of each run a report lists.
const WRITES: usize = 60;

pub(crate) struct Finding {
    pub about: String,
    pub check: String,
    pub message: String,
    pub report: PathBuf,
    pub rerun: String,
}

/// Writes both files into the trial's folder. A failure is no finding unless the trial's own fault came before it.
pub(super) fn write(
    trial: &Trial<'_>,
    run: &RunReport,
    undisturbed: &Survey,
    folder: &Path,
) -> Result<Option<Finding>, Error> {
    let Some((at, check)) = run.first_violation().filter(|_| run.verdict == Verdict::Fail) else {
        return Ok(None);
    };
    let record = Record::read(folder)?;
    let is_own =
        |event: &Event| matches!(event, Event::FaultStarted(it) if it.step == "1.1" && trial.point.is_some());
    if !record.events.iter().any(|it| it.at_ns <= at && is_own(&it.event)) {
        return Ok(None);
    }
    // Only what differed, so that the file still tells once the operator has changed in other ways.
    let found = Survey::of(&record).objects;
    let differing =
        record.header.end_state.as_ref().filter(|_| check.name == Check::EndState.name()).map(|all| {
            let has = all.differences(&found).into_iter().map(|it| (it.statement.to_owned(), it.expected));
            EndState { has: has.collect(), nothing_else_but: None }
        });
    let [file, report] = ["finding.yaml", "finding.md"].map(|name| folder.join(name));
    let rerun = run.rerun.replacen(&format!("/{FILE}"), "/finding.yaml", 1);
    for (path, text) in
        [(&file, trial.text(differing.as_ref())), (&report, tell(trial, run, &record, undisturbed, &rerun))]
    {
        // One that a resumed search finds there may have been edited.
        if path.exists() {
            continue;
        }
        fs::write(path, mask(&text).as_bytes())
            .map_err(|cause| crate::run::Error::Io(path.clone(), cause))?;
    }
    Ok(Some(Finding {
        about: trial.about(),
        check: check.name.clone(),
        message: check.message.clone(),
        report,
        rerun,
    }))
}

fn tell(trial: &Trial<'_>, run: &RunReport, record: &Record, undisturbed: &Survey, rerun: &str) -> String {
    // Indented, so that nothing in it is taken for Markdown.
    let block = |text: &str| String::from_iter(text.split(['\n', '\r']).map(|line| format!("    {line}\n")));
    let list = |lines: Vec<String>| {
        let more = lines.len().checked_sub(WRITES + 1).map(|more| format!("and {} more", more + 1));
        block(&Vec::from_iter(lines.into_iter().take(WRITES).chain(more)).join("\n"))
    };
    let steps = record.events.iter().skip_while(|it| !matches!(it.event, Event::StepStarted { .. }));
    let story = steps.filter_map(|it| {
        let text = match &it.event {
            Event::OperatorWrite(write) => write.to_string(),
            Event::FaultStarted(_) => format!("*** {}", narrate(&it.event)?),
            _ => return None,
        };
        Some(format!("+{:.1}s {text}", it.at_ns as f64 / 1e9))
    });
    let images =
        run.environment.images.iter().map(|(role, image)| format!("{role}: {} ({})", image.name, image.id));
    format!(
        "# {}\n\nThe scenario `{}` passed twice, and failed with this one change:\n\n{}\n\
         ## What failed\n\n{}\n\
         ## What the operator wrote\n\nThe lines with stars are quorate's faults. The logs of each of the operator's pods are in `logs`.\n\n{}\n\
         ## What it writes when it is left alone\n\n{}\n\
         ## To run it again\n\n{}\nIt ran on these images:\n\n{}",
        trial.name,
        trial.base.name,
        block(&trial.about()),
        block(&run_text(run)),
        list(story.collect()),
        list(undisturbed.writes.iter().map(ToString::to_string).collect()),
        block(rerun),
        list(images.collect()),
    )
}
