//! Ownership of whatever quorate creates, in a form that survives `kill -9`.
//!
//! A lease is a folder, made before the things that it stands for. Containers and networks carry its name.
//! Its owner holds a file lock, which the kernel releases however the owner dies, so a lease that can be
//! locked belongs to no run in progress.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::tool::{self, Tool, docker};

const PREFIX: &str = "quorate-";
/// The folder in a lease that holds the undos.
pub const JOURNAL: &str = "undo";
const OWNER_LOCK: &str = "owner.lock";
const HELPER_LOCK: &str = "helper.lock";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("neither QUORATE_HOME nor HOME is set, so there is nowhere to keep track of clusters")]
    NoHome,
    #[error("no Docker engine answers (`quorate doctor` says more): {0}")]
    NoEngine(tool::Error),
    #[error("{}: {cause}", .0.display(), cause = .1)]
    Io(PathBuf, io::Error),
    #[error("a program started for {0} is still running: try `quorate clean` again once it has ended")]
    Busy(String),
    #[error("{0} has faults on an existing cluster that are not undone")]
    Pending(String),
    #[error(transparent)]
    Tool(#[from] tool::Error),
}

/// Turns an I/O error into one that names its file.
pub fn at(path: &Path) -> impl Fn(io::Error) -> Error + '_ {
    move |error| Error::Io(path.to_owned(), error)
}

/// The folder of the leases on one Docker engine.
#[derive(Debug, Clone)]
pub struct Home(PathBuf);

/// The home of the leases on existing clusters, which stand for nothing in an engine.
const CONTEXTS: &str = "contexts";

impl Home {
    /// Each engine has its own, or cleaning up beside one would forget the clusters on another.
    pub async fn of_engine() -> Result<Self, Error> {
        let engine = docker(["info", "--format", "{{.ID}}"]).within(Duration::from_secs(30)).run().await;
        let engine = engine.map_err(Error::NoEngine)?;
        // Some versions of the client report an unreachable engine and exit 0.
        if engine.is_empty() {
            let said = "it named no engine".to_owned();
            return Err(Error::NoEngine(tool::Error::Failed { command: "docker info".to_owned(), said }));
        }
        Self::named(&crate::digest(engine)[..12])
    }

    pub fn of_contexts() -> Result<Self, Error> {
        Self::named(CONTEXTS)
    }

    fn named(name: &str) -> Result<Self, Error> {
        let variable =
            |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let root = variable("QUORATE_HOME")
            .or_else(|| Some(variable("XDG_STATE_HOME")?.join("quorate")))
            .or_else(|| Some(variable("HOME")?.join(".local/state/quorate")))
            .ok_or(Error::NoHome)?;
        Self::open(&root.join(name))
    }

    fn open(dir: &Path) -> Result<Self, Error> {
        // Private, since it holds kubeconfigs and the relays' tokens.
        DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(at(dir))?;
        Ok(Self(std::path::absolute(dir).map_err(at(dir))?))
    }

    /// Held while leases are made or listed, so that none is seen between its creation and its locking.
    fn exclusive(&self) -> Result<File, Error> {
        let folder = File::open(&self.0).map_err(at(&self.0))?;
        folder.lock().map_err(at(&self.0))?;
        Ok(folder)
    }

    pub fn lease(&self) -> Result<Lease, Error> {
        let _exclusive = self.exclusive()?;
        let name = format!("{PREFIX}{}", &crate::random_token()[..8]);
        let dir = self.0.join(&name);
        fs::create_dir(&dir).map_err(at(&dir))?;
        Lease::take(&dir, &name)?.ok_or(Error::Busy(name))
    }

    /// Takes every lease that `wanted` picks by its folder and that no process holds. Also names those held.
    pub fn unheld(&self, wanted: impl Fn(&Path) -> bool) -> Result<(Vec<Lease>, Vec<String>), Error> {
        let _exclusive = self.exclusive()?;
        let (mut taken, mut held) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(&self.0).map_err(at(&self.0))? {
            let dir = entry.map_err(at(&self.0))?.path();
            let name = dir.file_name().and_then(|name| name.to_str()).filter(|name| is_lease_name(name));
            if let Some(name) = name.filter(|_| wanted(&dir)) {
                match Lease::take(&dir, name)? {
                    Some(lease) => taken.push(lease),
                    None => held.push(name.to_owned()),
                }
            }
        }
        Ok((taken, held))
    }
}

