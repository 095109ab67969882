//! What `kubectl drain` will do, decided without a cluster.
//!
//! Fill a [`Snapshot`] and call [`predict`] for kubectl's behaviour, pod by pod. The [`cli`] module adds
//! what kubectl cannot say: whether the etcd and Typesense clusters that a [`StoreRule`] identifies keep
//! their quorum.
//!
//! ```
//! use quorate_preflight::{Flags, Outcome, Snapshot, predict};
//!
//! let mut snapshot = Snapshot::default();
//! snapshot.add(&serde_json::json!({
//!     "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "shell"}, "spec": {"nodeName": "a"},
//! }))?;
//! let prediction = predict(&snapshot, &["a".into()], &Flags::default(), std::time::SystemTime::now())?;
//! assert_eq!(prediction.nodes[0].outcome, Outcome::Refused);
//! assert_eq!(prediction.nodes[0].pods[0].reason, "has no controller");
//! # Ok::<(), quorate_preflight::Error>(())
//! ```

pub mod cli;

mod census;
mod drain;
mod error;
mod flags;
mod index;
mod labels;
mod object;
mod placement;
mod prediction;
mod read;
mod snapshot;
mod store;

pub use drain::predict;
pub use error::Error;
pub use flags::{DryRun, Flags};
pub use prediction::{Clears, NodeDrain, Outcome, PodRow, Prediction, Verdict, Warning, WarningKind};
pub use snapshot::{NEEDED, OPTIONAL, Snapshot};
pub use store::StoreRule;
