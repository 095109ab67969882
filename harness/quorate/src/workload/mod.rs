//! The load on a store. Each workload has keys of its own, and every operation is recorded.

mod clients;
mod contended;
mod leases;
mod service;
mod transactions;
mod updates;
mod watches;
mod write_once;

use std::sync::Arc;

use quorate_evidence::Event;
use quorate_plan::{Plan, WorkloadKind};

pub use self::clients::Clients;
pub use self::service::ServiceRoute;
pub use self::updates::WORDS;
pub use self::write_once::PreloadError;

/// The keys that a member's final copy holds.
pub const COPIED: [&str; 2] = [write_once::PREFIX, updates::PREFIX];

trait Workload {
    /// Starts its operations, which go on until the clients stop.
    fn start(&self, clients: &Arc<Clients>, plan: &Plan);
}

/// Starts every workload that the store supports.
pub fn start(clients: &Arc<Clients>, plan: &Plan) {
    clients.tasks.recorder.event(Event::WorkloadStarted);
    for kind in plan.profile.store.info().workloads {
        let workload: &dyn Workload = match kind {
            WorkloadKind::WriteOnce => &write_once::WriteOnce,
            WorkloadKind::Service => &service::Service,
            WorkloadKind::Contended => &contended::Contended,
            WorkloadKind::Updates => &updates::Updates,
            WorkloadKind::Transactions => &transactions::Transactions,
            WorkloadKind::Watches => &watches::Watches,
            WorkloadKind::Leases => &leases::Leases,
        };
        workload.start(clients, plan);
    }
}
