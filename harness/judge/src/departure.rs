//! Voluntary departures of live voters, for `quorum-floor`, `one-at-a-time` and `no-self-harm`.
//!
//! They are found in what happened to the pods and the member list, not in what the harness asked for, so a
//! removal by the operator or a rollout counts as an eviction does.

use std::collections::BTreeSet;

use quorate_evidence::{Event, Nanos, PodRef, PodView};

use crate::span::{MILLISECOND, SECOND, Span};
use crate::state::State;
use crate::timeline::Timeline;
use crate::victims::Victims;

/// A voter that has just been promoted is seen a sample or two after the budget has counted it.
const HINDSIGHT: Nanos = 500 * MILLISECOND;

/// After this long unseen, a voter no longer counts as live, and its removal would go unnoticed.
pub(crate) const UNSEEN: Nanos = 2 * SECOND;

#[derive(Debug)]
pub(crate) struct Departure {
    pub at: Nanos,
    pub pod: PodRef,
    /// The declared size, or the smaller one during a resize.
    pub size: usize,
    /// The length of the list of voters, which is shorter if the pod was struck off before it went.
    pub listed: usize,
    /// The UIDs of the live voters that it left behind.
    pub remaining: BTreeSet<String>,
    /// The member pods that did not answer the harness, but that Kubernetes called ready or the machine starved.
    pub unheard: BTreeSet<String>,
    /// Whether the pod itself was heard. One that a starved machine had silenced may or may not have been live.
    was_heard: bool,
    /// Whether it is part of a declared recovery: no eviction, and after the quorum was seen to be lost.
    pub is_recovery: bool,
    /// Whether a voter that remains has answered a question that was asked since.
    has_witness: bool,
}

impl Departure {
    /// Takes in what was already so at the departure, and has only been seen `now`.
    fn revise(&mut self, state: &State, live: &BTreeSet<PodRef>, now: Nanos) {
        let is_fresh = now - self.at <= HINDSIGHT;
        if is_fresh {
            self.remaining.extend(live.iter().map(|pod| pod.uid.clone()).filter(|it| *it != self.pod.uid));
        }
        // When a leader strikes itself off, the others are slow to answer until they have elected another.
        if is_fresh || !self.has_witness {
            self.listed = self.listed.min(state.voters().len());
        }
        let has_answered = |uid: &String| state.last_answer(uid).is_some_and(|(asked, _)| asked > self.at);
        self.has_witness |= self.remaining.iter().any(has_answered);
    }

    /// Whether it left fewer than `floor` live voters, even if all that the harness could not see were live.
    pub fn is_surely_below(&self, floor: usize, blind: &[Span]) -> bool {
        let around = Span { from: self.at.saturating_sub(UNSEEN * 2), to: self.at };
        self.was_heard
            && self.remaining.union(&self.unheard).count() < floor
            && around.covered_by(blind) < UNSEEN
    }
}

/// Every departure while the workload ran, in time order.
pub(crate) fn departures(timeline: &Timeline<'_>) -> Vec<Departure> {
    let record = timeline.record;
    let (mut state, mut victims) = (State::new(record.header.members), Victims::default());
    let (mut found, mut before) = (Vec::<Departure>::new(), BTreeSet::<PodRef>::new());
    let (mut running, mut lost, mut starving) = (false, None, BTreeSet::<PodRef>::new());
    for stamped in record.events.iter().take_while(|it| it.event != Event::WorkloadStopped) {
        state.apply(stamped);
        victims.apply(stamped.at_ns, &stamped.event);
        running |= stamped.event == Event::WorkloadStarted;
        // The pods that a recovery removes go one by one, and its survivor may be serving by the last.
        lost = if state.has_lost_quorum() && running { Some(stamped.at_ns) } else { lost };
        let recovering =
            record.header.promises.recovery && lost.is_some_and(|at| stamped.at_ns - at <= UNSEEN);
        let live: BTreeSet<PodRef> = state
            .live_voters()
            .filter(|(pod, _)| !victims.has(&pod.uid))
            .map(|(pod, _)| PodRef { name: pod.name.clone(), uid: pod.uid.clone() })
            .collect();
        let is_starved = timeline.starvation.is_recent(stamped.at_ns);
        let is_unheard = |pod: &&PodView| {
            !pod.terminating
                && !victims.has(&pod.uid)
                && !state.live_members().any(|(it, _)| it.uid == pod.uid)
        };
        let has_voted =
            |pod: &&PodView| state.last_answer(&pod.uid).is_some_and(|(_, view)| state.has_vote(view));
        let starved: BTreeSet<PodRef> = state
            .member_pods()
            .filter(|pod| is_starved && is_unheard(pod) && has_voted(pod))
            .map(|pod| PodRef { name: pod.name.clone(), uid: pod.uid.clone() })
            .collect();

        for recent in found.iter_mut().rev().take_while(|it| stamped.at_ns - it.at <= UNSEEN * 2) {
            recent.revise(&state, &live, stamped.at_ns);
        }
        // A store that is asked to have no member, or not to be at all, has no quorum to keep.
        let is_wanted = running && state.declared() > 0 && state.life().is_some();
        let left = |pod: &&PodRef| is_wanted && !victims.has(&pod.uid) && was_removed(&state, &pod.uid);
        for pod in
            before.union(&starving).filter(|pod| !live.contains(pod) && !starved.contains(pod)).filter(left)
        {
            let unheard = state.member_pods().filter(|pod| pod.ready).filter(is_unheard).map(|pod| &pod.uid);
            let evicts = |event: &Event| matches!(event, Event::Eviction(it) if it.pod.uid == pod.uid);
            found.push(Departure {
                at: stamped.at_ns,
                pod: pod.clone(),
                size: state.smaller_size(),
                listed: state.voters().len(),
                remaining: live.iter().map(|pod| pod.uid.clone()).collect(),
                unheard: unheard.chain(starved.iter().map(|pod| &pod.uid)).cloned().collect(),
                was_heard: before.contains(pod),
                is_recovery: recovering && timeline.first(evicts).is_none(),
                has_witness: false,
            });
        }
        (before, starving) = (live, starved);
    }
    found
}

/// Whether a pod that was a live voter was taken away, and did not merely fall silent or get given up with its node.
fn was_removed(state: &State, uid: &str) -> bool {
    if state.member_pods().any(|pod| pod.uid == uid && pod.is_taint_evicted()) {
        return false;
    }
    let stays = state.member_pods().any(|pod| pod.uid == uid && !pod.terminating);
    !stays || state.last_answer(uid).is_some_and(|(_, view)| !state.voters().contains(&view.id))
}
