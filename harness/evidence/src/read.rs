//! Reading a run directory back.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{
    COPIES_FOLDER, EVENTS_FILE, Event, FORMAT, HEADER_FILE, HISTORY_FILE, Header, Operation, Stamped,
};

/// No line that quorate writes comes near this: Kubernetes caps an object at 1.5 MiB.
pub(crate) const MAX_LINE: u64 = 16 << 20;
pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// The keys and values that one member holds.
pub type Data = BTreeMap<String, String>;

/// Everything that a run recorded for the checks.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// What was asked.
    pub header: Header,
    /// What happened, in time order.
    pub events: Vec<Stamped>,
    /// What the clients did.
    pub history: Vec<Operation>,
    /// The final copies, by pod UID.
    pub copies: BTreeMap<String, Data>,
}

/// Why a run directory cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// A file cannot be opened or read.
    #[error("{}: {cause}", .0.display(), cause = .1)]
    Io(PathBuf, io::Error),
    /// A line is not what it should be.
    #[error("{}:{}: {}", .0.display(), .1, .2)]
    Line(PathBuf, usize, String),
    /// The record comes from a later release.
    #[error("{}: format {} is not one that this quorate reads (1 to {FORMAT}): upgrade it", .0.display(), .1)]
    Format(PathBuf, u32),
    /// A file does not hold what the events say was written to it.
    #[error("{}: holds {} lines, but the run wrote {}: the record is damaged", .0.display(), .1, .2)]
    Count(PathBuf, usize, u64),
}

impl Header {
    /// Reads the header of a run directory.
    pub fn read(dir: &Path) -> Result<Self, ReadError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let (path, mut bytes) = (dir.join(HEADER_FILE), Vec::new());
        File::open(&path)
            .and_then(|file| file.take(MAX_LINE).read_to_end(&mut bytes))
            .map_err(|error| ReadError::Io(path.clone(), error))?;
        let bytes = bytes.strip_prefix(BOM).unwrap_or(&bytes);
        let bad =
            |error: serde_json::Error| ReadError::Line(path.clone(), error.line().max(1), cause(&error));
        match serde_json::from_slice::<Versioned>(bytes).map_err(bad)?.format {
            1..=FORMAT => serde_json::from_slice(bytes).map(Self::migrate).map_err(bad),
            other => Err(ReadError::Format(path, other)),
        }
    }
}

impl Record {
    /// A record in which nothing has happened yet.
    pub fn new(header: Header) -> Self {
        Self { header, events: Vec::new(), history: Vec::new(), copies: BTreeMap::new() }
    }

    /// Reads a run directory. Only a file's unfinished last line is passed over; other damage is an error.
    pub fn read(dir: &Path) -> Result<Self, ReadError> {
        let mut record = Self::new(Header::read(dir)?);
        let (events_path, history_path) = (dir.join(EVENTS_FILE), dir.join(HISTORY_FILE));
        let numbers: Vec<usize>;
        (numbers, record.events) = numbered(&events_path)?;
        record.history = lines(&history_path)?;

        let mut now = 0;
        for (number, stamped) in numbers.into_iter().zip(&record.events) {
            let damaged = |cause: &str| ReadError::Line(events_path.clone(), number, cause.to_owned());
            if stamped.at_ns < now {
                return Err(damaged("time runs backwards"));
            }
            now = stamped.at_ns;
            match &stamped.event {
                Event::Copy(copy) if copy.error.is_none() => {
                    let path = copy_path(dir, &copy.pod.uid).ok_or_else(|| damaged("not a pod's UID"))?;
                    let data: Data = lines::<(String, String)>(&path)?.into_iter().collect();
                    expect_count(&path, data.len(), copy.keys)?;
                    record.copies.insert(copy.pod.uid.clone(), data);
                }
                Event::Ended { operations, .. } => {
                    expect_count(&history_path, record.history.len(), *operations)?
                }
                _ => {}
            }
        }
        Ok(record)
    }
}

/// `None` for a UID that could lead out of the folder.
pub(crate) fn copy_path(dir: &Path, uid: &str) -> Option<PathBuf> {
    let plain = !uid.is_empty() && uid.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    plain.then(|| dir.join(COPIES_FOLDER).join(format!("{uid}.jsonl")))
}

fn expect_count(path: &Path, found: usize, written: u64) -> Result<(), ReadError> {
    if found as u64 == written { Ok(()) } else { Err(ReadError::Count(path.to_owned(), found, written)) }
}

fn lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, ReadError> {
    numbered(path).map(|(_, items)| items)
}

/// The items of a file, and the number of the line of each.
fn numbered<T: DeserializeOwned>(path: &Path) -> Result<(Vec<usize>, Vec<T>), ReadError> {
    let io_error = |error: io::Error| ReadError::Io(path.to_owned(), error);
    let mut reader = BufReader::new(File::open(path).map_err(io_error)?);
    let (mut items, mut line) = ((Vec::new(), Vec::new()), Vec::new());
    for number in 1.. {
        let bad = |cause: String| ReadError::Line(path.to_owned(), number, cause);
        line.clear();
        let length = (&mut reader).take(MAX_LINE).read_until(b'\n', &mut line).map_err(io_error)?;
        if length == 0 {
            break;
        }
        if length as u64 == MAX_LINE {
            return Err(bad("the line is longer than 16 MiB".to_owned()));
        }
        let text = line.strip_prefix(BOM).unwrap_or(&line);
        if text.trim_ascii().is_empty() {
            continue;
        }
        match serde_json::from_slice(text) {
            Ok(item) => items.extend([(number, item)]),
            // The run was killed, or the disk filled, in the middle of this line.
            Err(_) if !line.ends_with(b"\n") => break,
            Err(error) => return Err(bad(cause(&error))),
        }
    }
    Ok(items)
}

/// serde_json's message without its position, which counts from the line and not the file.
pub(crate) fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause).to_owned()
}
