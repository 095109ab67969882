//! The undo of each held fault, on disk before the fault is injected, so that another process can finish it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Error, Undo};
use crate::api::Locator;
use crate::cluster::Cluster;

pub struct Journal<'a> {
    cluster: &'a Cluster,
    dir: PathBuf,
}

impl<'a> Journal<'a> {
    pub fn of(cluster: &'a Cluster) -> Self {
        Self { cluster, dir: cluster.dir.join(crate::lease::JOURNAL) }
    }

    pub(super) fn write(&self, fault: u32, undo: &Undo) -> Result<(), Error> {
        // By renaming, since half an entry could never be carried out.
        let unfinished = self.entry(fault).with_extension("new");
        fs::create_dir_all(&self.dir)
            .and_then(|()| fs::write(&unfinished, json!(undo).to_string()))
            .and_then(|()| fs::rename(&unfinished, self.entry(fault)))
            .map_err(|error| Error::Io(self.dir.clone(), error))
    }

    /// Has these namespaces deleted once the scenario is over, after every fault has been undone.
    pub fn delete_afterwards(&self, namespaces: &[&str]) -> Result<(), Error> {
        let delete = |name: &&str| Undo::Restore(Locator::new("v1", "Namespace", name, ""), None);
        self.write(0, &Undo::Afterwards(Box::new(Undo::Each(namespaces.iter().map(delete).collect()))))
    }

    fn entry(&self, fault: u32) -> PathBuf {
        self.dir.join(fault.to_string())
    }

    fn read(&self, fault: u32) -> Result<Undo, Error> {
        read(&self.entry(fault))
    }

    /// Undoes everything, also what lasts as long as its scenario.
    pub async fn undo_all(&self) -> Result<(), Error> {
        self.undo_each(|_| true, |_| {}).await
    }

    /// Undoes the faults that are `picked`, but for those that last as long as their scenario.
    pub(super) async fn heal(&self, picked: impl Fn(u32) -> bool, healed: impl Fn(u32)) -> Result<(), Error> {
        self.undo_each(|fault| picked(fault) && !matches!(self.read(fault), Ok(Undo::Afterwards(_))), healed)
            .await
    }

    /// Undoes the latest fault first. One that fails stays in the journal, and does not stop the others.
    async fn undo_each(&self, picked: impl Fn(u32) -> bool, healed: impl Fn(u32)) -> Result<(), Error> {
        let mut failures = Vec::new();
        // A heal in a parallel step may have taken one meanwhile.
        for fault in latest_first(&self.dir).filter(|fault| self.entry(*fault).exists() && picked(*fault)) {
            match self.undo(fault).await {
                Ok(()) => healed(fault),
                Err(error) => failures.push(error.to_string()),
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(Error::Undo(failures.join("; "))) }
    }

    pub(super) async fn undo(&self, fault: u32) -> Result<(), Error> {
        let undo = self.read(fault)?;
        let within = undo.allowance();
        let late =
            |_| Error::Unfinished(format!("fault {fault} was not undone within {}", crate::span(within)));
        tokio::time::timeout(within, undo.carry_out(self.cluster)).await.map_err(late)??;
        match fs::remove_file(self.entry(fault)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(Error::Io(self.entry(fault), error))
            }
            _ => Ok(()),
        }
    }
}

/// Runs the undos of a lease that act on this machine. The others go with the cluster. One that fails is kept.
pub async fn undo_local(lease: &Path) -> Result<(), Error> {
    let (dir, mut failures) = (lease.join(crate::lease::JOURNAL), Vec::new());
    for entry in latest_first(&dir).map(|fault| dir.join(fault.to_string())) {
        let undo = read(&entry)?;
        let Some(command) = undo.local() else { continue };
        match command.undo().await {
            Ok(()) => fs::remove_file(&entry).map_err(|error| Error::Io(entry, error))?,
            Err(error) => failures.push(format!("{command}: {error}")),
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(Error::Undo(failures.join("; "))) }
}

fn latest_first(dir: &Path) -> impl Iterator<Item = u32> + use<> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut faults: Vec<u32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    faults.sort_unstable();
    faults.into_iter().rev()
}

fn read(entry: &Path) -> Result<Undo, Error> {
    let undo = fs::read(entry).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
    undo.map_err(|error| Error::Io(entry.to_owned(), error))
}
