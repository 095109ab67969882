//! Speaking to a store's members, each by its own address.

mod any_name;
mod etcd;
mod extras;
mod http;
mod tls;
mod transport;
mod typesense;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::try_join_all;
use quorate_evidence::{Data, MemberView, Outcome};
use quorate_plan::{Reads, StoreKind};

pub use self::extras::{Extras, History, Lease, Leases, Quota, Search, Swap, Transactions};
pub use self::tls::{Chain, Tls};
pub use self::transport::Route;

/// Written once before the first fault. Each view reads it, with consensus: a member that serves and lacks it
/// has founded a cluster of its own.
pub const SENTINEL: &str = "quorate/sentinel";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the profile's TLS material is unusable: {0}")]
    Material(String),
    #[error("could not reclaim the store's space: {0}")]
    NotReclaimed(String),
}

/// What a profile's Secrets hold. Not `Debug`, so that it cannot be logged.
#[derive(Clone, Default)]
pub struct Credentials {
    pub tls: Option<TlsMaterial>,
    /// User and password.
    pub login: Option<(String, String)>,
}

/// In PEM.
#[derive(Clone)]
pub struct TlsMaterial {
    /// The name that members' certificates are checked for. `{pod}` stands for a pod's name.
    pub server_name: String,
    pub ca: Vec<u8>,
    /// Certificate and key.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
}

/// An operation that was not acknowledged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    /// Refused only if it was never sent, or the error is known to come before the commit.
    pub outcome: Outcome,
    pub cause: String,
}

/// An acknowledged operation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub value: Option<Vec<u8>>,
    pub revision: Option<i64>,
    /// For a compare-and-swap. If it did not swap, `value` is what it found.
    pub swapped: Option<bool>,
}

/// A client of one member. Every call has a deadline, and none that may have been applied is repeated.
#[async_trait]
pub trait StoreClient: Send + Sync {
    /// Connects and logs in, unless that is done or each call does so.
    async fn connect(&self) -> Result<(), String>;

    /// Writes a key.
    async fn put(&self, key: String, value: Vec<u8>) -> Result<Reply, Failure>;

    /// Reads a key.
    async fn get(&self, key: String, reads: Reads) -> Result<Reply, Failure>;

    /// Removes a key.
    async fn delete(&self, key: String) -> Result<Reply, Failure>;

    /// Asks for the member's own view. It connects first, so that no operation has to.
    async fn view(&self) -> Result<MemberView, String>;

    /// Returns once the member has applied all that its cluster has committed, with a mark of how far that is.
    async fn catch_up(&self) -> Result<i64, String>;

    /// Reads the keys under `prefix` from the member's own copy, as [`fingerprint`]s.
    async fn export(&self, prefix: &str) -> Result<Data, String>;

    /// The way to the member.
    fn route(&self) -> &Route;

    /// What only some stores can do.
    fn extras(&self) -> Extras<'_>;
}

/// Frees the quota of a store whose members have these names and clients.
pub async fn reclaim(members: &[(String, Arc<dyn StoreClient>)], within: Duration) -> Result<(), Error> {
    let each = async {
        let mut alarms = Vec::new();
        // One at a time, since a member serves nothing while it defragments.
        for (name, client) in members {
            let quota = client.extras().quota.ok_or("this store has no quota")?;
            quota.shrink().await.map_err(|cause| format!("{name}: {cause}"))?;
            alarms.push(quota.clear_alarms());
        }
        try_join_all(alarms).await.map(drop)
    };
    let late = |_| Err(format!("it took more than {}", crate::util::span(within)));
    tokio::time::timeout(within, each).await.unwrap_or_else(late).map_err(Error::NotReclaimed)
}

/// Makes the client of one member, from the route to it and a user and password.
pub type Connect = fn(Route, Option<(String, String)>) -> Arc<dyn StoreClient>;

pub fn client(kind: StoreKind) -> Connect {
    match kind {
        StoreKind::Etcd => |route, login| Arc::new(etcd::Etcd::new(route, login)),
        StoreKind::Typesense => |route, login| Arc::new(typesense::Typesense::new(route, login)),
    }
}

/// A value as the record holds it: itself if it is short text, else its length and digest.
pub fn fingerprint(value: &[u8]) -> String {
    match std::str::from_utf8(value) {
        Ok(text) if text.len() <= 64 => text.to_owned(),
        _ => format!("{} bytes, sha256 {:.24}", value.len(), crate::util::digest(value)),
    }
}
