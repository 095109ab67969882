//! The one owner of output folders. It touches only what quorate wrote, and a change takes effect whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use super::{at, ours};
use crate::run::Error;

/// No scenario can have either name.
const EARLIER: &str = "_earlier";
const DRAFT: &str = ".quorate-draft";

pub(crate) struct Folder {
    /// As the user gave it.
    pub dir: PathBuf,
    _lock: File,
}

/// Where files are made before they are published. What is left in it is removed.
pub(crate) struct Draft<'a> {
    folder: &'a Folder,
    pub dir: PathBuf,
}

impl Folder {
    pub fn open(dir: &Path) -> Result<Self, Error> {
        fs::create_dir_all(dir).map_err(at(dir))?;
        let lock = File::open(dir).map_err(at(dir))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Busy(dir.to_owned()));
        }
        Ok(Self { dir: dir.to_owned(), _lock: lock })
    }

    /// Opens a folder for records, or for the reports over those of another folder.
    pub fn open_outside_records(dir: &Path) -> Result<Self, Error> {
        match resolved(dir).map_err(at(dir))?.ancestors().find(|it| ours::is_record(it)) {
            Some(record) => Err(Error::InRecord(record.to_owned())),
            None => Self::open(dir),
        }
    }

    /// The records and reports that an earlier run has left in it.
    pub(in crate::run) fn earlier(&self) -> Result<Vec<PathBuf>, Error> {
        let records = ours::records_in(&self.dir)?;
        // It could be neither moved nor left to count among the new records.
        if let Some(link) = records.iter().find(|it| it.is_symlink()) {
            return Err(Error::NotOurs(link.clone()));
        }
        Ok([records, self.reports(&ours::OF_A_RUN)].concat())
    }

    /// The files of these names that quorate has written here.
    pub fn reports(&self, names: &[&str]) -> Vec<PathBuf> {
        names.iter().map(|name| self.dir.join(name)).filter(|file| ours::is_report(file)).collect()
    }

    pub fn draft(&self) -> Result<Draft<'_>, Error> {
        let dir = self.dir.join(DRAFT);
        // A run that was killed may have left one.
        let _ = fs::remove_dir_all(&dir);
        fs::create_dir(&dir).map_err(at(&self.dir))?;
        Ok(Draft { folder: self, dir })
    }

    fn next_shelf(&self) -> PathBuf {
        let shelf = |number: u32| self.dir.join(EARLIER).join(number.to_string());
        shelf((1..u32::MAX).find(|number| !shelf(*number).exists()).unwrap_or(u32::MAX))
    }
}

impl Draft<'_> {
    /// Makes the entry `name` at the path that `make` is given. An error names the place that it was meant for.
    pub fn make(&self, name: &str, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), Error> {
        make(&self.dir.join(name)).map_err(at(&self.folder.dir.join(name)))
    }

    /// Moves `earlier` to `_earlier/N`, and puts its own entries in place. Besides those, only reports are replaced.
    pub fn publish(self, earlier: &[PathBuf]) -> Result<(), Error> {
        let (dir, shelf) = (&self.folder.dir, self.folder.next_shelf());
        let mut moves: Vec<(PathBuf, PathBuf)> = Vec::new();
        for path in earlier {
            // Reports get another ending, so that a search for JUnit files does not count them again.
            let ending = if path.is_dir() { "" } else { "old" };
            let shelved = shelf.join(path.file_name().unwrap_or_default()).with_added_extension(ending);
            moves.push((path.clone(), shelved));
        }
        let vacated: BTreeSet<&PathBuf> = earlier.iter().collect();
        for entry in fs::read_dir(&self.dir).map_err(at(dir))? {
            let entry = entry.map_err(at(dir))?;
            let place = dir.join(entry.file_name());
            if place.symlink_metadata().is_ok() && !vacated.contains(&place) && !ours::is_report(&place) {
                return Err(Error::NotOurs(place));
            }
            moves.push((entry.path(), place));
        }
        if !earlier.is_empty() {
            fs::create_dir_all(&shelf).map_err(at(&shelf))?;
        }
        for (done, (from, to)) in moves.iter().enumerate() {
            if let Err(error) = fs::rename(from, to) {
                moves[..done].iter().rev().for_each(|(from, to)| drop(fs::rename(to, from)));
                return Err(at(to)(error));
            }
        }
        Ok(())
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.dir);
    }
}

/// The place that a path will lead to once its folders exist, with no link or `..` in it.
pub(in crate::run) fn resolved(path: &Path) -> io::Result<PathBuf> {
    let mut place = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == Component::ParentDir {
            place.pop();
        } else {
            place.push(part);
            place = place.canonicalize().unwrap_or(place);
        }
    }
    Ok(place)
}
