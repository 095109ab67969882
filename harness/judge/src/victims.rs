//! The members that a fault has taken by force, of whom nothing is expected.

use std::collections::BTreeMap;

use quorate_evidence::{Event, Nanos};

/// The victims of faults. Each stays one until it answers a question that was asked after the heal.
#[derive(Default)]
pub(crate) struct Victims(BTreeMap<(u32, String), Option<Nanos>>);

impl Victims {
    pub fn apply(&mut self, at: Nanos, event: &Event) {
        match event {
            Event::FaultStarted(fault) => {
                self.0.extend(fault.victims.iter().map(|pod| ((fault.id, pod.uid.clone()), None)));
            }
            Event::FaultHealed(id) => {
                self.0.iter_mut().filter(|(key, _)| key.0 == *id).for_each(|(_, healed)| *healed = Some(at));
            }
            Event::Sample(sample) if sample.view.is_some() => self.0.retain(|(_, uid), healed| {
                *uid != sample.pod.uid || healed.is_none_or(|healed| sample.asked_ns < healed)
            }),
            _ => {}
        }
    }

    pub fn has(&self, uid: &str) -> bool {
        self.0.keys().any(|(_, victim)| victim == uid)
    }
}
