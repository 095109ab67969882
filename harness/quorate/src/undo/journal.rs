//! The undo of each held fault, on disk before the fault is injected, so that another process can finish it.

use std::fs;
use std::path::{Path, PathBuf};

use backon::Retryable;
use serde_json::json;

use super::{Error, Members, Undo};
use crate::cluster::Cluster;
use crate::k8s::Locator;
use crate::util::polling;
use crate::util::tool::{Tool, open_lock};

/// Not the lock of the owned resources: their removal would wait for a daemon that a user's command has started.
const COMMAND_LOCK: &str = "command.lock";

pub struct Journal<'a> {
    cluster: &'a Cluster,
    dir: PathBuf,
    members: Box<Members>,
}

impl<'a> Journal<'a> {
    pub fn of(cluster: &'a Cluster) -> Self {
        Self { cluster, dir: cluster.dir.join(crate::util::owned::JOURNAL), members: Box::new(Vec::new) }
    }

    /// For a journal that is used while the store's clients run.
    pub fn with_members(self, members: Box<Members>) -> Self {
        Self { members, ..self }
    }

    pub fn write(&self, fault: u32, undo: &Undo) -> Result<(), Error> {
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
        self.write(0, &Undo::each(namespaces, delete).afterwards())
    }

    /// For a command on this machine. It outlives `kill -9`, and could take hold after its undo, so it inherits a
    /// lock that [`undo_local`] waits for.
    pub fn watched(&self, tool: Tool) -> Result<Tool, Error> {
        let lock = self.cluster.dir.join(COMMAND_LOCK);
        tool.holding(&lock).map_err(|error| Error::Io(lock, error))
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
    pub async fn heal(&self, picked: impl Fn(u32) -> bool, healed: impl Fn(u32)) -> Result<(), Error> {
        self.undo_each(|fault| picked(fault) && !matches!(self.read(fault), Ok(Undo::Afterwards(_))), healed)
            .await
    }

    /// Crosses out the faults that have filled the quota, once it has been freed, and returns them.
    pub fn forget_fills(&self) -> Result<Vec<u32>, Error> {
        let fills: Vec<u32> = latest_first(&self.dir).filter(|fault| self.is_fill(*fault)).collect();
        fills.iter().try_for_each(|fault| self.forget(*fault)).map(|()| fills)
    }

    fn is_fill(&self, fault: u32) -> bool {
        matches!(self.read(fault), Ok(Undo::Reclaim))
    }

    /// Undoes the latest fault first. One that fails stays in the journal, and does not stop the others.
    async fn undo_each(&self, picked: impl Fn(u32) -> bool, healed: impl Fn(u32)) -> Result<(), Error> {
        let (mut faults, mut failures) = (Vec::from_iter(latest_first(&self.dir)), Vec::new());
        // The quota comes last, since every member has to answer for it.
        faults.sort_by_cached_key(|fault| self.is_fill(*fault));
        // A heal in a parallel step may have taken one meanwhile.
        for fault in faults.into_iter().filter(|fault| self.entry(*fault).exists() && picked(*fault)) {
            match self.undo(fault).await {
                Ok(()) => healed(fault),
                Err(error) => failures.push(error),
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(Error::Several(failures)) }
    }

    pub async fn undo(&self, fault: u32) -> Result<(), Error> {
        let undo = self.read(fault)?;
        let within = undo.allowance();
        let undone = tokio::time::timeout(within, undo.carry_out(self.cluster, &self.members)).await;
        undone.map_err(|_| Error::Late(fault, within))??;
        self.forget(fault)
    }

    fn forget(&self, fault: u32) -> Result<(), Error> {
        match fs::remove_file(self.entry(fault)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(Error::Io(self.entry(fault), error))
            }
            _ => Ok(()),
        }
    }
}

/// Runs the undos in a folder of owned resources that act on this machine. The others go with the cluster.
/// One that fails is kept.
pub async fn undo_local(owned: &Path) -> Result<(), Error> {
    let (dir, mut failures) = (owned.join(crate::util::owned::JOURNAL), Vec::new());
    for entry in latest_first(&dir).map(|fault| dir.join(fault.to_string())) {
        let undo = read(&entry)?;
        let Some(command) = undo.local() else { continue };
        // No longer than the command may take, since it may have started a daemon for its undo to stop.
        let lock =
            open_lock(&owned.join(COMMAND_LOCK)).map_err(|error| Error::Io(owned.to_owned(), error))?;
        let has_ended = || std::future::ready(lock.try_lock());
        let _ = has_ended.retry(polling(100, command.timeout.as_millis() as usize / 100)).await;
        match command.undo().await {
            Ok(()) => fs::remove_file(&entry).map_err(|error| Error::Io(entry, error))?,
            Err(error) => failures.push(Error::Local(command.folder.clone(), error)),
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(Error::Several(failures)) }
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