fn is_lease_name(name: &str) -> bool {
    name.strip_prefix(PREFIX)
        .is_some_and(|id| id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

#[derive(Debug)]
pub struct Lease {
    pub name: String,
    pub dir: PathBuf,
    _owner: File,
}

impl Lease {
    fn take(dir: &Path, name: &str) -> Result<Option<Self>, Error> {
        let owner = match File::create(dir.join(OWNER_LOCK)) {
            // Its owner has just removed it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(at(dir))?,
        };
        match owner.try_lock() {
            Ok(()) => Ok(Some(Self { name: name.to_owned(), dir: dir.to_owned(), _owner: owner })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(at(dir)(error)),
        }
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.dir.join("kubeconfig")
    }

    /// `kind`, confined to this lease's cluster and network.
    pub fn kind(&self, verb: &str, object: &str) -> Tool {
        Tool::new("kind")
            .args([verb, object, "--name", &self.name])
            .env("KIND_EXPERIMENTAL_PROVIDER", "docker")
            .env("KIND_EXPERIMENTAL_DOCKER_NETWORK", &self.name)
    }

    /// For a program that creates containers. It outlives a killed quorate and could create one after the
    /// clean-up, so it inherits a lock, as its standard input, that [`Lease::remove`] waits for.
    pub fn watched(&self, tool: Tool) -> Result<Tool, Error> {
        let lock = self.helper_lock()?;
        lock.lock_shared().map_err(at(&self.dir))?;
        Ok(tool.input_file(lock))
    }

    fn helper_lock(&self) -> Result<File, Error> {
        File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(self.dir.join(HELPER_LOCK))
            .map_err(at(&self.dir))
    }

    /// Removes its containers, their volumes, its network and, last, the folder.
    pub async fn remove(self) -> Result<(), Error> {
        if self.dir.parent().is_some_and(|home| home.ends_with(CONTEXTS)) {
            // The cluster stays, so the journal is all that knows of its cordons.
            let pending =
                fs::read_dir(self.dir.join(JOURNAL)).is_ok_and(|mut entries| entries.next().is_some());
            return if pending {
                Err(Error::Pending(self.name))
            } else {
                fs::remove_dir_all(&self.dir).map_err(at(&self.dir))
            };
        }
        let (helpers, deadline) = (self.helper_lock()?, Instant::now() + Duration::from_secs(300));
        while helpers.try_lock().is_err() {
            if Instant::now() > deadline {
                return Err(Error::Busy(self.name));
            }
            sleep(Duration::from_millis(100)).await;
        }
        // By name rather than through kind, which knows neither a half-made node nor a build's container.
        let listed = |what: &'static [&'static str], filter: String| {
            docker(what).args(["--quiet", "--filter", &filter]).run()
        };
        let containers = listed(&["ps", "--all"], format!("name=^{}-", self.name)).await?;
        if !containers.is_empty() {
            docker(["rm", "--force", "--volumes"]).args(containers.lines()).run().await?;
        }
        let networks = listed(&["network", "ls"], format!("name=^{}$", self.name)).await?;
        if !networks.is_empty() {
            docker(["network", "rm"]).args(networks.lines()).run().await?;
        }
        fs::remove_dir_all(&self.dir).map_err(at(&self.dir))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_unheld_folders_are_taken() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::open(dir.path()).unwrap();
        let held = home.lease().unwrap();
        for name in ["quorate-0123abcd", "quorate-notes", "quorate-", "0123abcd"] {
            fs::create_dir(dir.path().join(name)).unwrap();
        }
        let (taken, busy) = home.unheld(|_| true).unwrap();
        assert_eq!(taken.iter().map(|lease| lease.name.as_str()).collect::<Vec<_>>(), ["quorate-0123abcd"]);
        assert_eq!(busy, [held.name]);
    }
}
