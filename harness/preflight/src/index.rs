//! A snapshot without duplicates, arranged so that no question scans the whole cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::object::{Budget, Claim, Meta, Node, Pod, Volume, Workload};
use crate::{Error, Snapshot};

/// A namespace and a name.
pub(crate) type Key<'a> = (&'a str, &'a str);

pub(crate) struct Index<'a> {
    pub snapshot: &'a Snapshot,
    /// Sorted by namespace and name, as are all the lists of pods below.
    pub pods: Vec<&'a Pod>,
    pub budgets: Vec<&'a Budget>,
    pub nodes: BTreeMap<&'a str, &'a Node>,
    pub daemon_sets: BTreeSet<Key<'a>>,
    pub terminating_namespaces: HashSet<&'a str>,
    on_node: HashMap<&'a str, Vec<&'a Pod>>,
    budgets_of: HashMap<Key<'a>, Vec<&'a Budget>>,
    pods_under: HashMap<Key<'a>, Vec<&'a Pod>>,
    claims: HashMap<Key<'a>, &'a Claim>,
    volumes: HashMap<&'a str, &'a Volume>,
    workloads: HashMap<Key<'a>, Vec<&'a Workload>>,
}

/// The newest copy of each object, in order of namespace and name.
fn newest<T>(objects: &[T], meta: impl Fn(&T) -> &Meta) -> Vec<&T> {
    let mut objects: Vec<&T> = objects.iter().rev().collect();
    objects.sort_by(|a, b| meta(a).key().cmp(&meta(b).key()).then(meta(b).version.cmp(&meta(a).version)));
    objects.dedup_by(|a, b| meta(a).key() == meta(b).key());
    objects
}

