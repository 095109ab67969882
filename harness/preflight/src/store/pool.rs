//! How many of a pool's nodes can be drained together.
//!
//! This goes by where the voters are and gives budgets no credit: a wave that a budget has to hold back
//! stalls, and managed upgrades override a budget that stalls them.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::Store;
use crate::drain::Drain;

/// Seven voters on seven nodes give 35 sets. Larger stores are cut off here.
const MAX_SETS: usize = 128;

#[derive(Serialize)]
pub(crate) struct Pool<'a> {
    pub waves: Vec<Vec<&'a str>>,
    /// Any this many nodes can be drained together. Zero if some node is unsafe on its own.
    pub largest_safe_wave: usize,
    pub never_together: Vec<Conflict<'a>>,
}

/// Nodes whose joint loss costs a store its quorum, and of which none can be left out.
#[derive(Serialize)]
pub(crate) struct Conflict<'a> {
    pub store: String,
    pub nodes: Vec<&'a str>,
    /// Whether the Eviction API would hold such a drain back in time.
    pub held_by_budget: bool,
}

pub(crate) fn plan<'a>(drain: &Drain<'_, 'a>, stores: &[Store<'a>], waves: Vec<Vec<&'a str>>) -> Pool<'a> {
    let nodes: HashSet<&str> = waves.iter().flatten().copied().collect();
    let mut pool = Pool { waves, largest_safe_wave: nodes.len(), never_together: Vec::new() };
    for store in stores {
        let mut voters: BTreeMap<&str, usize> = BTreeMap::new();
        for pod in store.at_stake().filter(|pod| nodes.contains(&*pod.node) && drain.targets(pod)) {
            *voters.entry(&pod.node).or_default() += 1;
        }
        let mut voters = Vec::from_iter(voters);
        voters.sort_by_key(|&(_, voters)| std::cmp::Reverse(voters));
        let mut sets = Vec::new();
        fatal_sets(&voters, store.spare() + 1, &mut Vec::new(), &mut sets);
        for mut nodes in sets {
            nodes.sort_unstable();
            pool.largest_safe_wave = pool.largest_safe_wave.min(nodes.len() - 1);
            let held_by_budget = store.toll(drain, |node| nodes.contains(&node)) <= store.spare();
            pool.never_together.push(Conflict { store: store.to_string(), nodes, held_by_budget });
        }
    }
    pool
}

/// Collects the sets of nodes that hold `fatal` voters. With the fullest nodes first, a set that ends as
/// soon as it is fatal is minimal, and the first set found is a smallest one.
fn fatal_sets<'a>(
    nodes: &[(&'a str, usize)],
    fatal: usize,
    chosen: &mut Vec<&'a str>,
    sets: &mut Vec<Vec<&'a str>>,
) {
    let mut reachable: usize = nodes.iter().map(|(_, voters)| voters).sum();
    for (at, &(node, voters)) in nodes.iter().enumerate() {
        if reachable < fatal || sets.len() >= MAX_SETS {
            return;
        }
        chosen.push(node);
        if voters >= fatal {
            sets.push(chosen.clone());
        } else {
            fatal_sets(&nodes[at + 1..], fatal - voters, chosen, sets);
        }
        chosen.pop();
        reachable -= voters;
    }
}
