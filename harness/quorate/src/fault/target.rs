//! From a role to the members that have it now, by their own account, and on to their nodes and containers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use futures::future::try_join_all;
use quorate_evidence::PodView;
use quorate_judge::{State, majority};
use quorate_plan::{NodeTarget, Role};

use super::{Error, StepContext, no_target};
use crate::cluster::{Node, running};
use crate::k8s;
use crate::util::lock;

/// Long enough for an election, or for a killed member to come back.
const SEARCH: Duration = Duration::from_secs(30);

/// The random part of choosing members.
pub(super) struct TargetPicker {
    seed: u64,
    /// How often each step has chosen a target.
    draws: Mutex<BTreeMap<String, u32>>,
    /// The pods that a fault has chosen, by UID. Parallel steps must not pick the same follower.
    chosen: Mutex<BTreeSet<String>>,
}

impl TargetPicker {
    pub fn new(seed: u64) -> Self {
        Self { seed, draws: Mutex::default(), chosen: Mutex::default() }
    }

    pub fn forget_choices(&self) {
        lock(&self.chosen).clear();
    }

    /// By step and turn rather than from one stream of numbers, which parallel steps would race for.
    fn draw(&self, step: &str) -> String {
        let turn = *lock(&self.draws).entry(step.to_owned()).and_modify(|it| *it += 1).or_default();
        format!("{}/{step}/{turn}", self.seed)
    }
}

impl StepContext<'_> {
    pub(super) async fn members_with(&self, role: Role) -> Result<Vec<PodView>, Error> {
        let draw = self.picker.draw(self.step);
        let asked = self.recorder.now();
        let found = self.recorder.wait_for(SEARCH, |state| {
            // Leadership may have moved in the step before, so only answers given since then count.
            let mut chosen = lock(&self.picker.chosen);
            let pods = choose(state, role, &draw, &chosen).filter(|_| state.has_heard_since(asked))?;
            chosen.extend(pods.iter().map(|pod| pod.uid.clone()));
            Some(pods)
        });
        found.await.ok_or_else(|| no_target(role, self.recorder.state(State::describe_health)))
    }

    /// A number that depends on the seed, the step and how many that has drawn.
    pub(super) fn random(&self) -> u64 {
        u64::from_str_radix(&crate::util::digest(self.picker.draw(self.step))[..16], 16).unwrap_or_default()
    }

    /// At least one node.
    pub(super) async fn nodes_with(&self, target: &NodeTarget) -> Result<Vec<Node>, Error> {
        let (workers, zones) = (&self.cluster.workers, &self.cluster.zones);
        let in_zones = |wanted: Vec<&String>| -> Vec<Node> {
            let is_wanted = |node: &&Node| zones.get(&node.0).is_some_and(|zone| wanted.contains(&zone));
            workers.iter().filter(is_wanted).cloned().collect()
        };
        let hosting = async |role: Role| {
            let pods = self.members_with(role).await?;
            Ok::<BTreeSet<String>, Error>(pods.into_iter().filter_map(|pod| pod.node).collect())
        };
        let nodes = match target {
            NodeTarget::Hosting(role) => hosting(*role).await?.into_iter().map(Node).collect(),
            NodeTarget::Worker(number) => {
                Vec::from_iter(workers.get((*number as usize).wrapping_sub(1)).cloned())
            }
            NodeTarget::Zone(name) => in_zones(vec![name]),
            NodeTarget::ZoneOf(role) => {
                in_zones(hosting(*role).await?.iter().filter_map(|it| zones.get(it)).collect())
            }
            NodeTarget::Spare(count) => {
                let spare = self.recorder.wait_for(SEARCH, |state| {
                    let is_spare = |Node(name): &&Node| {
                        state.node(name).is_some_and(|node| !node.unschedulable)
                            && state.member_pods().all(|pod| pod.node.as_ref() != Some(name))
                    };
                    let spare: Vec<Node> = workers.iter().filter(is_spare).cloned().collect();
                    Some(spare.get(..*count as usize)?.to_vec())
                });
                spare.await.unwrap_or_default()
            }
        };
        if nodes.is_empty() {
            return Err(no_target(target, "the cluster has no such nodes now"));
        }
        Ok(nodes)
    }

    /// The member pods on these nodes.
    pub(super) fn hosted(&self, nodes: &[Node]) -> Vec<PodView> {
        self.recorder.state(|state| state.member_pods().filter(|pod| is_on(pod, nodes)).cloned().collect())
    }

    pub(super) fn data_folder(&self) -> Result<&str, Error> {
        let missing = || no_target("the data", "the profile has no `members.data`");
        self.profile.members.data.as_deref().ok_or_else(missing)
    }

    /// The node of each member, and the name and size of its PersistentVolume.
    pub(super) fn volumes(&self, members: &[PodView]) -> Result<Vec<(Node, String, u64)>, Error> {
        let place = |state: &State, pod: &PodView| {
            let claim = state.claims().find(|claim| pod.claim.as_ref() == Some(&claim.name))?;
            Some((Node(pod.node.clone()?), claim.volume.clone()?, claim.capacity))
        };
        let places: Option<Vec<_>> =
            self.recorder.state(|state| members.iter().map(|pod| place(state, pod)).collect());
        places.ok_or_else(|| no_target("the disks", "a member has no claim"))
    }

    /// The node of each member, and the ID there of the container that is the store.
    pub(super) async fn containers(&self, members: &[PodView]) -> Result<Vec<(Node, String)>, Error> {
        let (pods, name) = (&self.pods(), &self.profile.members.container);
        let find = |member: PodView| async move {
            let pod =
                pods.get(&member.name).await.map_err(k8s::during(format!("read the pod {}", member.name)))?;
            let found =
                running(&pod).find(|(it, _)| it == name && pod.metadata.uid.as_ref() == Some(&member.uid));
            let missing =
                || no_target(format!("the container {name}"), format!("{} has none running", member.name));
            found.map(|(_, container)| container).ok_or_else(missing)
        };
        try_join_all(members.iter().cloned().map(find).collect::<Vec<_>>()).await
    }
}

