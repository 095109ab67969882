//! Putting the output folders of several runs together, and noticing a shard that is not among them.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use quorate_evidence::Header;
use quorate_judge::Summary;
use serde::{Deserialize, Serialize};

use super::Error;
use super::output::{Output, at, records_in};

pub(super) const SHARD_FILE: &str = "shard.json";

/// What each shard knows of the whole.
#[derive(Serialize, Deserialize)]
pub(super) struct Whole {
    pub format: u32,
    pub index: u32,
    pub of: u32,
    /// Of every shard, in the order of one run.
    pub runs: Vec<Header>,
}

impl Whole {
    fn read(dir: &Path) -> Result<Option<Self>, Error> {
        let file = dir.join(SHARD_FILE);
        let read = || Ok::<Self, io::Error>(serde_json::from_slice(&fs::read(&file)?)?);
        file.exists().then(read).transpose().map_err(at(&file))
    }

    /// All but the seeds and the times, which shards need not share.
    fn selection(&self) -> (u32, Vec<Header>) {
        let without_chance = |header: &Header| {
            let mut header = header.clone();
            header.rerun = header.rerun.replacen(&format!("--seed {}", header.seed), "", 1);
            (header.seed, header.started) = (0, String::new());
            header
        };
        (self.of, self.runs.iter().map(without_chance).collect())
    }
}

/// A record may come from anywhere, and its name must not lead out of the output folder.
fn has_plain_name(header: &Header) -> bool {
    Path::new(&header.folder()).file_name().is_some_and(|name| *name == *header.folder())
}

/// Copies the records to `out`, and judges them. The runs of a missing shard are errors there. Also gives the numbers
/// of those shards.
pub(crate) fn merge(dirs: &[PathBuf], out: &Path) -> Result<(Summary, Vec<u32>), Error> {
    let (mut whole, mut present) = (None::<Whole>, BTreeSet::new());
    let mut found: Vec<(Header, PathBuf)> = Vec::new();
    for dir in dirs {
        if out.canonicalize().is_ok_and(|out| dir.canonicalize().is_ok_and(|dir| dir.starts_with(out))) {
            return Err(Error::Unmergeable(dir.clone(), "it is the output folder, or inside it".to_owned()));
        }
        let folders = records_in(dir).map_err(at(dir))?;
        if folders.is_empty() {
            return Err(Error::NoRecord(dir.clone()));
        }
        for folder in folders {
            let header = Header::read(&folder)?;
            if let Some((_, other)) = found.iter().find(|(it, _)| it.folder() == header.folder()) {
                return Err(Error::Unmergeable(
                    folder,
                    format!("{} is a run of the same scenario", other.display()),
                ));
            } else if !has_plain_name(&header) {
                return Err(Error::Unmergeable(
                    folder,
                    "its scenario's name is no name of a folder".to_owned(),
                ));
            }
            found.push((header, folder));
        }
        if let Some(this) = Whole::read(dir)? {
            if whole.as_ref().is_some_and(|whole| whole.selection() != this.selection()) {
                return Err(Error::Unmergeable(
                    dir.clone(),
                    "it is a shard of another run than the ones before it".to_owned(),
                ));
            }
            present.insert(this.index);
            whole = Some(this);
        }
    }

    let missing = whole
        .iter()
        .flat_map(|whole| 1..=whole.of.min(10_000))
        .filter(|index| !present.contains(index))
        .collect();
    let mut headers = whole.map(|whole| whole.runs).unwrap_or_default();
    headers.retain(has_plain_name);
    let listed: BTreeSet<String> = headers.iter().map(Header::folder).collect();
    headers.extend(
        found.iter().map(|(header, _)| header.clone()).filter(|header| !listed.contains(&header.folder())),
    );
    let mut output = Output::open(out, headers.iter().cloned())?;
    for (index, header) in headers.iter().enumerate() {
        if let Some((_, folder)) = found.iter().find(|(it, _)| it.folder() == header.folder()) {
            copy(folder, &output.vacate(index)?).map_err(at(folder))?;
            output.judge(index)?;
        }
    }
    Ok((output.reports.summary, missing))
}

/// Links are left out: a record has none, and one could lead anywhere.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, target) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            copy(&entry.path(), &target)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
