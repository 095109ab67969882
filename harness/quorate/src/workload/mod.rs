//! The load on a store. Each workload has keys of its own, and every operation is recorded.

mod clients;
mod contended;
mod service;
mod write_once;

use std::sync::Arc;

use quorate_evidence::Event;
use quorate_plan::{Plan, WorkloadKind};

pub use self::clients::Clients;
pub use self::service::ServiceRoute;
pub use self::write_once::{PREFIX, PreloadError};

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
        };
        workload.start(clients, plan);
    }
}
