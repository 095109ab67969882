//! Speaking to a store's members, each by its own address.

mod any_name;
mod etcd;
mod http;
#[cfg(test)]
mod real_server;
mod transport;
mod typesense;

use std::sync::Arc;

use futures::future::BoxFuture;
use quorate_evidence::{Data, MemberView, Outcome};
use quorate_plan::{Reads, StoreKind};

pub use self::transport::{Route, Tls};

/// Written once before the first fault. Each view reads it, with consensus: a member that serves and lacks it
/// has founded a cluster of its own.
pub const SENTINEL: &str = "quorate/sentinel";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the profile's TLS material is unusable: {0}")]
    Material(String),
    #[error("this quorate has no client for {0:?}")]
    NoClient(StoreKind),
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

/// A client of one member. Every call has a deadline, and none is ever repeated.
pub trait Member: Send + Sync {
    /// Writes a key.
    fn put(&self, key: String, value: Vec<u8>) -> BoxFuture<'_, Result<Reply, Failure>>;

    /// Reads a key.
    fn get(&self, key: String, reads: Reads) -> BoxFuture<'_, Result<Reply, Failure>>;

    /// Writes a key if it holds `expect`, or for `None` if it is absent.
    fn cas(
        &self,
        key: String,
        expect: Option<String>,
        value: String,
    ) -> BoxFuture<'_, Result<Reply, Failure>>;

    /// Connects and logs in, unless that is done or each call does so.
    fn connect(&self) -> BoxFuture<'_, Result<(), String>>;

    /// Asks for the member's own view. It connects first, so that no operation has to.
    fn view(&self) -> BoxFuture<'_, Result<MemberView, String>>;

    /// Returns once the member has applied all that its cluster has committed, with a mark of how far that is.
    fn catch_up(&self) -> BoxFuture<'_, Result<i64, String>>;

    /// Drops old versions of the keys, and gives the room back.
    fn shrink(&self) -> BoxFuture<'_, Result<(), String>>;

    /// Has the store take writes again after it ran out of room.
    fn clear_alarms(&self) -> BoxFuture<'_, Result<(), String>>;

    /// Reads the keys under `prefix` from the member's own copy, as [`fingerprint`]s.
    fn export(&self, prefix: &'static str) -> BoxFuture<'_, Result<Data, String>>;
}

/// Makes the client of one member, from the route to it and a user and password.
pub type Connect = fn(Route, Option<(String, String)>) -> Arc<dyn Member>;

pub fn client(kind: StoreKind) -> Result<Connect, Error> {
    match kind {
        StoreKind::Etcd => Ok(|route, login| Arc::new(etcd::Etcd::new(route, login))),
        StoreKind::Typesense => Ok(|route, login| Arc::new(typesense::Typesense::new(route, login))),
        other => Err(Error::NoClient(other)),
    }
}

/// A value as the record holds it: itself if it is short text, else its length and digest.
pub fn fingerprint(value: &[u8]) -> String {
    match std::str::from_utf8(value) {
        Ok(text) if text.len() <= 64 => text.to_owned(),
        _ => format!("{} bytes, sha256 {:.24}", value.len(), crate::digest(value)),
    }
}
