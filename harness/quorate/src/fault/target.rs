//! From a role to the members that have it now, by their own account.

use std::collections::BTreeSet;
use std::time::Duration;

use quorate_evidence::PodView;
use quorate_judge::{State, majority};
use quorate_plan::{NodeTarget, Role};

use super::{Error, Nemesis};
use crate::lock;

/// Long enough for an election, or for a killed member to come back.
const SEARCH: Duration = Duration::from_secs(30);

impl Nemesis<'_> {
    pub(super) async fn members_with(&self, role: Role, step: &str) -> Result<Vec<PodView>, Error> {
        // By step and turn rather than from one stream of numbers, which parallel steps would race for.
        let draw = format!(
            "{}/{step}/{}",
            self.seed,
            lock(&self.draws).entry(step.to_owned()).and_modify(|it| *it += 1).or_default()
        );
        let asked = self.recorder.now();
        let found = self.recorder.wait_for(SEARCH, |state| {
            // Leadership may have moved in the step before, so only answers given since then count.
            let mut chosen = lock(&self.chosen);
            let pods = choose(state, role, &draw, &chosen).filter(|_| state.has_heard_since(asked))?;
            chosen.extend(pods.iter().map(|pod| pod.uid.clone()));
            Some(pods)
        });
        found
            .await
            .ok_or_else(|| Error::NoTarget(role.to_string(), self.recorder.state(State::describe_health)))
    }

    pub(super) async fn nodes_with(&self, target: &NodeTarget, step: &str) -> Result<Vec<String>, Error> {
        match *target {
            NodeTarget::Hosting(role) => {
                let pods = self.members_with(role, step).await?;
                Ok(Vec::from_iter(pods.into_iter().filter_map(|pod| pod.node).collect::<BTreeSet<_>>()))
            }
            NodeTarget::Worker(number) => {
                let worker =
                    (number as usize).checked_sub(1).and_then(|index| self.cluster.workers.get(index));
                let missing = || {
                    Error::NoTarget(target.to_string(), format!("there are {}", self.cluster.workers.len()))
                };
                Ok(vec![worker.ok_or_else(missing)?.0.clone()])
            }
            NodeTarget::Spare(count) => {
                let spare = self.recorder.wait_for(SEARCH, |state| {
                    let is_spare = |name: &&String| {
                        state.node(name).is_some_and(|node| !node.unschedulable)
                            && state.member_pods().all(|pod| pod.node.as_ref() != Some(*name))
                    };
                    let spare: Vec<&String> =
                        self.cluster.workers.iter().map(|it| &it.0).filter(is_spare).collect();
                    Some(spare.get(..count as usize)?.iter().copied().cloned().collect())
                });
                spare.await.ok_or_else(|| Error::NoTarget(target.to_string(), "too few are spare".to_owned()))
            }
            _ => Err(Error::NoTarget(target.to_string(), "this quorate cannot choose it".to_owned())),
        }
    }
}

fn choose(state: &State, role: Role, draw: &str, chosen: &BTreeSet<String>) -> Option<Vec<PodView>> {
    let mut voters: Vec<&PodView> = state
        .answering()
        .filter(|(pod, view)| !pod.terminating && state.has_vote(view))
        .map(|(pod, _)| pod)
        .collect();
    voters.sort_by_key(|pod| state.seniority(&pod.name));
    let (first, last, declared) = (voters.first().copied(), voters.last().copied(), state.declared());
    // By rank and not by name, since some operators' names are random. Members already struck come last.
    let mut shuffled: Vec<(usize, &PodView)> = voters.into_iter().enumerate().collect();
    shuffled.sort_by_cached_key(|(rank, pod)| {
        (chosen.contains(&pod.uid), crate::digest(format!("{draw}/{rank}")))
    });
    let shuffled = shuffled.into_iter().map(|(_, pod)| pod);

    let (count, pods): (usize, Vec<&PodView>) = match role {
        Role::Leader => (1, vec![state.leader()?]),
        Role::Follower => {
            let leader = state.leader()?;
            (1, shuffled.filter(|pod| pod.uid != leader.uid).collect())
        }
        Role::First => (1, vec![first?]),
        Role::Last => (1, vec![last?]),
        Role::Random => (1, shuffled.collect()),
        Role::Minority => (declared - majority(declared), shuffled.collect()),
        Role::Majority => (majority(declared), shuffled.collect()),
        Role::All => {
            let running: Vec<&PodView> = state.answering().map(|(pod, _)| pod).collect();
            (running.len().max(1), running)
        }
        _ => return None,
    };
    Some(pods.get(..count)?.iter().copied().cloned().collect())
}
