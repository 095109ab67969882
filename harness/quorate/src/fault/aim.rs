//! What a fault that takes nodes asks of a store, which is not what it happens to hit: the operator chose the placement.

use std::collections::BTreeMap;

use quorate_judge::{State, well_placed};
use quorate_plan::NodeTarget;

use super::target::count;
use super::{Error, StepContext};
use crate::cluster::Node;

pub(super) struct Aim {
    pub nodes: Vec<Node>,
    /// How many members a well-placed store of the declared size would have on them.
    pub asked: u32,
}

impl StepContext<'_> {
    pub(super) async fn aim(&self, target: &NodeTarget) -> Result<Aim, Error> {
        let nodes = self.nodes_with(target).await?;
        let members = self.recorder.state(State::declared);
        let asked = asked(target, &nodes, members, &self.cluster.workers, &self.cluster.zones);
        Ok(Aim { nodes, asked: asked as u32 })
    }

    /// At these very workers.
    pub(super) fn aim_at(&self, nodes: &[Node]) -> Aim {
        let asked = on_nodes(nodes.len(), self.recorder.state(State::declared), &self.cluster.workers);
        Aim { nodes: nodes.to_vec(), asked: asked as u32 }
    }
}

fn asked(
    target: &NodeTarget,
    nodes: &[Node],
    members: usize,
    workers: &[Node],
    zones: &BTreeMap<String, String>,
) -> usize {
    match target {
        NodeTarget::Hosting(role) => count(*role, members).max(on_nodes(nodes.len(), members, workers)),
        NodeTarget::Zone(_) | NodeTarget::ZoneOf(_) => {
            // The zones that are struck come first, and so get the odd members.
            let mut sizes: BTreeMap<(bool, Option<&String>), usize> = BTreeMap::new();
            for worker in workers {
                *sizes.entry((!nodes.contains(worker), zones.get(&worker.0))).or_default() += 1;
            }
            let struck = sizes.keys().filter(|(is_spared, _)| !is_spared).count();
            well_placed(members, &Vec::from_iter(sizes.into_values())).into_iter().take(struck).sum()
        }
        NodeTarget::Spare(_) => 0,
        _ => on_nodes(nodes.len(), members, workers),
    }
}

fn on_nodes(count: usize, members: usize, workers: &[Node]) -> usize {
    well_placed(members, &vec![1; workers.len()]).into_iter().take(count).sum()
}

#[cfg(test)]
mod tests {
    use quorate_plan::Role;
    use rstest::rstest;

    use super::*;

    /// Each letter of `zones` is a worker in the zone of that name.
    #[rstest]
    #[case::one_node_whatever_it_holds(NodeTarget::Hosting(Role::Follower), &[0], 3, "aaa", 1)]
    #[case::a_majority_on_one_node(NodeTarget::Hosting(Role::Majority), &[0], 3, "aaa", 2)]
    #[case::no_better_placement(NodeTarget::Hosting(Role::Leader), &[0], 3, "a", 3)]
    #[case::more_members_than_workers(NodeTarget::Worker(2), &[1], 5, "aaa", 2)]
    #[case::one_zone_of_three(NodeTarget::ZoneOf(Role::Leader), &[0, 1], 3, "aabbc", 1)]
    #[case::one_zone_of_three_with_five(NodeTarget::Zone("b".into()), &[2, 3], 5, "aabbc", 2)]
    #[case::one_zone_of_two(NodeTarget::Zone("b".into()), &[2, 3], 3, "aabb", 2)]
    #[case::spare_nodes(NodeTarget::Spare(2), &[3, 4], 3, "aaaaa", 0)]
    fn a_fault_asks_for_what_a_well_placed_store_would_lose(
        #[case] target: NodeTarget,
        #[case] struck: &[usize],
        #[case] members: usize,
        #[case] zones: &str,
        #[case] expected: usize,
    ) {
        let workers: Vec<Node> = (0..zones.len()).map(|number| Node(number.to_string())).collect();
        let zones = workers.iter().map(|it| it.0.clone()).zip(zones.chars().map(String::from)).collect();
        let nodes: Vec<Node> = struck.iter().map(|number| workers[*number].clone()).collect();
        assert_eq!(asked(&target, &nodes, members, &workers, &zones), expected);
    }
}
