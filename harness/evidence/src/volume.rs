//! Claims, the file systems on them, and requests to grow them. Sizes are in bytes.

use serde::{Deserialize, Serialize};

/// A claim in the store's namespace.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClaimView {
    /// Its name.
    pub name: String,
    /// Its storage class.
    pub class: Option<String>,
    /// The volume that it is bound to.
    pub volume: Option<String>,
    /// What it asks for.
    pub requested: u64,
    /// What its status says that it has.
    pub capacity: u64,
    /// How far its growth has come, such as `NodeResizePending`.
    pub stage: Option<String>,
}

impl ClaimView {
    /// Whether it has this size, with no growth under way.
    pub fn has(&self, size: u64) -> bool {
        self.requested >= size && self.capacity >= size && self.stage.is_none()
    }

    /// Whether its volume has this size. The file system follows only once a pod mounts it.
    pub fn awaits_only_its_node(&self, size: u64) -> bool {
        self.has(size)
            || (self.requested >= size && self.stage.as_ref().is_some_and(|it| it.starts_with("Node")))
    }
}

/// The file system that a member's data is on, as its process sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Disk {
    /// The member's pod.
    pub pod: String,
    /// Its claim.
    pub claim: String,
    /// The capacity of the claim's volume, and the size of the file system; or why they are unknown.
    pub sizes: Result<(u64, u64), String>,
}

/// A request to change the size of the members' volumes, and how it ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expansion {
    /// The fault that it is.
    pub fault: u32,
    /// The size asked for.
    pub size: u64,
    /// Whether the members were to keep running.
    pub online: bool,
    /// Whether the scenario expects a refusal.
    pub refusable: bool,
    /// The time that it was given.
    pub timeout_ms: u64,
    /// What came of it.
    pub answer: Growth,
}

/// What came of an [`Expansion`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Growth {
    /// The operator reported success or, with none involved, the claims have the size.
    Done,
    /// The API server or the operator refused, in these words.
    Refused(String),
    /// The time ran out while this was lacking.
    Unfinished(String),
}
