//! What kubectl drain will do, decided without a cluster.

mod error;
mod flags;
#[allow(dead_code)]
mod prediction;

pub use error::Error;
pub use flags::{DryRun, Flags};
pub use prediction::{Clears, NodeDrain, Outcome, PodRow, Prediction, Verdict, Warning, WarningKind};

/// What a live caller should list in all namespaces, as `(apiVersion, kind, plural)`.
pub const NEEDED: &[(&str, &str, &str)] =
    &[("v1", "Pod", "pods"), ("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")];

/// A cluster's state.
#[derive(Default)]
pub struct Snapshot {}

impl Snapshot {
    /// Adds an object.
    pub fn add(&mut self, _object: &serde_json::Value) -> Result<(), Error> {
        Ok(())
    }

    /// Records that every kind in [`NEEDED`] was listed.
    pub fn mark_complete(&mut self) {}
}

/// Predicts `kubectl drain`.
pub fn predict(_: &Snapshot, _: &[String], _: &Flags, _: std::time::SystemTime) -> Result<Prediction, Error> {
    Err(Error::Missing("this build has no drain rules".into()))
}
