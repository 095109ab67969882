//! What the operator wrote, what it did with a request, and what became of its own processes.

use std::collections::BTreeMap;
use std::fmt;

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

/// What a write does, by whichever method of the API.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verb {
    /// It deletes or evicts an object.
    Delete,
    /// It makes one.
    Create,
    /// It changes one.
    Update,
}

/// A write of the operator's that the API server has stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Write {
    /// What it did.
    pub verb: Verb,
    /// The plural of the object's kind, such as `pods`.
    pub resource: String,
    /// The object's name. Empty for a whole collection.
    pub name: String,
    /// That name with `*` for each number and generated part, as its namesake in another run has it too.
    pub pattern: String,
    /// The JSON pointers of what an update changed, each with its new value if that is a word in the status.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub changes: BTreeMap<String, Option<String>>,
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.verb, self.resource, self.name)?;
        for (index, (field, value)) in self.changes.iter().enumerate() {
            write!(f, "{} {field}", if index == 0 { ":" } else { "," })?;
            value.iter().try_for_each(|value| write!(f, " to {value}"))?;
        }
        Ok(())
    }
}
