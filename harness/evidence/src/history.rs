//! The lines of `history.jsonl`: one for each client operation, in any order.

use serde::{Deserialize, Serialize};

use crate::{Nanos, PodRef};

/// One client operation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Operation {
    /// The client. Each member has one for each kind of operation, and its operations may overlap.
    pub client: u64,
    /// What it did.
    pub op: Op,
    /// The key.
    pub key: String,
    /// What was written or read; `None` for an absent key. A long value stands as its length and digest.
    pub value: Option<String>,
    /// For a `cas`: the value that the key must hold; `None` for an absent key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect: Option<String>,
    /// For an `ok` `cas`: whether the key held that, and was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub swapped: Option<bool>,
    /// For an `ok` `cas` that did not swap: what the key held instead; `None` for an absent key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    /// What is known of its effect.
    pub outcome: Outcome,
    /// When it began.
    pub start_ns: Nanos,
    /// When it was answered or given up.
    pub end_ns: Nanos,
    /// Which part of the workload it belongs to.
    pub purpose: Purpose,
    /// The member that it was sent to. Through the Service that is unknown, and this has the Service's name and no UID.
    pub pod: PodRef,
    /// Whether it went through the clients' Service, on a new connection.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub via_service: bool,
    /// The store's revision in the answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<i64>,
    /// For a write under a lease: how long the store said that the lease lasts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ttl_ms: Option<u64>,
    /// Why it is not `ok`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Operation {
    /// Whether this is a write that the store acknowledged.
    pub fn is_acknowledged_write(&self) -> bool {
        self.outcome == Outcome::Ok && (self.op == Op::Put || self.swapped == Some(true))
    }
}

/// The kind of an operation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::EnumCount)]
#[serde(rename_all = "kebab-case")]
pub enum Op {
    /// A write.
    #[default]
    Put,
    /// A read that needs consensus.
    Get,
    /// A write that happens only if the key holds what is expected.
    Cas,
    /// The removal of a key.
    Delete,
    /// The renewal of a key's lease.
    Renew,
}

/// What is known of an operation's effect.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// It took effect between its start and its end.
    Ok,
    /// It certainly had no effect.
    Refused,
    /// It may take effect at any time after its start, or never.
    #[default]
    Unknown,
}

/// The part of the workload that an operation belongs to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// Data loaded before the scenario, on keys that are written once.
    Preload,
    /// The steady load, on keys that are written once.
    #[default]
    Probe,
    /// Reads and writes that race for a few keys. No value is written twice.
    Contended,
    /// Keys that are written, updated and perhaps deleted, each step only once the last was acknowledged.
    Updated,
    /// A transaction that gives one value to all the keys under a prefix, which stands as the key. A read of them has
    /// their values with spaces between.
    Grouped,
    /// Keys that last as long as a lease.
    Leased,
}

impl Purpose {
    /// How many keys a [`Purpose::Grouped`] transaction writes.
    pub const GROUP: usize = 3;

    /// Whether nothing else writes its keys, so that an acknowledged value must stay for good.
    pub fn writes_once(self) -> bool {
        match self {
            Self::Preload | Self::Probe => true,
            Self::Contended | Self::Updated | Self::Grouped | Self::Leased => false,
        }
    }

    /// Whether it comes at a steady pace, so that its failures and delays measure the store's service.
    pub fn is_paced(self) -> bool {
        match self {
            Self::Probe | Self::Contended => true,
            Self::Preload | Self::Updated | Self::Grouped | Self::Leased => false,
        }
    }
}

/// What one member delivered to one watch on the updated and the grouped keys.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watched {
    /// The member.
    pub pod: PodRef,
    /// When the watch was opened.
    pub opened_ns: Nanos,
    /// The first revision that it asked for.
    pub from: i64,
    /// The changes, as they came.
    pub deliveries: Vec<Delivery>,
    /// The oldest revision that is left, if the store ended the watch because it has dropped an earlier one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compacted: Option<i64>,
}

/// A change of a key, as a watch delivered it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    /// The revision that made it.
    pub revision: i64,
    /// The key.
    pub key: String,
    /// The new value, or `None` for a deletion.
    pub value: Option<String>,
}
