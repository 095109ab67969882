//! The output folder: a record for each scenario, and the reports over all of them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use quorate_evidence::{HEADER_FILE, Header, Record, Writer};
use quorate_judge::report::junit;
use quorate_judge::{RunReport, Summary, judge};

use super::Error;

const JUNIT: &str = "junit.xml";
const SUMMARY: &str = "summary.json";
/// No scenario can have this name.
const EARLIER: &str = "_earlier";

fn at(path: &Path) -> impl Fn(io::Error) -> Error + '_ {
    move |error| Error::Io(path.to_owned(), error)
}

pub(super) struct Output {
    dir: PathBuf,
    folders: Vec<PathBuf>,
    pub summary: Summary,
    _lock: File,
}

impl Output {
    /// Gives every scenario an empty record at once. Whenever the run is killed, the reports then show what
    /// it never got to as errors, and never an earlier run's passes.
    pub fn open(dir: &Path, headers: impl Iterator<Item = Header>) -> Result<Self, Error> {
        fs::create_dir_all(dir).map_err(at(dir))?;
        let lock = File::open(dir).map_err(at(dir))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Busy(dir.to_owned()));
        }
        move_aside(dir).map_err(at(dir))?;
        let mut output =
            Self { dir: dir.to_owned(), folders: Vec::new(), summary: Summary::new(Vec::new()), _lock: lock };
        for header in headers {
            let folder = dir.join(&header.scenario);
            // Refuses a folder of the user's that has a scenario's name, since it would be emptied.
            fs::create_dir(&folder).and_then(|()| Writer::create(&folder, &header)).map_err(at(&folder))?;
            output.folders.push(folder);
            output.summary.runs.push(judge(&Record::new(header)));
        }
        write_reports(dir, &output.summary)?;
        Ok(output)
    }

    /// The folder of a scenario that is about to start, without its empty record.
    pub fn vacate(&self, index: usize) -> Result<PathBuf, Error> {
        let folder = &self.folders[index];
        fs::remove_dir_all(folder).map_err(at(folder))?;
        Ok(folder.clone())
    }

    /// Judges a scenario from its files, exactly as `quorate check` will, and brings the reports up to date.
    pub fn judge(&mut self, index: usize) -> Result<&RunReport, Error> {
        self.summary.runs[index] = judge(&Record::read(&self.folders[index])?);
        write_reports(&self.dir, &self.summary)?;
        Ok(&self.summary.runs[index])
    }
}

fn records_in(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut folders = fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    // By either file, so that a record which has lost one is an error and not left out.
    folders.retain(|folder| is_record(folder));
    folders.sort();
    Ok(folders)
}

fn is_record(folder: &Path) -> bool {
    folder.join(HEADER_FILE).exists()
        || (folder.join("events.jsonl").exists() && folder.join("history.jsonl").exists())
}

/// Moves an earlier run's records and reports to `_earlier/N`. The reports get another ending, so that a
/// search for JUnit files does not count them again.
fn move_aside(dir: &Path) -> io::Result<()> {
    let records = records_in(dir)?.into_iter().map(|folder| (folder, ""));
    let reports =
        [JUNIT, SUMMARY].into_iter().map(|name| (dir.join(name), ".old")).filter(|(path, _)| path.exists());
    let earlier: Vec<(PathBuf, &str)> = records.chain(reports).collect();
    if earlier.is_empty() {
        return Ok(());
    }
    let mut shelves = (1..=u32::MAX).map(|number| dir.join(EARLIER).join(number.to_string()));
    let shelf = shelves
        .find(|shelf| !shelf.exists())
        .ok_or_else(|| io::Error::other("it is full of earlier runs"))?;
    fs::create_dir_all(&shelf)?;
    for (path, ending) in earlier {
        let mut name = path.file_name().unwrap_or_default().to_owned();
        name.push(ending);
        fs::rename(&path, shelf.join(name))?;
    }
    Ok(())
}

/// Writes `junit.xml` and `summary.json`, each whole or not at all.
pub fn write_reports(dir: &Path, summary: &Summary) -> Result<(), Error> {
    let json =
        serde_json::to_string_pretty(summary).map(|text| (text + "\n").into_bytes()).map_err(io::Error::from);
    fs::create_dir_all(dir).map_err(at(dir))?;
    for (name, content) in [(JUNIT, junit(summary)), (SUMMARY, json)] {
        let (file, unfinished) = (dir.join(name), dir.join(format!(".{name}.new")));
        content
            .and_then(|bytes| fs::write(&unfinished, bytes))
            .and_then(|()| fs::rename(&unfinished, &file))
            .map_err(at(&file))?;
    }
    Ok(())
}

/// Judges one scenario's folder, or an output folder of several, in the order in which they ran.
pub fn judge_folder(dir: &Path) -> Result<Summary, Error> {
    let folders = if is_record(dir) { vec![dir.to_owned()] } else { records_in(dir).map_err(at(dir))? };
    if folders.is_empty() {
        return Err(Error::NoRecord(dir.to_owned()));
    }
    let mut runs =
        folders.iter().map(|folder| Ok(judge(&Record::read(folder)?))).collect::<Result<Vec<_>, Error>>()?;
    runs.sort_by(|a, b| a.started.cmp(&b.started));
    Ok(Summary::new(runs))
}
