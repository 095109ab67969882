//! What quorate knows of each store, apart from its client.

use std::time::Duration;

use quorate_evidence::Check;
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum WorkloadKind {
    /// Each member is sent keys that nothing else writes.
    WriteOnce,
    /// The same through the clients' Service, on a new connection each time.
    Service,
    /// Reads, writes and compare-and-swaps race for a few keys.
    Contended,
    /// Keys are written, updated and deleted.
    Updates,
    /// Several keys are written at once, and read at once.
    Transactions,
    /// The keys of those two are watched, on each member in turn.
    Watches,
    /// One lease is kept, and others are left to expire.
    Leases,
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

impl StoreInfo {
    /// Why a check cannot apply to the store, if it cannot.
    pub(crate) fn waiver(self, check: Check) -> Option<String> {
        let workload = match check {
            Check::Linearizable if !self.has_consensus_reads => {
                return Some("this store's reads may be stale".to_owned());
            }
            Check::Atomic => WorkloadKind::Transactions,
            Check::Watches => WorkloadKind::Watches,
            Check::Leases => WorkloadKind::Leases,
            _ => return None,
        };
        (!self.workloads.contains(&workload)).then(|| format!("this store has no {workload}"))
    }
}

impl StoreKind {
    /// What is particular to it.
    pub fn info(self) -> StoreInfo {
        use WorkloadKind::*;
        match self {
            Self::Etcd => StoreInfo {
                workloads: &[WriteOnce, Service, Contended, Updates, Transactions, Watches, Leases],
                has_consensus_reads: true,
                lists_members: true,
                write_interval: None,
                log_files: "*.wal",
            },
            Self::Typesense => StoreInfo {
                workloads: &[WriteOnce, Service, Updates],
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
