//! Groups pods into stores, and works out each store's declared size.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::rule::runs_in;
use super::{Member, Store, StoreRule};
use crate::index::Index;
use crate::object::{Owner, Pod, Workload};

/// The stores in the snapshot, by namespace and name.
pub(crate) fn find<'a>(index: &Index<'a>, rules: &'a [StoreRule]) -> Vec<Store<'a>> {
    let mut rules = Vec::from_iter(rules);
    rules.sort_by_key(|rule| Reverse(rule.specificity()));
    let kinds: BTreeSet<&str> = rules.iter().map(|rule| &*rule.store).collect();
    // Keyed without the rule: a pod that lacks one label is still in the same cluster as its peers.
    let mut groups: BTreeMap<(&str, &str, &str), (usize, Vec<&Pod>)> = BTreeMap::new();
    // A drain never touches a mirror pod, such as the control plane's etcd.
    for &pod in index.pods.iter().filter(|pod| !pod.meta.is_mirror) {
        let mut ranked = rules.iter().enumerate();
        let by_rule = ranked.find_map(|(rank, rule)| Some((rank, rule.cluster_of(pod)?, &*rule.store)));
        let by_owner = || {
            let kind = kinds.iter().copied().find(|kind| runs_in(kind, pod, None))?;
            Some((usize::MAX, &*stateful_set(pod)?.name, kind))
        };
        if let Some((rank, name, kind)) = by_rule.or_else(by_owner) {
            let (best, pods) = groups.entry((&pod.meta.namespace, name, kind)).or_insert((rank, Vec::new()));
            *best = rank.min(*best);
            pods.push(pod);
        }
    }
    let mut stores = Vec::new();
    for ((namespace, name, kind), (rank, pods)) in groups {
        let rule = rules.get(rank).copied();
        for (name, pods) in split(index, name, pods) {
            let mut store = Store {
                namespace,
                name,
                kind,
                profile: rule.map_or("statefulset", |rule| &rule.profile),
                members: members(index, &pods, rule),
                size: 0,
                size_from: None,
                forbids_budget: rule.is_some_and(|rule| rule.forbids_budget),
            };
            measure(index, &mut store);
            stores.push(store);
        }
    }
    stores
}

pub(super) fn stateful_set(pod: &Pod) -> Option<&Owner> {
    pod.meta.controller.as_ref().filter(|owner| owner.is_stateful_set())
}

/// Separates clusters that share a label, since two of three would pass for one of six. A StatefulSet of
/// three or more is taken for a whole cluster; smaller ones may be one cluster's zones.
fn split<'a>(index: &Index<'a>, name: &'a str, pods: Vec<&'a Pod>) -> BTreeMap<&'a str, Vec<&'a Pod>> {
    let mut by_owner: BTreeMap<_, Vec<&Pod>> = BTreeMap::new();
    for pod in pods {
        by_owner.entry(stateful_set(pod)).or_default().push(pod);
    }
    let shared = by_owner.keys().flatten().count() > 1;
    let mut clusters: BTreeMap<&str, Vec<&Pod>> = BTreeMap::new();
    for (owner, pods) in by_owner {
        let whole = owner.filter(|_| shared && index.scale(&pods).max(ordinals(&pods)) >= 3);
        clusters.entry(whole.map_or(name, |owner| &owner.name)).or_default().extend(pods);
    }
    clusters
}

/// The least replica count that explains the pods' numbers.
fn ordinals(pods: &[&Pod]) -> usize {
    let ordinal = |pod: &Pod| {
        pod.meta.name.strip_prefix(&*stateful_set(pod)?.name)?.strip_prefix('-')?.parse::<u8>().ok()
    };
    pods.iter().filter_map(|pod| ordinal(pod)).map(|n| usize::from(n) + 1).max().unwrap_or(0)
}

fn members<'a>(index: &Index<'a>, pods: &[&'a Pod], rule: Option<&StoreRule>) -> Vec<Member<'a>> {
    let label = rule.and_then(|rule| rule.voter_label.as_ref());
    let marked = |pod: &Pod| label.is_some_and(|(key, value)| pod.meta.labels.get(key) == Some(value));
    // A cluster with no voter at all has just not been labelled yet.
    let all_vote = !pods.iter().any(|pod| marked(pod));
    // A pod that merely borrows a StatefulSet's labels and image must not pad its majority.
    let numbered = pods.iter().any(|pod| stateful_set(pod).is_some());
    let member = |&pod: &&'a Pod| {
        let votes =
            (all_vote || marked(pod)) && (!numbered || stateful_set(pod).is_some() || is_orphan(pod, pods));
        Member { pod, votes, live: votes && pod.is_healthy() && !index.is_silent(&pod.node) }
    };
    pods.iter().map(member).collect()
}

/// Whether the pod is named like the pods of a StatefulSet that has yet to adopt it.
fn is_orphan(pod: &Pod, peers: &[&Pod]) -> bool {
    let stem = pod.meta.name.rsplit_once('-').filter(|(_, n)| n.parse::<u32>().is_ok()).map(|(stem, _)| stem);
    peers.iter().filter_map(|peer| stateful_set(peer)).any(|owner| Some(&*owner.name) == stem)
}

fn measure<'a>(index: &Index<'a>, store: &mut Store<'a>) {
    let pods: Vec<&Pod> = store.members.iter().map(|member| member.pod).collect();
    let voters = || store.members.iter().filter(|member| member.votes && !member.pod.is_finished());
    let staying = voters().filter(|member| !member.pod.is_terminating()).count();
    if let Some(workload) = declaration(index, store, &pods) {
        // While a cluster shrinks, the voters that are left over still count.
        store.size = workload.size.max(staying);
        store.size_from = Some(format!("{} {}", workload.kind, workload.meta.name));
        return;
    }
    let numbered = pods.iter().any(|pod| stateful_set(pod).is_some());
    // A learner stands in for a voter that is missing.
    let counted = store.members.iter().filter(|member| member.votes || !numbered).map(|member| member.pod);
    let present: Vec<&Pod> = counted.filter(|pod| !pod.is_finished() && !pod.is_terminating()).collect();
    let budgets = pods.iter().flat_map(|pod| index.budgets_of(pod));
    let exclusive = budgets
        .filter(|budget| budget.follows_scale() && index.pods_under(budget).iter().all(|pod| store.has(pod)));
    let expected = exclusive.map(|budget| budget.status.expected_pods as usize).max().unwrap_or(0);
    let counts = [voters().count(), present.len(), index.scale(&present), ordinals(&pods), expected];
    store.size = counts.into_iter().max().unwrap_or(0);
}

/// The object that says how many members there should be.
fn declaration<'a>(index: &Index<'a>, store: &Store<'a>, pods: &[&'a Pod]) -> Option<&'a Workload> {
    let sets: BTreeSet<&Owner> = pods.iter().filter_map(|pod| stateful_set(pod)).collect();
    let numbered = pods.iter().find(|pod| sets.len() == 1 && stateful_set(pod).is_some());
    // An operator that grows a cluster a member at a time keeps the present size in the StatefulSet.
    numbered.and_then(|pod| index.controller_of(&pod.meta)).or_else(|| {
        index.workload((store.namespace, store.name), |kind| {
            matches!(kind.to_lowercase().strip_prefix(store.kind), Some("" | "cluster"))
        })
    })
}
