//! A conformance harness for Kubernetes operators of quorum stores.
//!
//! Data flows one way. A [`plan::Plan`] names a scenario and an operator; [`run()`] gets a cluster for it,
//! installs the operator, injects the faults under load and records everything; [`judge`] turns that
//! record into verdicts.

#![cfg_attr(not(test), deny(clippy::print_stdout, clippy::print_stderr))]

mod api;
pub mod cli;
mod cluster;
mod explore;
mod fault;
mod image;
mod lease;
mod observe;
mod operator;
mod recorder;
mod run;
mod secrets;
mod store;
mod tool;
mod workload;

pub use quorate_evidence as evidence;
pub use quorate_judge as judge;
pub use quorate_plan as plan;
pub use run::{Agent, Error, Interrupt, Listener, Options, Progress, Shard, run};

/// Locks a mutex, poisoned or not. A task's panic is reported as trouble, and the record must still be closed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The SHA-256 of `bytes` in hexadecimal.
fn digest(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex(&sha2::Sha256::digest(bytes))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// 128 unpredictable bits in hexadecimal.
fn random_token() -> String {
    hex(&rand::random::<[u8; 16]>())
}

/// A duration as scenarios write it.
fn span(duration: std::time::Duration) -> humantime::FormattedDuration {
    humantime::format_duration(duration)
}
