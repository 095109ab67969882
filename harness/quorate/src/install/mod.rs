//! Doing what a profile says: installing the operator, and deploying a store with it.

mod deploy;
mod generate;
mod handover;
mod helm;
mod release;
mod steps;
mod verify;

use std::io;
use std::path::PathBuf;

pub use self::deploy::{credentials, deploy};
#[cfg(test)]
pub use self::generate::certificates;
pub use self::generate::{authority, issue};
pub use self::handover::{await_handover, held_leases};
pub use self::helm::recall_secrets;
pub use self::release::Release;
pub use self::steps::{fingerprint, install};
pub use self::verify::{Running, running_images, verify_image};
use crate::k8s;
use crate::util::tool;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("installing {0}: {1}")]
    Step(String, Box<Error>),
    #[error("the {role} is not the image asked for, {asked}: {found}")]
    WrongImage { role: String, asked: String, found: String },
    #[error("the {role} is not running: {why}")]
    NotRunning { role: String, why: String },
    #[error("cannot generate certificates: {0}")]
    Certificates(#[from] rcgen::Error),
    #[error("{}: {cause}", .0.display(), cause = .1)]
    Io(PathBuf, io::Error),
    #[error(transparent)]
    Manifest(#[from] Box<quorate_plan::Error>),
    #[error(transparent)]
    Api(#[from] k8s::Error),
    #[error(transparent)]
    Tool(#[from] tool::Error),
}
