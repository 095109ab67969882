//! The undo of each held fault, on disk before the fault is injected, so that another process can finish it.

use std::fs;
use std::path::PathBuf;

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
        fs::create_dir_all(&self.dir)
            .and_then(|()| fs::write(self.entry(fault), json!(undo).to_string()))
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
        let entry = self.entry(fault);
        let undo = fs::read(&entry).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        undo.map_err(|error| Error::Io(entry, error))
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
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let mut faults: Vec<u32> =
            entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        faults.sort_unstable();
        let mut failures = Vec::new();
        // A heal in a parallel step may have taken one meanwhile.
        for fault in faults.into_iter().rev().filter(|fault| self.entry(*fault).exists() && picked(*fault)) {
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