impl<'a> Index<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let namespaces = newest(&snapshot.namespaces, |meta| meta);
        let terminating = namespaces.iter().filter(|n| n.deleted.is_some());
        let mut index = Self {
            snapshot,
            pods: newest(&snapshot.pods, |pod| &pod.meta),
            budgets: newest(&snapshot.budgets, |budget| &budget.meta),
            nodes: newest(&snapshot.nodes, |n| &n.meta).into_iter().map(|n| (&*n.meta.name, n)).collect(),
            daemon_sets: snapshot.daemon_sets.iter().map(Meta::key).collect(),
            terminating_namespaces: terminating.map(|n| &*n.name).collect(),
            on_node: HashMap::new(),
            budgets_of: HashMap::new(),
            pods_under: HashMap::new(),
            claims: newest(&snapshot.claims, |c| &c.meta).into_iter().map(|c| (c.meta.key(), c)).collect(),
            volumes: newest(&snapshot.volumes, |v| &v.meta).into_iter().map(|v| (&*v.meta.name, v)).collect(),
            workloads: HashMap::new(),
        };
        for workload in &snapshot.workloads {
            index.workloads.entry(workload.meta.key()).or_default().push(workload);
        }
        for pod in index.pods.iter().filter(|pod| !pod.node.is_empty()) {
            index.on_node.entry(&pod.node).or_default().push(pod);
        }
        index.match_budgets();
        index
    }

    /// Files each budget under one label that its pods must have, so a pod is tried only against a few.
    fn match_budgets(&mut self) {
        let mut filed: HashMap<(&str, Option<Key>), Vec<&Budget>> = HashMap::new();
        for &budget in &self.budgets {
            let Some(selector) = budget.spec.selector.as_ref().filter(|s| s.defect().is_none()) else {
                continue;
            };
            let shelf = |label| (&*budget.meta.namespace, label);
            let labels = selector.0.iter().filter(|r| r.operator == "In").map(|r| {
                r.values.iter().map(|value| Some((r.key.as_str(), value.as_str()))).collect::<BTreeSet<_>>()
            });
            let crowd = |labels: &BTreeSet<_>| -> usize {
                labels.iter().filter_map(|&label| filed.get(&shelf(label))).map(Vec::len).sum()
            };
            for label in labels.min_by_key(crowd).unwrap_or_else(|| [None].into()) {
                filed.entry(shelf(label)).or_default().push(budget);
            }
        }
        for &pod in &self.pods {
            let labels = pod.meta.labels.iter().map(Some).chain([None]);
            for &budget in labels.filter_map(|label| filed.get(&(&*pod.meta.namespace, label))).flatten() {
                if budget.spec.selector.as_ref().is_some_and(|selector| selector.matches(&pod.meta.labels)) {
                    self.budgets_of.entry(pod.meta.key()).or_default().push(budget);
                    self.pods_under.entry(budget.meta.key()).or_default().push(pod);
                }
            }
        }
    }

    pub fn on_node(&self, node: &str) -> &[&'a Pod] {
        self.on_node.get(node).map_or(&[], Vec::as_slice)
    }

    pub fn in_namespace(&self, namespace: &str) -> &[&'a Pod] {
        let start = self.pods.partition_point(|pod| &*pod.meta.namespace < namespace);
        let end = self.pods.partition_point(|pod| &*pod.meta.namespace <= namespace);
        &self.pods[start..end]
    }

    pub fn budgets_of(&self, pod: &'a Pod) -> &[&'a Budget] {
        self.budgets_of.get(&pod.meta.key()).map_or(&[], Vec::as_slice)
    }

    pub fn pods_under(&self, budget: &'a Budget) -> &[&'a Pod] {
        self.pods_under.get(&budget.meta.key()).map_or(&[], Vec::as_slice)
    }

    pub fn volume_of(&self, pod: &'a Pod, claim: &'a str) -> Option<&'a Volume> {
        let name = self.claims.get(&(&*pod.meta.namespace, claim))?.spec.volume_name.as_deref()?;
        self.volumes.get(name).copied()
    }

    /// The newest workload of this name whose kind passes the test.
    pub fn workload(&self, key: Key<'a>, kind: impl Fn(&str) -> bool) -> Option<&'a Workload> {
        self.workloads.get(&key)?.iter().filter(|w| kind(&w.kind)).max_by_key(|w| w.meta.version).copied()
    }

    pub fn controller_of(&self, meta: &'a Meta) -> Option<&'a Workload> {
        let owner = meta.controller.as_ref()?;
        self.workload((&meta.namespace, &owner.name), |kind| kind == &*owner.kind)
    }

    pub fn is_silent(&self, node: &str) -> bool {
        self.nodes.get(node).is_some_and(|node| node.is_silent())
    }

    /// Whether the input can be taken to hold every Node: it lacks none that a pod runs on.
    pub fn has_all_nodes(&self) -> bool {
        self.snapshot.was_listed("Node")
            || (self.nodes.len() > 1 && self.on_node.keys().all(|node| self.nodes.contains_key(node)))
    }

    /// Checks that the input says something about each node, and drops repeats.
    pub fn resolve<'n>(&self, nodes: &'n [String]) -> Result<Vec<&'n str>, Error> {
        if self.pods.is_empty() && !self.snapshot.was_listed("Pod") {
            return Err(Error::Missing("the input has no pods; add `kubectl get pods -A -o json`".into()));
        }
        if nodes.is_empty() {
            return Err(Error::Missing("no node to drain".into()));
        }
        let known = |node: &str| self.nodes.contains_key(node) || self.on_node.contains_key(node);
        if let Some(node) = nodes.iter().find(|node| !known(node)) {
            return Err(Error::UnknownNode { node: node.clone(), hint: self.suggest(node) });
        }
        let mut seen = HashSet::new();
        Ok(nodes.iter().map(String::as_str).filter(|node| seen.insert(*node)).collect())
    }

    fn suggest(&self, node: &str) -> String {
        let wanted = node.to_lowercase();
        let known: BTreeSet<&str> = self.nodes.keys().chain(self.on_node.keys()).copied().collect();
        let mut known = Vec::from_iter(known);
        // People shorten long names such as ip-10-0-1-2.ec2.internal.
        known
            .sort_by_cached_key(|name| (!name.contains(&wanted), strsim::damerau_levenshtein(name, &wanted)));
        known.truncate(3);
        if known.is_empty() {
            "it names no node at all. Add `kubectl get nodes -o json`".into()
        } else {
            format!("did you mean {}?", known.join(" or "))
        }
    }
}
