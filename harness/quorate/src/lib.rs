//! A conformance harness for Kubernetes operators of quorum stores.
//!
//! Data flows one way. A [`plan::Plan`] names a scenario and an operator; [`run()`] gets a cluster for it,
//! installs the operator, injects the faults under load and records everything; the checks turn that
//! record into a [`judge::Summary`].

#![cfg_attr(not(test), deny(clippy::print_stdout, clippy::print_stderr))]

/// For the program's own `main`.
#[doc(hidden)]
pub mod cli;
mod cluster;
mod explore;
mod fault;
mod image;
mod install;
mod k8s;
mod observe;
mod provision;
#[cfg(test)]
mod real_server;
mod record;
mod run;
mod store;
mod undo;
mod util;
mod workload;

pub use image::{Agent, Kubernetes};
pub use record::{Outlook, Progress};
pub use run::{Error, Interrupt, Options, Shard, run};

/// What to run: scenarios, each joined with the profile of an operator.
pub mod plan {
    pub use quorate_plan::{Error, Plan, Profile, select};
}

/// What came of it.
pub mod judge {
    pub use quorate_judge::{RunReport, Summary, Verdict};

    /// The same as text.
    pub mod report {
        pub use quorate_judge::report::run_text;
    }
}
