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
    /// The nodes that a fault has silenced while they were Ready: `None` until Kubernetes knows their state again.
    known_since: BTreeMap<String, Option<Nanos>>,
    now: Nanos,
}

impl Nodes {
    pub(crate) fn apply(&mut self, stamped: &Stamped) {
        let now = stamped.at_ns;
        self.now = now;
        match &stamped.event {
            Event::Node(node) => {
                self.views.insert(node.name.clone(), node.clone());
                if node.ready != "True" {
                    self.become_known(&node.name);
                }
            }
            Event::NodeGone(name) => {
                self.views.remove(name);
                self.become_known(name);
            }
            Event::Lease(it) => {
                let lease = Lease { renewed: now, duration: u64::from(it.seconds) * SECOND };
                self.leases.insert(it.node.clone(), lease);
                if self.disturbed().get(it.node.as_str()).is_some_and(Option::is_some) {
                    self.become_known(&it.node);
                }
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
                let is_ready =
                    |name: &&String| self.views.get(*name).is_some_and(|node| node.ready == "True");
                self.known_since.extend(fault.all_nodes().filter(is_ready).map(|node| (node.clone(), None)));
            }
            Event::FaultHealed(id) => {
                let taken = self.disturbed.iter_mut().filter(|(key, _)| key.1 == *id);
                taken.for_each(|(_, healed)| *healed = Some(now));
            }
            _ => {}
        }
    }

    fn become_known(&mut self, name: &str) {
        if let Some(since) = self.known_since.get_mut(name) {
            since.get_or_insert(self.now);
        }
    }

    /// Since when Kubernetes has known how this node is, or `None` while it takes a silenced node for Ready. That
    /// lasts for the cluster's own grace period, in which no status of a pod on the node can change.
    pub(crate) fn known_since(&self, name: &str) -> Option<Nanos> {
        self.known_since.get(name).copied().unwrap_or(Some(0))
    }

    /// The nodes that a pod with no toleration can be placed on.
    pub(crate) fn schedulable(&self) -> impl Iterator<Item = &NodeView> {
        let repels = |taint: &String| !taint.ends_with(":PreferNoSchedule");
        let ready = self.views.values().filter(|it| it.ready == "True");
        ready.filter(move |it| !it.unschedulable && !it.taints.iter().any(repels))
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
    pub fn has_renewed_since(&self, name: &str, time: Nanos) -> bool {
        self.leases.get(name).is_some_and(|lease| lease.renewed > time)
    }
}
