//! Who changed what in the store's namespace, by the API server's audit log.

use serde::{Deserialize, Serialize};

use crate::Nanos;

/// A request that the API server carried out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// When the server received it, on the run's clock.
    pub asked_ns: Nanos,
    /// On whose behalf it came.
    pub actor: Actor,
    /// The user's name.
    pub user: String,
    /// `create`, `update`, `patch`, `delete`, `deletecollection` or `evict`.
    pub verb: String,
    /// The plural of the object's kind, such as `pods`.
    pub resource: String,
    /// The object's name. Empty for a whole collection.
    pub name: String,
}

/// The kinds of user that a check tells apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    /// A service account of the operator's installation.
    Operator,
    /// A controller that deletes pods for their owner's sake: a workload's, or the garbage collector.
    Controller,
    /// The harness, a kubelet, or any other part of Kubernetes.
    Other,
}
