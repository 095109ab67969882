//! What Kubernetes made of lost nodes: the pods that it evicted, and the ways in which the store still served.

use std::collections::BTreeSet;

use quorate_evidence::{Event, Record};

use crate::report::mode;
use crate::state::State;
use crate::timeline::Timeline;

/// Follows a record beside its [`State`].
#[derive(Debug, Default)]
pub(crate) struct Fallout {
    /// By UID, the pods that had a node when the first fault began.
    original: BTreeSet<String>,
    evicted: BTreeSet<String>,
    /// Whether the last try through the Service was served.
    pub service: Option<bool>,
}

impl Fallout {
    /// Whether the record has anything to tell of this.
    pub fn is_in(record: &Record) -> bool {
        let takes_nodes =
            |event: &Event| matches!(event, Event::FaultStarted(it) if it.all_nodes().next().is_some());
        record.events.iter().any(|stamped| takes_nodes(&stamped.event))
    }

    /// Takes in the event that `state` has just taken in.
    pub fn apply(&mut self, state: &State, event: &Event) {
        match event {
            Event::FaultStarted(_) if self.original.is_empty() => {
                self.original
                    .extend(state.pods().filter(|pod| pod.node.is_some()).map(|pod| pod.uid.clone()));
            }
            Event::Pod(pod) if pod.is_taint_evicted() => drop(self.evicted.insert(pod.uid.clone())),
            Event::Service { error } => self.service = Some(error.is_none()),
            _ => {}
        }
    }

    /// How many pods have been given up with their nodes so far.
    pub fn evicted(&self) -> usize {
        self.evicted.len()
    }

    /// How many of the pods from before the first fault are still wanted.
    pub fn surviving(&self, state: &State) -> usize {
        let is_original = |uid: &String| self.original.is_empty() || self.original.contains(uid);
        state.pods().filter(|pod| pod.node.is_some() && !pod.terminating && is_original(&pod.uid)).count()
    }
}

/// How many pods wait for a node.
pub(crate) fn pending(state: &State) -> usize {
    state.pods().filter(|pod| pod.node.is_none() && !pod.terminating).count()
}

/// Whether a member serves a client that knows its pod's address.
pub(crate) fn serves_directly(state: &State) -> bool {
    state.answering().any(|(_, view)| view.serving)
}

/// The whole of it in two lines.
pub(crate) fn notes(timeline: &Timeline<'_>) -> Vec<String> {
    let Some(workload) = timeline.workload.filter(|_| Fallout::is_in(timeline.record)) else {
        return Vec::new();
    };
    let (mut state, mut fallout) = (State::new(timeline.record.header.members), Fallout::default());
    let (mut lost, mut waiting, mut modes) = (0, 0, Vec::new());
    let (mut tries, mut directly, mut by_service) = (0, 0, 0);
    for stamped in &timeline.record.events {
        state.apply(stamped);
        fallout.apply(&state, &stamped.event);
        if !workload.contains(stamped.at_ns) {
            continue;
        }
        lost = lost.max(state.nodes().lost().count());
        waiting = waiting.max(pending(&state));
        modes.push(mode(state.nodes().disruption()));
        modes.dedup();
        if let Event::Service { error } = &stamped.event {
            tries += 1;
            directly += usize::from(serves_directly(&state));
            by_service += usize::from(error.is_none());
        }
    }
    vec![
        format!(
            "up to {lost} nodes were not ready; {} of {} pods were evicted, and up to {waiting} were pending; \
             the node controller's mode: {}",
            fallout.evicted(),
            fallout.original.len(),
            modes.join(", then ")
        ),
        format!(
            "of {tries} tries, the store served {directly} by pod address and {by_service} through its Service"
        ),
    ]
}
