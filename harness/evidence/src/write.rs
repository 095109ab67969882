//! Appending to a run directory.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::read::copy_path;
use crate::{COPIES_FOLDER, Data, EVENTS_FILE, HEADER_FILE, HISTORY_FILE, Header, Operation, Stamped};

/// Writes a run directory. Each line goes to the kernel at once, so `kill -9` loses none.
///
/// After one failed write it refuses all others: a record may be cut short, but never has a hole.
#[derive(Debug)]
pub struct Writer {
    dir: PathBuf,
    events: File,
    history: File,
    operations: u64,
    failure: Option<String>,
}

impl Writer {
    /// Starts a record in `dir`, which must not hold one.
    pub fn create(dir: &Path, header: &Header) -> io::Result<Self> {
        fs::create_dir_all(dir.join(COPIES_FOLDER))?;
        let events = File::create_new(dir.join(EVENTS_FILE))?;
        let history = File::create_new(dir.join(HISTORY_FILE))?;
        // Last and by renaming, so that a folder with a header is a readable record.
        let unfinished = dir.join("run.json.new");
        fs::write(&unfinished, serde_json::to_string_pretty(header)? + "\n")?;
        fs::rename(unfinished, dir.join(HEADER_FILE))?;
        Ok(Self { dir: dir.to_owned(), events, history, operations: 0, failure: None })
    }

    /// Appends an event.
    pub fn event(&mut self, event: &Stamped) -> io::Result<()> {
        self.guarded(|this| line(&mut this.events, event))
    }

    /// Appends an operation.
    pub fn operation(&mut self, operation: &Operation) -> io::Result<()> {
        self.operations += 1;
        self.guarded(|this| line(&mut this.history, operation))
    }

    /// Stores the copy of the pod with this UID. Its [`Event::Copy`](crate::Event::Copy) must follow.
    pub fn copy(&mut self, uid: &str, data: &Data) -> io::Result<()> {
        self.guarded(|this| {
            let path = copy_path(&this.dir, uid).ok_or_else(|| io::Error::other("not a pod's UID"))?;
            let mut file = BufWriter::new(File::create(path)?);
            data.iter().try_for_each(|pair| line(&mut file, &pair))?;
            file.flush()
        })
    }

    /// How many operations have been appended.
    pub fn operations(&self) -> u64 {
        self.operations
    }

    /// The first write that failed.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    fn guarded(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        if let Some(failure) = &self.failure {
            return Err(io::Error::other(failure.clone()));
        }
        write(self).inspect_err(|error| self.failure = Some(error.to_string()))
    }
}

fn line(file: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut bytes = serde_json::to_vec(value)?;
    bytes.push(b'\n');
    file.write_all(&bytes)
}
