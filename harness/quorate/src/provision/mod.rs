//! Getting a cluster for a scenario: creating one, using one again, or attaching to the user's own.

mod api_proxy;
mod backend;
mod baseline;
mod boot;
mod capacity;
mod config;
mod create;
mod existing;
mod facts;
mod host;
mod kind;
mod pool;
mod populate;
mod relay;
mod revive;
mod saved;
mod tunnel;

use std::time::Duration;

pub use self::backend::{Backend, ClusterSpec, NodeSpec, Nodes};
pub use self::baseline::SCENARIO_LABEL;
pub use self::boot::load_missing;
pub use self::capacity::Capacity;
pub use self::existing::Existing;
pub use self::host::{Host, check_agent, check_engine, check_kind};
pub use self::kind::Kind;
pub use self::pool::{Pool, dispose, undo_local};
use crate::cluster::{CONTROL_PLANE, Cluster, Facts, Node, RELAY_PORT, place_on_control_plane};
use crate::util::{owned, tool};
use crate::{image, install, k8s, undo};

pub const AGENT: &str = "builtin:quorate";
pub const DISK_TOOLS: &str = "builtin:disks";

const START_UP: Duration = Duration::from_secs(180);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the relay in the cluster does not answer: {0}")]
    Relay(String),
    #[error("cannot open a tunnel to the engine's host: {0}")]
    Tunnel(String),
    #[error("cannot create the cluster's network: {0}")]
    Network(tool::Error),
    #[error("{0} did not keep the image {1} under the ID {2}")]
    NotLoaded(String, String, String),
    #[error("{0}")]
    Drifted(String),
    #[error("{0}. It is kept for `quorate clean` to try again, or for `quorate clean --give-up` to forget")]
    Owed(Box<Error>),
    #[error(transparent)]
    Unfit(#[from] host::Unfit),
    #[error(transparent)]
    Undo(#[from] undo::Error),
    #[error(transparent)]
    Install(#[from] install::Error),
    #[error(transparent)]
    Image(#[from] image::Error),
    #[error(transparent)]
    Api(#[from] k8s::Error),
    #[error(transparent)]
    Owned(#[from] owned::Error),
    #[error(transparent)]
    Tool(#[from] tool::Error),
}
