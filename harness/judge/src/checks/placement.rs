//! `placement`: whenever the store is healthy, it would keep a majority without any one node, and without any one zone
//! where the profile promises that. It is not held to this while the nodes allow no better.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Event, Measure, NodeView};

use crate::size::Size;
use crate::spread::well_placed;
use crate::state::{State, majority};
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// What can be lost at one stroke, and the one that a node belongs to.
type Domain = (&'static str, fn(&NodeView) -> Option<&String>);

const NODE: Domain = ("node", |node| Some(&node.name));
const ZONE: Domain = ("zone", |node| node.zone.as_ref());

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let Some(workload) = timeline.workload else { return Finding::error("the workload never started") };
    let header = &timeline.record.header;
    let domains = if header.promises.zone_spread { &[NODE, ZONE][..] } else { &[NODE] };
    let (mut state, mut judged) = (State::new(header.members), BTreeSet::new());
    let (mut was_seen, mut worst) = (false, None::<(usize, u64, String)>);
    for stamped in timeline.record.events.iter().take_while(|it| it.at_ns <= workload.to) {
        state.apply(stamped);
        let is_a_look = matches!(stamped.event, Event::Sample(_) | Event::WorkloadStarted);
        if !is_a_look || stamped.at_ns < workload.from || state.healthy_since().is_none() {
            continue;
        }
        for &(kind, of) in domains {
            let Some(layout) = Layout::of(&state, of) else { continue };
            was_seen = true;
            let Some((name, pods)) = layout.fullest().filter(|_| layout.could_survive()) else { continue };
            judged.insert(kind);
            let (size, left) = (state.declared(), state.declared().saturating_sub(pods.len()));
            if left < majority(size) && worst.as_ref().is_none_or(|(fewest, ..)| left < *fewest) {
                let held =
                    format!("the {kind} {name} holds {} of {size} voters ({})", pods.len(), pods.join(", "));
                worst = Some((left, stamped.at_ns, held));
            }
        }
    }
    match worst {
        Some((left, at, held)) => {
            let message = format!("{held}, so its loss would cost the quorum, {}", timeline.when(at));
            timeline.fail(Size::of(Measure::VotersLeft, left), message, at)
        }
        None if !was_seen => Finding::error("the members' nodes were never seen while the store was healthy"),
        None if judged.is_empty() => {
            Finding::skipped("no placement of this many members would survive a node")
        }
        None => Finding::pass(format!("no {} held the quorum", Vec::from_iter(judged).join(" or "))),
    }
}

/// The voters and the usable nodes in each node or zone.
struct Layout<'a> {
    size: usize,
    domains: BTreeMap<&'a String, (Vec<&'a str>, BTreeSet<&'a String>)>,
}

impl<'a> Layout<'a> {
    /// `None` if a voter's node is unknown, or in no such domain.
    fn of(state: &'a State, domain: fn(&NodeView) -> Option<&String>) -> Option<Self> {
        let mut domains: BTreeMap<_, (Vec<_>, BTreeSet<_>)> = BTreeMap::new();
        for (pod, _) in state.live_voters() {
            let node = state.node(pod.node.as_ref()?)?;
            let (pods, nodes) = domains.entry(domain(node)?).or_default();
            pods.push(pod.name.as_str());
            pods.sort_unstable();
            nodes.insert(&node.name);
        }
        for (name, node) in state.nodes().schedulable().filter_map(|node| Some((domain(node)?, node))) {
            domains.entry(name).or_default().1.insert(&node.name);
        }
        Some(Self { size: state.declared(), domains })
    }

    fn fullest(&self) -> Option<(&String, &[&str])> {
        let voters = self.domains.iter().map(|(name, (pods, _))| (*name, pods.as_slice()));
        voters.max_by_key(|(_, pods)| pods.len())
    }

    /// Whether a well-placed store would.
    fn could_survive(&self) -> bool {
        let workers: Vec<usize> = self.domains.values().map(|(_, nodes)| nodes.len()).collect();
        well_placed(self.size, &workers).iter().all(|count| self.size - count >= majority(self.size))
    }
}
