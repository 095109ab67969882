//! The reports over a set of records.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use quorate_evidence::{EVENTS_FILE, HISTORY_FILE, Nanos, Record};
use quorate_judge::report::{Exhibit, LogLine, html, junit, markdown};
use quorate_judge::{RunReport, Summary, judge};

use super::Draft;
use super::ours::{HTML, JUNIT, MARKDOWN, SUMMARY};
use crate::run::Error;
use crate::util::secrets::mask;

/// The lines of each log that are shown: the nearest few, if they are this near.
const LOG_LINES: usize = 6;
const LOG_REACH: Nanos = 5_000_000_000;
const LOG_WIDTH: usize = 320;

pub(crate) struct Reports {
    pub summary: Summary,
    exhibits: Vec<Exhibit>,
    /// The files of each run's record.
    files: Vec<Vec<PathBuf>>,
}

impl Default for Reports {
    fn default() -> Self {
        Self { summary: Summary::new(Vec::new()), exhibits: Vec::new(), files: Vec::new() }
    }
}

impl Reports {
    /// Takes a run that has no record, or no whole one yet, as the run of this index or else as a further one.
    pub fn place(&mut self, index: usize, run: RunReport) {
        place(&mut self.exhibits, index, Exhibit::default());
        place(&mut self.files, index, Vec::new());
        place(&mut self.summary.runs, index, run);
    }

    /// Does the same with the record in `folder`, which the reports' readers will find at `kept_at`.
    pub fn judge(&mut self, index: usize, folder: &Path, kept_at: &Path) -> Result<(), Error> {
        let record = Record::read(folder)?;
        let run = judge(&record);
        let logs =
            run.first_violation().map(|(at, _)| log_lines(folder, &run.started, at)).unwrap_or_default();
        place(&mut self.exhibits, index, Exhibit::new(&run, &record, &logs));
        place(&mut self.files, index, [EVENTS_FILE, HISTORY_FILE].map(|name| kept_at.join(name)).into());
        place(&mut self.summary.runs, index, run);
        Ok(())
    }

    /// Adds the reports to a draft of the folder `dir`.
    pub(in crate::run) fn write(&self, draft: &Draft<'_>, dir: &Path) -> Result<(), Error> {
        // These paths are all that does not come from a record, and so has not been masked.
        let shown = |path: &PathBuf| PathBuf::from(&*mask(&path.to_string_lossy()));
        let evidence = |files: &Vec<PathBuf>| [dir.join(HTML)].iter().chain(files).map(shown).collect();
        let evidence: Vec<Vec<PathBuf>> = self.files.iter().map(evidence).collect();
        draft.make(JUNIT, |file| fs::write(file, junit(&self.summary, &evidence)?))?;
        draft.make(SUMMARY, |file| fs::write(file, serde_json::to_string_pretty(&self.summary)? + "\n"))?;
        draft.make(MARKDOWN, |file| fs::write(file, markdown(&self.summary)))?;
        draft.make(HTML, |file| fs::write(file, html(&self.summary, &self.exhibits)?))
    }
}

fn place<T>(items: &mut Vec<T>, index: usize, item: T) {
    match items.get_mut(index) {
        Some(place) => *place = item,
        None => items.push(item),
    }
}

/// The pods' log lines around a time, in time order. Logs decide nothing, so one that cannot be read is left out.
fn log_lines(folder: &Path, started: &str, at: Nanos) -> Vec<LogLine> {
    let entries = |dir: PathBuf| fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let Ok(zero) = humantime::parse_rfc3339(started) else { return Vec::new() };
    let mut all = Vec::new();
    for pod in entries(folder.join("logs")) {
        let name = pod.file_name().unwrap_or_default().to_string_lossy().into_owned();
        // The folder's name ends in a part of the pod's UID.
        let source = name.rsplit_once('-').map_or(name.as_str(), |(pod, _)| pod);
        let parse = |line: String| {
            let (stamp, text) = line.split_once(' ')?;
            let elapsed = humantime::parse_rfc3339(stamp).ok()?.duration_since(zero).ok()?;
            let at_ns = Nanos::try_from(elapsed.as_nanos()).ok().filter(|it| it.abs_diff(at) <= LOG_REACH)?;
            Some(LogLine { at_ns, source: source.to_owned(), text: text.chars().take(LOG_WIDTH).collect() })
        };
        let logs = entries(pod.clone()).filter_map(|log| File::open(log).ok());
        let lines = logs.flat_map(|log| BufReader::new(log).lines().map_while(Result::ok));
        let mut near: Vec<LogLine> = lines.filter_map(parse).collect();
        near.sort_by_key(|line| line.at_ns.abs_diff(at));
        all.extend(near.into_iter().take(LOG_LINES));
    }
    all.sort();
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_lines_of_each_pod_are_put_on_the_runs_clock() {
        let dir = tempfile::tempdir().unwrap();
        let pod = dir.path().join("logs/store-0-0123abcd");
        fs::create_dir_all(&pod).unwrap();
        let log: String =
            (10..30).map(|second| format!("2026-01-02T03:04:{second}.250000000Z line {second}\n")).collect();
        fs::write(pod.join("etcd-0.log"), log + "no time\n").unwrap();

        let lines = log_lines(dir.path(), "2026-01-02T03:04:00.000Z", 20_000_000_000);
        assert_eq!(lines.len(), LOG_LINES);
        assert_eq!(
            lines[0],
            LogLine { at_ns: 17_250_000_000, source: "store-0".into(), text: "line 17".into() }
        );
    }
}