pub(super) fn is_on(pod: &PodView, nodes: &[Node]) -> bool {
    nodes.iter().any(|node| pod.node.as_ref() == Some(&node.0))
}

fn choose(state: &State, role: Role, draw: &str, chosen: &BTreeSet<String>) -> Option<Vec<PodView>> {
    let mut voters: Vec<&PodView> = state
        .answering()
        .filter(|(pod, view)| !pod.terminating && state.has_vote(view))
        .map(|(pod, _)| pod)
        .collect();
    voters.sort_by_key(|pod| (ordinal(pod), state.seniority(&pod.name)));
    let [first, second, last] =
        [voters.first(), voters.get(1), voters.last()].map(Option::<&&PodView>::copied);
    // By rank and not by name, since some operators' names are random. Members already struck come last.
    let mut shuffled: Vec<(usize, &PodView)> = voters.into_iter().enumerate().collect();
    shuffled.sort_by_cached_key(|(rank, pod)| {
        (chosen.contains(&pod.uid), crate::util::digest(format!("{draw}/{rank}")))
    });
    let shuffled = shuffled.into_iter().map(|(_, pod)| pod);

    let pods: Vec<&PodView> = match role {
        Role::Leader => vec![state.leader()?],
        Role::Follower => {
            let leader = state.leader()?;
            shuffled.filter(|pod| pod.uid != leader.uid).collect()
        }
        Role::First => vec![first?],
        Role::Second => vec![second?],
        Role::Last => vec![last?],
        Role::Replaced => Vec::from_iter(state.newest_pod().filter(|pod| answers(state, pod))),
        Role::Name(name) => {
            state.member_pods().filter(|pod| pod.name == name.as_str() && answers(state, pod)).collect()
        }
        Role::Random | Role::Minority | Role::Majority => shuffled.collect(),
        Role::All => state.answering().map(|(pod, _)| pod).collect(),
    };
    let members = if role == Role::All { pods.len().max(1) } else { state.declared() };
    Some(pods.get(..count(role, members))?.iter().copied().cloned().collect())
}

fn answers(state: &State, pod: &PodView) -> bool {
    !pod.terminating && state.answering().any(|(it, _)| it.uid == pod.uid)
}

/// The name of a member's claim.
pub(super) fn claim_of(pod: &PodView) -> Result<&str, Error> {
    pod.claim.as_deref().ok_or_else(|| no_target("the claim", format!("{} has none", pod.name)))
}

/// How many of so many members a role stands for.
pub(super) fn count(role: Role, members: usize) -> usize {
    match role {
        Role::Minority => members - majority(members),
        Role::Majority => majority(members),
        Role::All => members,
        _ => 1,
    }
}

/// A StatefulSet may make its pods side by side, so that they appear in any order.
fn ordinal(pod: &PodView) -> Option<u32> {
    pod.labels.get("apps.kubernetes.io/pod-index")?.parse().ok()
}
