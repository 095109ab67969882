//! Ownership of whatever quorate creates, in a form that survives `kill -9`.
//!
//! Each set of resources has a folder, made before the things that it stands for. Containers and networks carry its
//! name and its label. Its owner holds a file lock, which the kernel releases however the owner dies, so a folder
//! that can be locked belongs to no run in progress.

mod home;
mod label;
mod sweep;

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

pub use self::home::Home;
use self::label::{Beacon, Owner};
use crate::util::tool::{self, Tool};

const PREFIX: &str = "quorate-";
/// The home of the folders for existing clusters, which stand for nothing in an engine.
const CONTEXTS: &str = "contexts";
/// The subfolder that holds the undos.
pub const JOURNAL: &str = "undo";
/// Its presence marks a cluster that is left up on purpose.
pub const KEPT: &str = "kept";
/// The subfolder of a home that holds the saved clusters.
pub const SAVED: &str = "saved";
const OWNER_LOCK: &str = "owner.lock";
const HELPER_LOCK: &str = "helper.lock";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("neither QUORATE_HOME nor HOME is set, so there is nowhere to keep track of clusters")]
    NoHome,
    #[error("{}: {cause}", .0.display(), cause = .1)]
    Io(PathBuf, io::Error),
    #[error("a program started for {0} is still running: try `quorate clean` again once it has ended")]
    Busy(String),
    #[error(transparent)]
    Engine(#[from] crate::util::engine::Error),
    #[error(transparent)]
    Tool(#[from] tool::Error),
}

/// Turns an I/O error into one that names its file.
pub fn at(path: &Path) -> impl Fn(io::Error) -> Error + '_ {
    move |error| Error::Io(path.to_owned(), error)
}

fn is_owned_name(name: &str) -> bool {
    name.strip_prefix(PREFIX)
        .is_some_and(|id| id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

pub fn is_kept(dir: &Path) -> bool {
    dir.join(KEPT).exists()
}

#[derive(Debug)]
pub struct OwnedResources {
    pub name: String,
    pub dir: PathBuf,
    _owner: (File, Beacon),
}

impl OwnedResources {
    fn take(dir: &Path, name: &str) -> Result<Option<Self>, Error> {
        let owner = match File::create(dir.join(OWNER_LOCK)) {
            // Its owner has just removed it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(at(dir))?,
        };
        match owner.try_lock() {
            Ok(()) => Ok(Beacon::light(name).map_err(at(dir))?.map(|beacon| Self {
                name: name.to_owned(),
                dir: dir.to_owned(),
                _owner: (owner, beacon),
            })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(at(dir)(error)),
        }
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.dir.join("kubeconfig")
    }

    /// `kind`, confined to this cluster and network.
    pub fn kind(&self, verb: &str, object: &str) -> Tool {
        Tool::new("kind")
            .args([verb, object, "--name", &self.name])
            .env("KIND_EXPERIMENTAL_PROVIDER", "docker")
            .env("KIND_EXPERIMENTAL_DOCKER_NETWORK", &self.name)
    }

    /// The value of Docker's `--label` for all that is created under it.
    pub fn label(&self) -> String {
        Owner::of(self).label()
    }

    /// For a program that creates something in the engine. It or a child could do so after the clean-up, so all of
    /// them inherit a lock that [`OwnedResources::empty`] waits for.
    pub fn watched(&self, tool: Tool) -> Result<Tool, Error> {
        tool.holding(&self.dir.join(HELPER_LOCK)).map_err(at(&self.dir))
    }

    /// Removes all that it stands for and, last, the folder.
    pub async fn remove(&self) -> Result<(), Error> {
        self.empty().await?;
        fs::remove_dir_all(&self.dir).map_err(at(&self.dir))
    }

    /// Removes its containers, their volumes and its network.
    pub async fn empty(&self) -> Result<(), Error> {
        match self.dir.parent().is_some_and(|home| home.ends_with(CONTEXTS)) {
            true => Ok(()),
            false => {
                sweep::sweep(self, &tool::open_lock(&self.dir.join(HELPER_LOCK)).map_err(at(&self.dir))?)
                    .await
            }
        }
    }
}
