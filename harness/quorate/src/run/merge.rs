//! Putting the output folders of several runs together, and noticing a shard that is not among them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use quorate_evidence::Header;
use quorate_judge::Summary;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Error;
use super::output::{Folder, Reports, SHARD, at, records, reserve, resolved};

/// What each shard knows of the whole.
#[derive(Serialize, Deserialize)]
pub(crate) struct Whole {
    pub format: u32,
    pub index: u32,
    pub of: u32,
    /// Of every shard, in the order of one run.
    pub runs: Vec<Header>,
    /// Further runs that this shard has found and left to another, which may not have found them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passed_on: Vec<Header>,
}

impl Whole {
    fn read(dir: &Path) -> Result<Option<Self>, Error> {
        let file = dir.join(SHARD);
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
    let (mut found, mut folders) = (Vec::<Header>::new(), BTreeMap::<String, PathBuf>::new());
    let mut passed_on = Vec::new();
    let place = resolved(out).map_err(at(out))?;
    for dir in dirs {
        if resolved(dir).map_err(at(dir))?.starts_with(&place) {
            return Err(Error::Unmergeable(dir.clone(), "it is the output folder, or inside it".to_owned()));
        }
        for (header, folder) in records(dir)? {
            if let Some(other) = folders.insert(header.folder(), folder.clone()) {
                let cause = format!("{} is a run of the same scenario", other.display());
                return Err(Error::Unmergeable(folder, cause));
            } else if !has_plain_name(&header) {
                let cause = "its scenario's name is no name of a folder".to_owned();
                return Err(Error::Unmergeable(folder, cause));
            }
            found.push(header);
        }
        if let Some(mut this) = Whole::read(dir)? {
            if whole.as_ref().is_some_and(|whole| whole.selection() != this.selection()) {
                let cause = "it is a shard of another run than the ones before it".to_owned();
                return Err(Error::Unmergeable(dir.clone(), cause));
            }
            present.insert(this.index);
            passed_on.append(&mut this.passed_on);
            whole = Some(this);
        }
    }

    let shards = whole.iter().flat_map(|whole| 1..=whole.of.min(10_000));
    let missing = shards.filter(|index| !present.contains(index)).collect();
    let mut headers = whole.map(|whole| whole.runs).unwrap_or_default();
    headers.retain(has_plain_name);
    let mut listed: BTreeSet<String> = headers.iter().map(Header::folder).collect();
    headers.extend(
        found.into_iter().chain(passed_on).filter(|it| has_plain_name(it) && listed.insert(it.folder())),
    );

    let (output, mut reports) = (Folder::open_outside_records(out)?, Reports::default());
    let draft = output.draft()?;
    for (index, header) in headers.into_iter().enumerate() {
        let name = header.folder();
        match folders.get(&name) {
            Some(folder) => {
                reports.judge(index, folder, &out.join(&name))?;
                draft.make(&name, |to| copy(folder, to))?;
            }
            None => reserve(header, &draft, &mut reports)?,
        }
    }
    reports.write(&draft, out)?;
    draft.publish(&output.earlier()?)?;
    Ok((reports.summary, missing))
}

/// Links in it are left out: a record has none, and one could lead anywhere.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in WalkDir::new(from).min_depth(1) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
