//! Finding the files in a folder.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Whether a file's name ends in one of these, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// The files below `folder` that `wanted` picks, in order of name. It is asked about subfolders too.
///
/// Links are followed, and hidden entries are passed over. Anything else that cannot be read is an error, with its path.
pub fn files_below(
    folder: &Path,
    mut wanted: impl FnMut(&Path) -> bool,
) -> Result<Vec<PathBuf>, (PathBuf, io::Error)> {
    let is_hidden = |path: &Path| {
        path != folder && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let mut seen = BTreeSet::new();
    // Several links may lead to one folder.
    let enter = |entry: &DirEntry| {
        (entry.depth() == 0 || (!is_hidden(entry.path()) && wanted(entry.path())))
            && (!entry.file_type().is_dir() || entry.path().canonicalize().map_or(true, |it| seen.insert(it)))
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(enter) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(entry) => {
                return Err((entry.into_path(), io::Error::other("it is a pipe or a device, not a file")));
            }
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                // An error with no cause in I/O is a link to a folder that is being read already.
                if let Some(cause) = error.into_io_error().filter(|_| !is_hidden(&path)) {
                    return Err((path, cause));
                }
            }
        }
    }
    Ok(files)
}
