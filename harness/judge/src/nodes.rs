//! The nodes at one moment: what Kubernetes says of them, what their kubelets do, and which a fault has taken.

use std::collections::BTreeMap;

use quorate_evidence::{Disruption, Event, Nanos, NodeView, Stamped};

use crate::span::SECOND;

#[derive(Debug, Clone, Copy)]
struct Lease {
    renewed: Nanos,
    duration: Nanos,
}

/// The part of a [`State`](crate::State) that is about nodes.
#[derive(Debug, Clone, Default)]
pub struct Nodes {
    views: BTreeMap<String, NodeView>,
    leases: BTreeMap<String, Lease>,
    /// Since when the watch on leases has worked without a break.
    watched_since: Option<Nanos>,
    /// By zone, with `None` for the cluster as a whole.
    modes: BTreeMap<Option<String>, Disruption>,
    /// By node and fault, the time of the heal.
    disturbed: BTreeMap<(String, u32), Option<Nanos>>,
    now: Nanos,
}

impl Nodes {
    pub(crate) fn apply(&mut self, stamped: &Stamped) {
        let now = stamped.at_ns;
        self.now = now;
        match &stamped.event {
            Event::Node(node) => drop(self.views.insert(node.name.clone(), node.clone())),
            Event::NodeGone(name) => drop(self.views.remove(name)),
            Event::Lease(it) => {
                let lease = Lease { renewed: now, duration: u64::from(it.seconds) * SECOND };
                self.leases.insert(it.node.clone(), lease);
            }
            Event::Watch { of, broken } if of == "leases" => {
                self.watched_since = broken.is_none().then(|| self.watched_since.unwrap_or(now));
            }
            Event::Disruption { zone, mode } => {
                // The controller says nothing of single zones as it enters or leaves a full disruption.
                if zone.is_none() {
                    self.modes.clear();
                }
                self.modes.insert(zone.clone(), *mode);
            }
            Event::FaultStarted(fault) => {
                self.disturbed.extend(fault.nodes.iter().map(|node| ((node.clone(), fault.id), None)));
            }
            Event::FaultHealed(id) => {
                self.disturbed
                    .iter_mut()
                    .filter(|(key, _)| key.1 == *id)
                    .for_each(|(_, healed)| *healed = Some(now));
            }
            _ => {}
        }
    }

    /// The node of this name.
    pub fn get(&self, name: &str) -> Option<&NodeView> {
        self.views.get(name)
    }

    /// The nodes that are not Ready.
    pub fn lost(&self) -> impl Iterator<Item = &NodeView> {
        self.views.values().filter(|node| node.ready != "True")
    }

    /// The node controller's gravest mode in any zone.
    pub fn disruption(&self) -> Disruption {
        self.modes.values().copied().max().unwrap_or_default()
    }

    /// Whether this node's kubelet was watched as it missed two renewals of its lease in a row, after `since`.
    pub fn has_fallen_silent(&self, name: &str, since: Nanos) -> bool {
        let watched = self.leases.get(name).zip(self.watched_since);
        watched.is_some_and(|(lease, watched)| {
            self.now.saturating_sub(lease.renewed.max(watched).max(since)) > lease.duration / 2
        })
    }

    /// The nodes that a fault has taken, each with the time of its last heal, or `None` while one is held.
    pub(crate) fn disturbed(&self) -> BTreeMap<&str, Option<Nanos>> {
        let mut nodes = BTreeMap::new();
        for ((node, _), healed) in &self.disturbed {
            let last = nodes.entry(node.as_str()).or_insert(*healed);
            *last = last.zip(*healed).map(|(one, other)| one.max(other));
        }
        nodes
    }

    /// Whether this node's kubelet has renewed its lease after `time`.
    pub(crate) fn has_renewed_since(&self, name: &str, time: Nanos) -> bool {
        self.leases.get(name).is_some_and(|lease| lease.renewed > time)
    }
}
