//! Reading users' files, with errors that name them.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use quorate_evidence::input::{self, decoded, files_below, has_extension};

use crate::Error;

const TEXT_LIMIT_MIB: u64 = 1;

/// Reads a text file of at most 1 MiB, in UTF-8 or UTF-16, with or without a byte-order mark.
/// Line ends become `\n`.
pub fn read_text(path: &Path) -> Result<String, Error> {
    read_up_to(path, TEXT_LIMIT_MIB)
}

pub(crate) fn read_up_to(path: &Path, mib: u64) -> Result<String, Error> {
    let text = File::open(path).and_then(decoded).and_then(|text| input::read_text(text, mib));
    text.map(|text| normalise(&text)).map_err(|cause| unreadable(path, &cause))
}

pub(crate) fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

pub(crate) fn unreadable(path: &Path, cause: &io::Error) -> Error {
    Error::new(path.display(), format!("cannot be read: {cause}"))
}

/// The absolute folder of `file`, from which the paths in it start.
pub(crate) fn folder_of(file: &Path) -> Result<PathBuf, Error> {
    let mut path = std::path::absolute(file).map_err(|cause| unreadable(file, &cause))?;
    path.pop();
    Ok(path)
}

/// The files below `folder` with one of `extensions`. Helm charts, whose templates are not YAML, are passed over.
pub(crate) fn walk(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let wanted = |path: &Path| match path.is_dir() {
        true => !path.join("Chart.yaml").exists(),
        false => has_extension(path, extensions),
    };
    files_below(folder, wanted).map_err(|(path, cause)| unreadable(&path, &cause))
}
