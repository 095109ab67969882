//! What `kubectl drain` will do, decided without a cluster.
//!
//! Fill a [`Snapshot`] and call [`predict`] for kubectl's behaviour, pod by pod.

mod census;
mod drain;
mod error;
mod flags;
mod index;
mod labels;
mod object;
mod placement;
mod prediction;
mod snapshot;

pub use drain::predict;
pub use error::Error;
pub use flags::{DryRun, Flags};
pub use prediction::{Clears, NodeDrain, Outcome, PodRow, Prediction, Verdict, Warning, WarningKind};
pub use snapshot::{NEEDED, OPTIONAL, Snapshot};
