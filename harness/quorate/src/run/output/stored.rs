//! The output of earlier runs: reading it back, and reporting on it again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use quorate_evidence::Header;
use quorate_evidence::input::decoded;
use quorate_judge::{RunReport, Summary};

use super::folder::resolved;
use super::{Folder, Reports, at, ours};
use crate::run::Error;

/// It has no limit of size, since a run's has none.
pub(crate) fn read_summary(file: &Path) -> Result<Summary, Error> {
    let text = BufReader::new(File::open(file).and_then(decoded).map_err(at(file))?);
    let refuse = |cause: String| Error::Io(file.to_owned(), io::Error::other(cause));
    match serde_json::from_reader::<_, Summary>(text) {
        Ok(summary) if summary.format == 1 => Ok(summary),
        Ok(summary) => Err(refuse(format!("format {} is a later quorate's", summary.format))),
        Err(error) => Err(refuse(format!("not a summary: {error}"))),
    }
}

/// One scenario's folder, or all in an output folder, in order of name. None that its summary lists may be missing.
pub(in crate::run) fn records(dir: &Path) -> Result<Vec<(Header, PathBuf)>, Error> {
    let folders = if ours::is_record(dir) { vec![dir.to_owned()] } else { ours::records_in(dir)? };
    if folders.is_empty() {
        return Err(Error::NoRecord(dir.to_owned()));
    }
    let read = |folder: PathBuf| Ok((Header::read(&folder)?, folder));
    let records = folders.into_iter().map(read).collect::<Result<Vec<_>, Error>>()?;
    let present: BTreeSet<String> = records.iter().map(|(header, _)| header.folder()).collect();
    match listed(dir).into_iter().find(|run| !present.contains(run)) {
        Some(lost) => Err(Error::Lost(dir.to_owned(), lost)),
        None => Ok(records),
    }
}

/// Whether quorate has written a summary into this folder.
pub(crate) fn holds_reports(dir: &Path) -> bool {
    ours::is_report(&dir.join(ours::SUMMARY))
}

/// The runs in a folder's summary. One that cannot be read is what `check` is there to make anew.
fn listed(dir: &Path) -> Vec<String> {
    let summary = dir.join(ours::SUMMARY);
    let summary = ours::is_report(&summary).then(|| read_summary(&summary).ok()).flatten();
    summary.iter().flat_map(|it| &it.runs).map(RunReport::title).collect()
}

/// Every run that was planned in an output folder, with its header if a kill has left that whole.
pub(in crate::run) fn earlier_runs(dir: &Path) -> Result<BTreeMap<String, Option<Header>>, Error> {
    let headers = ours::records_in(dir)?.into_iter().filter_map(|folder| Header::read(&folder).ok());
    let listed = listed(dir).into_iter().map(|run| (run, None));
    Ok(listed.chain(headers.map(|header| (header.folder(), Some(header)))).collect())
}

/// Judges those records, in the order in which they ran.
pub(crate) fn judge_folder(dir: &Path) -> Result<Reports, Error> {
    let mut records = records(dir)?;
    records.sort_by(|(a, _), (b, _)| a.started.cmp(&b.started));
    let mut reports = Reports::default();
    for (index, (_, folder)) in records.iter().enumerate() {
        reports.judge(index, folder, folder)?;
    }
    Ok(reports)
}

/// Writes the reports over `source` to `out`. All of an earlier run there is moved aside, but for what was judged.
pub(crate) fn report_again(reports: &Reports, source: &Path, out: &Path) -> Result<(), Error> {
    let source = resolved(source).map_err(at(source))?;
    let is_in_place = resolved(out).map_err(at(out))? == source;
    let folder = if is_in_place { Folder::open(out)? } else { Folder::open_outside_records(out)? };
    let earlier = match is_in_place {
        true => folder.reports(&[ours::JUNIT, ours::SUMMARY, ours::MARKDOWN, ours::HTML]),
        false => {
            folder.earlier()?.into_iter().filter(|it| resolved(it).is_ok_and(|it| it != source)).collect()
        }
    };
    let draft = folder.draft()?;
    reports.write(&draft, out)?;
    draft.publish(&earlier)
}
