//! What the operator did with a request, and what became of its own processes.

use serde::{Deserialize, Serialize};

use crate::Nanos;

/// A change that the API server has stored, and how far the operator got with it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// The fault that made it.
    pub fault: u32,
    /// What it is, such as `the rollout`.
    pub what: String,
    /// The time that it was given.
    pub timeout_ms: u64,
    /// How many members it had yet to reach when the wait ended. Zero if it was carried out.
    pub pending: u32,
    /// What was lacking then, where the members' health does not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lack: Option<String>,
    /// Whether the wait ended early, since the request was refused or reported as failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
}

/// The end of a container that the operator's installation keeps running.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperatorExit {
    /// When it was seen. The event comes later, once the log has been read.
    pub seen_ns: Nanos,
    /// The pod's name.
    pub pod: String,
    /// The pod's node.
    pub node: String,
    /// The container's name.
    pub container: String,
    /// Its exit code.
    pub code: i32,
    /// The kubelet's word for it, such as `Error` or `OOMKilled`.
    pub reason: String,
    /// Whether the pod was being deleted.
    pub deleted: bool,
    /// The last lines of its log.
    pub log: Vec<String>,
}
