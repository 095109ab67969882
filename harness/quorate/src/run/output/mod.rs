//! The output folder of a run: a record for each scenario, and the reports over all of them.

mod folder;
mod ours;
mod reports;
mod stored;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use quorate_evidence::{Header, Record, Writer};
use quorate_judge::{RunReport, Summary, judge};

pub(crate) use self::folder::Folder;
pub(super) use self::folder::{Draft, resolved};
pub(super) use self::ours::SHARD;
pub(crate) use self::reports::Reports;
pub(super) use self::stored::{earlier_runs, records};
pub(crate) use self::stored::{holds_reports, judge_folder, read_summary, report_again};
use super::merge::Whole;
use super::{Attempt, Error};

/// Updates of the reports may take this long, and a twentieth of the time since the start. So their cost is linear
/// in the number of runs, however quick the runs are.
const FREE_UPDATES: Duration = Duration::from_millis(250);

pub(super) fn at(path: &Path) -> impl Fn(io::Error) -> Error + '_ {
    move |error| Error::Io(path.to_owned(), error)
}

/// Gives a run that has not started an empty record, so that it shows as an error and is not left out.
pub(super) fn reserve(header: Header, draft: &Draft<'_>, reports: &mut Reports) -> Result<(), Error> {
    draft.make(&header.folder(), |folder| Writer::create(folder, &header).map(drop))?;
    reports.place(reports.summary.runs.len(), judge(&Record::new(header)));
    Ok(())
}

pub(super) struct Output {
    folder: Folder,
    reports: Reports,
    /// The runs that have begun, and are not judged yet.
    under_way: BTreeSet<usize>,
    /// What came of the earlier attempts at each run.
    attempts: BTreeMap<usize, Vec<Vec<String>>>,
    opened: Instant,
    spent: Duration,
    is_stale: bool,
}

impl Output {
    /// Moves aside all of an earlier run that does not stand, so that its passes never show, whenever this one is killed.
    pub fn open(folder: Folder, runs: Vec<(Header, Attempt)>, whole: Option<Whole>) -> Result<Self, Error> {
        let (draft, mut reports, mut attempts) = (folder.draft()?, Reports::default(), BTreeMap::new());
        let mut earlier = BTreeSet::from_iter(folder.earlier()?);
        for (index, (mut header, attempt)) in runs.into_iter().enumerate() {
            match attempt {
                Attempt::Stands => {
                    let record = folder.dir.join(header.folder());
                    reports.judge(index, &record, &record)?;
                    earlier.remove(&record);
                }
                Attempt::After(outcomes) => {
                    header.attempts.clone_from(&outcomes);
                    attempts.insert(index, outcomes);
                    reserve(header, &draft, &mut reports)?;
                }
            }
        }
        if let Some(whole) = whole {
            draft.make(SHARD, |file| fs::write(file, serde_json::to_vec(&whole)?))?;
        }
        reports.write(&draft, &folder.dir)?;
        draft.publish(&Vec::from_iter(earlier))?;
        let (opened, under_way) = (Instant::now(), BTreeSet::new());
        Ok(Self { folder, reports, under_way, attempts, opened, spent: Duration::ZERO, is_stale: false })
    }

    /// Makes room for one more run, and gives its index.
    pub fn add(&mut self, header: Header) -> Result<usize, Error> {
        let draft = self.folder.draft()?;
        self.is_stale = true;
        reserve(header, &draft, &mut self.reports)?;
        draft.publish(&[])?;
        Ok(self.reports.summary.runs.len() - 1)
    }

    fn record(&self, index: usize) -> PathBuf {
        self.folder.dir.join(self.reports.summary.runs[index].title())
    }

    /// The folder of a run that is about to start, without its empty record, and what came of the earlier attempts.
    pub fn begin(&mut self, index: usize) -> Result<(PathBuf, Vec<Vec<String>>), Error> {
        let record = self.record(index);
        fs::remove_dir_all(&record).map_err(at(&record))?;
        self.under_way.insert(index);
        Ok((record, self.attempts.remove(&index).unwrap_or_default()))
    }

    /// Has the reports tell how far a run has got, which is all that they will know if it is killed.
    pub fn advance(&mut self, index: usize, outline: &Record) -> Result<(), Error> {
        if !self.under_way.contains(&index) {
            return Ok(());
        }
        self.reports.place(index, judge(outline));
        self.update()
    }

    /// Judges a run from its files, exactly as `quorate check` will.
    pub fn judge(&mut self, index: usize) -> Result<RunReport, Error> {
        let record = self.record(index);
        self.under_way.remove(&index);
        self.reports.judge(index, &record, &record)?;
        self.update()?;
        Ok(self.reports.summary.runs[index].clone())
    }

    fn update(&mut self) -> Result<(), Error> {
        self.is_stale = true;
        if self.spent <= FREE_UPDATES + self.opened.elapsed() / 20 { self.flush() } else { Ok(()) }
    }

    /// Brings the reports up to date, whatever that costs.
    pub fn flush(&mut self) -> Result<(), Error> {
        if self.is_stale {
            let (began, draft) = (Instant::now(), self.folder.draft()?);
            self.reports.write(&draft, &self.folder.dir)?;
            draft.publish(&[])?;
            (self.spent, self.is_stale) = (self.spent + began.elapsed(), false);
        }
        Ok(())
    }

    pub fn summary(&self) -> Summary {
        self.reports.summary.clone()
    }
}
