//! The rows of a timeline that tell what Kubernetes made of lost nodes.

use quorate_evidence::Disruption;

use super::series::{Lane, Line, Look, SLOTS, keep, paint};
use crate::fallout::{Fallout, pending, serves_directly};
use crate::report::mode;
use crate::state::State;

#[derive(Debug)]
pub(super) struct Rows {
    pub controller: Vec<(String, Lane)>,
    pub served: Vec<(String, Lane)>,
    pub not_ready: Line,
    pub surviving: Line,
    pub evicted: Line,
    pub pending: Line,
}

impl Rows {
    pub fn new() -> Self {
        let [not_ready, surviving, evicted, pending] = std::array::from_fn(|_| vec![None; SLOTS]);
        Self { controller: Vec::new(), served: Vec::new(), not_ready, surviving, evicted, pending }
    }

    pub fn note(&mut self, slot: usize, state: &State, fallout: &Fallout) {
        let disruption = state.nodes().disruption();
        let look = match disruption {
            Disruption::Normal => Look::Ready,
            Disruption::Full => Look::Down,
            _ => Look::Cordoned,
        };
        paint(&mut self.controller, "mode", slot, (look, mode(disruption)));
        for (way, served) in
            [("by pod address", Some(serves_directly(state))), ("through its Service", fallout.service)]
        {
            if let Some(served) = served {
                let cell = if served { (Look::Ready, "served") } else { (Look::Down, "not served") };
                paint(&mut self.served, way, slot, cell);
            }
        }
        keep(&mut self.not_ready, slot, state.nodes().lost().count(), u64::max);
        keep(&mut self.surviving, slot, fallout.surviving(state), u64::min);
        keep(&mut self.evicted, slot, fallout.evicted(), u64::max);
        keep(&mut self.pending, slot, pending(state), u64::max);
    }
}
