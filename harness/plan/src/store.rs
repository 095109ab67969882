//! What quorate knows of each store, apart from its client.

use std::time::Duration;

use serde::Deserialize;

/// A store that quorate has a client for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum StoreKind {
    /// etcd, through its v3 API.
    Etcd,
    /// Typesense, through its HTTP API.
    Typesense,
}

/// A kind of load that clients put on a store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WorkloadKind {
    /// Each member is sent keys that nothing else writes.
    WriteOnce,
    /// The same through the clients' Service, on a new connection each time.
    Service,
    /// Reads, writes and compare-and-swaps race for a few keys.
    Contended,
}

/// What differs between stores.
#[derive(Debug, Clone, Copy)]
pub struct StoreInfo {
    /// The workloads that it supports.
    pub workloads: &'static [WorkloadKind],
    /// Whether a read can be made to see every acknowledged write. If not, `linearizable` is waived.
    pub has_consensus_reads: bool,
    /// Whether a member can be asked who its peers are. If not, a profile must name the list of nodes.
    pub lists_members: bool,
    /// The time between writes, where the store cannot keep up with the usual pace.
    pub write_interval: Option<Duration>,
    /// The pattern of the names of the files that hold its Raft log.
    pub log_files: &'static str,
}

impl StoreKind {
    /// What is particular to it.
    pub fn info(self) -> StoreInfo {
        match self {
            Self::Etcd => StoreInfo {
                workloads: &[WorkloadKind::WriteOnce, WorkloadKind::Service, WorkloadKind::Contended],
                has_consensus_reads: true,
                lists_members: true,
                write_interval: None,
                log_files: "*.wal",
            },
            Self::Typesense => StoreInfo {
                workloads: &[WorkloadKind::WriteOnce, WorkloadKind::Service],
                has_consensus_reads: false,
                lists_members: false,
                // Each write leaves 0.24 a range tombstone that every later one must sort. At the usual pace, a
                // member that replays its log after some minutes cannot catch up.
                write_interval: Some(Duration::from_millis(200)),
                log_files: "log_inprogress_*",
            },
        }
    }
}
