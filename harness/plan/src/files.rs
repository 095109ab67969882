//! Reading text as editors and shells write it, and finding it in folders.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::Error;

const TEXT_LIMIT_MIB: u64 = 1;

/// Reads a text file of at most 1 MiB, in UTF-8 or UTF-16, with or without a byte-order mark.
/// Line ends become `\n`.
pub fn read_text(path: &Path) -> Result<String, Error> {
    read_up_to(path, TEXT_LIMIT_MIB)
}

pub(crate) fn read_up_to(path: &Path, mib: u64) -> Result<String, Error> {
    let limit = mib << 20;
    let mut bytes = Vec::new();
    // Counted while reading, since a pipe has no size to ask for.
    let size = File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| unreadable(path, &cause))?;
    if size as u64 > limit {
        return Err(Error::new(path.display(), format!("the file is larger than {mib} MiB")));
    }
    let text = decode(&bytes).ok_or_else(|| Error::new(path.display(), "not text in UTF-8 or UTF-16"))?;
    Ok(normalise(&text))
}

pub(crate) fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn decode(bytes: &[u8]) -> Option<String> {
    // Without a mark, the zero half of an ASCII first character tells the byte order.
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8(bytes.to_vec()).ok(),
    };
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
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

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// The files below `folder` with one of `extensions`, in order of name. Hidden entries and Helm
/// charts, whose templates are not YAML, are passed over.
pub(crate) fn walk(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let (mut files, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![folder.to_owned()]);
    while let Some(folder) = pending.pop() {
        let failed = |cause| unreadable(&folder, &cause);
        // Links can form a loop.
        if !seen.insert(folder.canonicalize().map_err(failed)?) {
            continue;
        }
        for entry in fs::read_dir(&folder).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") || path.join("Chart.yaml").exists() {
                continue;
            }
            if path.is_dir() {
                pending.push(path);
            } else if has_extension(&path, extensions) {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}
