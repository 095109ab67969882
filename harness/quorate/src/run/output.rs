//! The output folder: a record for each scenario, and the reports over all of them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use quorate_evidence::{EVENTS_FILE, HEADER_FILE, HISTORY_FILE, Header, Record, Writer};
use quorate_judge::{RunReport, judge};

use super::Error;
use super::merge::SHARD_FILE;
use super::reports::{FILES, Reports};

/// No scenario can have this name.
const EARLIER: &str = "_earlier";

pub(super) fn at(path: &Path) -> impl Fn(io::Error) -> Error + '_ {
    move |error| Error::Io(path.to_owned(), error)
}

pub(super) struct Output {
    dir: PathBuf,
    folders: Vec<PathBuf>,
    pub reports: Reports,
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
            Self { dir: dir.to_owned(), folders: Vec::new(), reports: Reports::new(Vec::new()), _lock: lock };
        for header in headers {
            output.reserve(header)?;
        }
        output.reports.write(dir)?;
        Ok(output)
    }

    /// Does the same for one more scenario, and gives its index.
    pub fn add(&mut self, header: Header) -> Result<usize, Error> {
        self.reserve(header)?;
        self.reports.write(&self.dir)?;
        Ok(self.folders.len() - 1)
    }

    fn reserve(&mut self, header: Header) -> Result<(), Error> {
        let folder = self.dir.join(header.folder());
        // Refuses a folder of the user's that has a scenario's name, since it would be emptied.
        fs::create_dir(&folder).and_then(|()| Writer::create(&folder, &header)).map_err(at(&folder))?;
        self.folders.push(folder);
        self.reports.push(judge(&Record::new(header)));
        Ok(())
    }

    /// The folder of a scenario that is about to start, without its empty record.
    pub fn vacate(&self, index: usize) -> Result<PathBuf, Error> {
        let folder = &self.folders[index];
        fs::remove_dir_all(folder).map_err(at(folder))?;
        Ok(folder.clone())
    }

    /// Judges a scenario from its files, exactly as `quorate check` will, and brings the reports up to date.
    pub fn judge(&mut self, index: usize) -> Result<&RunReport, Error> {
        self.reports.judge(index, &self.folders[index])?;
        self.reports.write(&self.dir)?;
        Ok(&self.reports.summary.runs[index])
    }
}

pub(super) fn records_in(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut folders = fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    // By either file, so that a record which has lost one is an error and not left out.
    folders.retain(|folder| is_record(folder));
    folders.sort();
    Ok(folders)
}

fn is_record(folder: &Path) -> bool {
    folder.join(HEADER_FILE).exists()
        || (folder.join(EVENTS_FILE).exists() && folder.join(HISTORY_FILE).exists())
}

/// Moves an earlier run's records and reports to `_earlier/N`. The reports get another ending, so that a
/// search for JUnit files does not count them again.
fn move_aside(dir: &Path) -> io::Result<()> {
    let records = records_in(dir)?.into_iter().map(|folder| (folder, ""));
    let reports = FILES
        .into_iter()
        .chain([SHARD_FILE])
        .map(|name| (dir.join(name), ".old"))
        .filter(|(path, _)| path.exists());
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

/// Judges one scenario's folder, or an output folder of several, in the order in which they ran.
pub fn judge_folder(dir: &Path) -> Result<Reports, Error> {
    let folders = if is_record(dir) { vec![dir.to_owned()] } else { records_in(dir).map_err(at(dir))? };
    if folders.is_empty() {
        return Err(Error::NoRecord(dir.to_owned()));
    }
    let dated = folders.into_iter().map(|folder| Ok((Header::read(&folder)?.started, folder)));
    let mut dated = dated.collect::<Result<Vec<_>, Error>>()?;
    dated.sort();
    let mut reports = Reports::new(Vec::new());
    for (index, (_, folder)) in dated.iter().enumerate() {
        reports.judge(index, folder)?;
    }
    Ok(reports)
}
