//! What only some stores can do.

use std::time::Duration;

use async_trait::async_trait;
use quorate_evidence::{Data, Watched};

use super::{Failure, Reply};

#[derive(Default)]
pub struct Extras<'a> {
    pub swap: Option<&'a dyn Swap>,
    pub quota: Option<&'a dyn Quota>,
    pub transactions: Option<&'a dyn Transactions>,
    pub history: Option<&'a dyn History>,
    pub leases: Option<&'a dyn Leases>,
    pub search: Option<&'a dyn Search>,
}

#[async_trait]
pub trait Swap: Sync {
    /// Writes a key if it holds `expect`, or for `None` if it is absent.
    async fn cas(&self, key: String, expect: Option<String>, value: String) -> Result<Reply, Failure>;
}

#[async_trait]
pub trait Quota: Sync {
    /// Drops old versions of the keys, and gives the room back.
    async fn shrink(&self) -> Result<(), String>;

    /// Has the store take writes again after it ran out of room.
    async fn clear_alarms(&self) -> Result<(), String>;
}

#[async_trait]
pub trait Transactions: Sync {
    /// Gives one value to all these keys at once.
    async fn put_all(&self, keys: Vec<String>, value: String) -> Result<Reply, Failure>;

    /// Reads these keys at once. The value has theirs with spaces between, and is `None` if all are absent.
    async fn get_all(&self, keys: Vec<String>) -> Result<Reply, Failure>;
}

#[async_trait]
pub trait History: Sync {
    /// Adds to `watch` what the member delivers of the keys under a prefix, until the watch ends or breaks.
    async fn watch(&self, prefix: &str, watch: &mut Watched);

    /// Drops the history before a revision.
    async fn compact(&self, revision: i64) -> Result<(), String>;
}

#[derive(Debug, Clone, Copy)]
pub struct Lease {
    pub id: i64,
    pub ttl: Duration,
}

#[async_trait]
pub trait Leases: Sync {
    /// The store may grant more time than is asked for.
    async fn grant(&self, ttl: Duration) -> Result<Lease, Failure>;

    /// Writes a key that lasts as long as the lease.
    async fn put_under(&self, lease: Lease, key: String, value: String) -> Result<Reply, Failure>;

    async fn renew(&self, lease: Lease) -> Result<Reply, Failure>;
}

#[async_trait]
pub trait Search: Sync {
    /// The keys that a search for each of these words finds in their values, with the word.
    async fn search(&self, words: &[&str]) -> Result<Data, String>;
}
