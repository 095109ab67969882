//! Telling what quorate wrote from a user's own files, which may have the same names.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use quorate_evidence::{COPIES_FOLDER, EVENTS_FILE, HEADER_FILE, HISTORY_FILE};

use super::at;
use crate::run::Error;

pub(super) const JUNIT: &str = "junit.xml";
pub(super) const SUMMARY: &str = "summary.json";
pub(super) const MARKDOWN: &str = "summary.md";
pub(super) const HTML: &str = "report.html";
pub(in crate::run) const SHARD: &str = "shard.json";
pub(super) const OF_A_RUN: [&str; 5] = [JUNIT, SUMMARY, MARKDOWN, HTML, SHARD];

/// The start of a file without its white space, which tools change.
fn head(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    file.is_file().then(|| File::open(file)?.take(16 << 10).read_to_end(&mut bytes))?.ok()?;
    Some(String::from_utf8_lossy(&bytes).split_whitespace().collect())
}

fn has_keys(head: &str, keys: &[&str]) -> bool {
    keys.iter().all(|key| head.contains(&format!("\"{key}\":")))
}

pub(super) fn is_report(file: &Path) -> bool {
    let Some(head) = head(file).filter(|_| !file.is_symlink()) else { return false };
    match file.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
        JUNIT | "compare.xml" => head.contains("classname=\"quorate.") || head.ends_with("?><testsuites/>"),
        SUMMARY => {
            head.ends_with("\"runs\":[]}") || has_keys(&head, &["format", "runs", "checks", "verdict"])
        }
        MARKDOWN | "compare.md" => head.starts_with("##quorate"),
        HTML => head.contains("<title>quorate:"),
        SHARD => has_keys(&head, &["format", "index", "of", "runs"]),
        _ => false,
    }
}

/// By any of its files, so that a record which has lost the others is an error and is not left out.
pub(super) fn is_record(folder: &Path) -> bool {
    let has = |file: &str, keys: &[&str]| head(&folder.join(file)).is_some_and(|head| has_keys(&head, keys));
    has(HEADER_FILE, &["format", "scenario", "operator", "checks"])
        || has(EVENTS_FILE, &["at_ns", "event"])
        || has(HISTORY_FILE, &["purpose", "outcome", "start_ns"]) && folder.join(COPIES_FOLDER).is_dir()
        || [EVENTS_FILE, HISTORY_FILE, COPIES_FOLDER].iter().all(|it| folder.join(it).exists())
}

pub(super) fn records_in(dir: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries =
        fs::read_dir(dir).and_then(|all| all.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>());
    let mut folders = entries.map_err(at(dir))?;
    folders.retain(|folder| is_record(folder));
    folders.sort();
    Ok(folders)
}
