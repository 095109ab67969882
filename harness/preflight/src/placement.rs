//! Whether an evicted pod's replacement has anywhere to run.
//!
//! Only hard rules that the input shows are applied, so "stuck" is certain and "free" ignores capacity.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use crate::index::Index;
use crate::object::{Node, Placement, Pod};

#[derive(Clone)]
pub(crate) enum Mobility {
    Free,
    /// Why it cannot move.
    Stuck(String),
    /// The kinds that `kubectl get` would have to add.
    Unknown(&'static str),
}

/// Places replacements one by one, so that two which repel each other cannot share one spare node.
pub(crate) struct Scheduler<'s, 'a> {
    index: &'s Index<'a>,
    cordoned: &'s HashSet<&'s str>,
    has_all_nodes: bool,
    placed: Vec<(&'a Pod, &'a Node)>,
    /// A budget's pods, all of one namespace, are asked about again at each later node of a pool.
    answers: HashMap<&'a str, Mobility>,
    /// Where the search for a node starts, if any is open.
    first_open: OnceCell<Option<&'a str>>,
}

impl<'s, 'a> Scheduler<'s, 'a> {
    pub fn new(index: &'s Index<'a>, cordoned: &'s HashSet<&'s str>, has_all_nodes: bool) -> Self {
        let (placed, answers, first_open) = Default::default();
        Self { index, cordoned, has_all_nodes, placed, answers, first_open }
    }

    pub fn place(&mut self, pod: &'a Pod) -> Mobility {
        if let Some(answer) = self.answers.get(&*pod.meta.name) {
            return answer.clone();
        }
        let answer = self.search(pod);
        self.answers.insert(&pod.meta.name, answer.clone());
        answer
    }

    fn search(&mut self, pod: &'a Pod) -> Mobility {
        let unconstrained = Placement::default();
        let rules = pod.placement.as_deref().unwrap_or(&unconstrained);
        let volumes: Vec<_> =
            pod.claims.iter().filter_map(|claim| self.index.volume_of(pod, claim)).collect();
        if pod.meta.controller.is_none() {
            return Mobility::Stuck("no controller will recreate it".into());
        }
        if let Some(volume) = volumes.iter().find(|v| v.reach().is_some_and(|reach| reach.pins_to(&pod.node)))
        {
            return Mobility::Stuck(format!("its volume {} is pinned to {}", volume.meta.name, pod.node));
        }
        if rules.node_labels.get("kubernetes.io/hostname") == Some(&pod.node)
            || rules.node_affinity.as_ref().is_some_and(|affinity| affinity.pins_to(&pod.node))
        {
            return Mobility::Stuck(format!("it may run only on {}", pod.node));
        }
        if !self.has_all_nodes {
            let kinds = if volumes.len() < pod.claims.len() { "nodes,pvc,pv" } else { "nodes" };
            return Mobility::Unknown(kinds);
        }

        let occupied = OnceCell::new();
        let repelled = |node: &Node| {
            let domains = occupied.get_or_init(|| self.occupied(pod, rules));
            domains.iter().any(|&(key, value)| node.meta.labels.get(key) == Some(value))
        };
        // The obstacle met by the node that came closest is the one worth reporting.
        let mut closest = (0, "every other node is cordoned or not ready");
        let mut home = None;
        let nodes = &self.index.nodes;
        let first = *self
            .first_open
            .get_or_init(|| nodes.values().find(|node| self.is_open(node)).map(|node| &*node.meta.name));
        for (_, &node) in first.into_iter().flat_map(|first| nodes.range(first..)) {
            let obstacle = if !self.is_open(node) {
                continue;
            } else if !suits(rules, node) {
                (1, "its node selector, affinity and tolerations admit no other schedulable node")
            } else if !volumes.iter().filter_map(|volume| volume.reach()).all(|reach| reach.admits(node)) {
                (2, "its volume is pinned to nodes of which none is schedulable")
            } else if repelled(node) {
                (3, "its anti-affinity leaves no spare node")
            } else {
                home = Some(node);
                break;
            };
            closest = closest.max(obstacle);
        }
        let Some(node) = home else { return Mobility::Stuck(closest.1.into()) };
        self.placed.push((pod, node));
        if volumes.len() < pod.claims.len() { Mobility::Unknown("pvc,pv") } else { Mobility::Free }
    }

    fn is_open(&self, node: &Node) -> bool {
        node.is_ready() && !node.spec.unschedulable && !self.cordoned.contains(&*node.meta.name)
    }

    /// The topology domains, as label and value, that the pod's anti-affinity closes to it.
    fn occupied<'r>(&self, pod: &Pod, rules: &'r Placement) -> Vec<(&'r str, &'a str)> {
        let mut domains = Vec::new();
        for term in &rules.anti_affinity {
            let Some(selector) = &term.label_selector else { continue };
            let staying = self.index.in_namespace(&pod.meta.namespace).iter().filter_map(|&other| {
                let stays = !other.is_finished() && !self.cordoned.contains(&*other.node);
                Some((other, *self.index.nodes.get(&*other.node).filter(|_| stays)?))
            });
            for (other, node) in staying.chain(self.placed.iter().copied()) {
                if selector.matches(&other.meta.labels) {
                    let key = term.topology_key.as_str();
                    domains.extend(node.meta.labels.get(key).map(|value| (key, value)));
                }
            }
        }
        domains
    }
}

fn suits(rules: &Placement, node: &Node) -> bool {
    let mut barriers = node.spec.taints.iter().filter(|taint| &*taint.effect != "PreferNoSchedule");
    rules.node_labels.iter().all(|(key, value)| node.meta.labels.get(key) == Some(value))
        && rules.node_affinity.as_ref().is_none_or(|affinity| affinity.admits(node))
        && barriers.all(|taint| rules.tolerations.iter().any(|toleration| toleration.tolerates(taint)))
}
