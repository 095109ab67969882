//! The cluster and the store at one moment, folded from the events so far.
//!
//! A running scenario picks its targets from this same fold, so it and the checks cannot disagree.

mod grey;
mod health;
mod past;
mod readiness;

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{BudgetView, ClaimView, Event, MemberView, Nanos, NodeView, PodView, Sample, Stamped};

use self::grey::Grey;
pub use self::grey::back_off;
use crate::nodes::Nodes;
use crate::span::SECOND;

/// How long the declared members must be healthy on end to count as recovered.
pub const STEADY_NS: Nanos = 10 * SECOND;

/// An answer older than this says nothing about the present. A member is asked again within 1.2 s.
const FRESH_NS: Nanos = 3 * SECOND;

/// The smallest majority of `voters`.
pub fn majority(voters: usize) -> usize {
    voters / 2 + 1
}

#[derive(Debug, Clone, Default)]
struct Member {
    /// The last answer, and when it was asked for.
    answer: Option<(Nanos, MemberView)>,
    /// When the last question was asked and why it went unanswered, if it did.
    silence: Option<(Nanos, String)>,
    /// When it was last asked and served, and when it was last asked and did not.
    served: Option<Nanos>,
    failed: Nanos,
}

/// What is known at [`State::now`].
#[derive(Debug, Clone, Default)]
pub struct State {
    declared: usize,
    /// The size with which the store was deployed.
    first_size: usize,
    /// The smallest size asked for since the store last had the size that it was asked for.
    smaller_size: usize,
    is_resizing: bool,
    /// The names of the member pods, in the order in which they first appeared.
    seniority: Vec<String>,
    /// The member pods that were there when the clients started.
    originals: BTreeSet<String>,
    /// The member pod that appeared last since then.
    newest: Option<String>,
    /// How often the store has been made again, and whether it is deleted now.
    life: u32,
    is_deleted: bool,
    /// The revision at which it was last compacted in this life.
    compacted: Option<i64>,
    now: Nanos,
    pods: BTreeMap<String, PodView>,
    members: BTreeMap<String, Member>,
    nodes: Nodes,
    grey: Grey,
    budgets: BTreeMap<String, BudgetView>,
    claims: BTreeMap<String, ClaimView>,
    /// The claims that a member pod has ever had.
    used_claims: BTreeSet<String>,
    hosts: Vec<String>,
    watching: BTreeSet<String>,
    governing: Option<MemberView>,
    healthy_since: Option<Nanos>,
}

impl State {
    /// The state before any event, of a store declared to have this many members.
    pub fn new(declared: u32) -> Self {
        let size = declared as usize;
        Self { declared: size, first_size: size, smaller_size: size, ..Self::default() }
    }

    /// Takes in the next event.
    pub fn apply(&mut self, stamped: &Stamped) {
        self.now = stamped.at_ns;
        self.nodes.apply(stamped);
        self.grey.apply(stamped);
        // Answers may have gone stale since the last event, which breaks a healthy stretch.
        if self.healthy_since.is_some() && !self.is_healthy() {
            self.healthy_since = None;
        }
        match &stamped.event {
            Event::Sample(sample) => self.take_sample(sample),
            Event::Pod(pod) => {
                if pod.member && !self.seniority.contains(&pod.name) {
                    self.seniority.push(pod.name.clone());
                }
                if pod.member && !self.originals.is_empty() && !self.pods.contains_key(&pod.uid) {
                    self.newest = Some(pod.uid.clone());
                }
                self.used_claims.extend(pod.claim.clone().filter(|_| pod.member));
                self.pods.insert(pod.uid.clone(), pod.clone());
            }
            Event::Resized(members) => {
                self.declared = *members as usize;
                self.smaller_size = self.smaller_size.min(self.declared);
                self.is_resizing = true;
            }
            Event::StoreDeleted => (self.is_deleted, self.compacted) = (true, None),
            Event::StoreReturned { .. } => (self.is_deleted, self.life) = (false, self.life + 1),
            Event::Compacted(revision) => self.compacted = Some(*revision),
            Event::PodGone(pod) => {
                self.pods.remove(&pod.uid);
                self.members.remove(&pod.uid);
            }
            Event::Budget(budget) => drop(self.budgets.insert(budget.name.clone(), budget.clone())),
            Event::BudgetGone(name) => drop(self.budgets.remove(name)),
            Event::NodesList(hosts) => self.hosts.clone_from(hosts),
            Event::Claim(claim) => drop(self.claims.insert(claim.name.clone(), claim.clone())),
            Event::ClaimGone(name) => drop(self.claims.remove(name)),
            Event::Watch { of, broken: None } => drop(self.watching.insert(of.clone())),
            Event::Watch { of, broken: Some(_) } => drop(self.watching.remove(of)),
            Event::WorkloadStarted => {
                self.originals = self.member_pods().map(|pod| pod.uid.clone()).collect();
                return;
            }
            // Health from before the last heal does not count towards recovery.
            Event::Recovering => self.healthy_since = None,
            _ => return,
        }
        self.healthy_since = self.is_healthy().then(|| self.healthy_since.unwrap_or(self.now));
        if self.healthy_since.is_some() {
            (self.smaller_size, self.is_resizing) = (self.declared, false);
        }
    }

    fn take_sample(&mut self, sample: &Sample) {
        // An answer can arrive after its pod has gone.
        if !self.pods.contains_key(&sample.pod.uid) {
            return;
        }
        let member = self.members.entry(sample.pod.uid.clone()).or_default();
        match &sample.view {
            Some(view) => (member.answer, member.silence) = (Some((sample.asked_ns, view.clone())), None),
            None => member.silence = Some((sample.asked_ns, sample.error.clone().unwrap_or_default())),
        }
        match sample.view.as_ref().is_some_and(|view| view.serving) {
            true => member.served = Some(sample.asked_ns),
            false => member.failed = sample.asked_ns,
        }
        if let Some(view) = self.most_current_view() {
            self.governing = Some(view.clone());
        }
    }

    /// The view whose member list counts. Another cluster takes over only with a majority of the declared
    /// size, or a member that founded its own would look like a quorum of one.
    fn most_current_view(&self) -> Option<&MemberView> {
        let size =
            |cluster: &str| self.answering().filter(|(_, v)| v.cluster == cluster && v.is_voter()).count();
        let may_govern = |view: &MemberView| match &self.governing {
            Some(governing) if governing.cluster != view.cluster => {
                size(&view.cluster) >= majority(self.declared)
            }
            _ => true,
        };
        let views = self.answering().map(|(_, view)| view).filter(|view| view.has_list() && may_govern(view));
        views.max_by_key(|view| (size(&view.cluster), view.applied))
    }

    /// The number of members that the store is asked to have.
    pub fn declared(&self) -> usize {
        self.declared
    }

    /// The declared size or, during a resize, the smaller of the two.
    pub(crate) fn smaller_size(&self) -> usize {
        self.smaller_size
    }

    /// The declared size or, during a resize, the number of voters that it has come to.
    pub(crate) fn size(&self) -> usize {
        if self.is_resizing { self.voters().len() } else { self.declared }
    }

    /// How many member pods had appeared before the first of this name.
    pub fn seniority(&self, name: &str) -> Option<usize> {
        self.seniority.iter().position(|known| known == name)
    }

    /// The time of the last event.
    pub fn now(&self) -> Nanos {
        self.now
    }

    /// Whether the watch on these objects, such as `pods`, is working.
    pub fn is_watching(&self, plural: &str) -> bool {
        self.watching.contains(plural)
    }

    /// Every pod in the store's namespace.
    pub fn pods(&self) -> impl Iterator<Item = &PodView> {
        self.pods.values()
    }

    /// The pods that the profile selects, answering or not.
    pub fn member_pods(&self) -> impl Iterator<Item = &PodView> {
        self.pods.values().filter(|pod| pod.member)
    }

    /// The node of this name.
    pub fn node(&self, name: &str) -> Option<&NodeView> {
        self.nodes.get(name)
    }

    /// All that is known of the nodes.
    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    /// The budgets in the store's namespace.
    pub fn budgets(&self) -> impl Iterator<Item = &BudgetView> {
        self.budgets.values()
    }

    /// The claims with the members' data. While pods are missing, that is every claim that a member has had.
    pub fn claims(&self) -> impl Iterator<Item = &ClaimView> {
        let is_complete = self.member_pods().count() >= self.declared;
        self.claims.values().filter(move |claim| {
            self.used_claims.contains(&claim.name)
                && (!is_complete || self.member_pods().any(|pod| pod.claim.as_ref() == Some(&claim.name)))
        })
    }

    /// The last answer of the pod with this UID, however old, and when it was asked for.
    pub fn last_answer(&self, uid: &str) -> Option<(Nanos, &MemberView)> {
        self.members.get(uid)?.answer.as_ref().map(|(at, view)| (*at, view))
    }

    /// Whether the pod with this UID left its last question unanswered, and that was asked since `time`.
    pub fn is_silent_since(&self, uid: &str, time: Nanos) -> bool {
        let silence = self.members.get(uid).and_then(|member| member.silence.as_ref());
        silence.is_some_and(|(asked, _)| *asked >= time)
    }

    fn recent_answer(&self, uid: &str) -> Option<&MemberView> {
        self.last_answer(uid).filter(|(at, _)| self.now.saturating_sub(*at) <= FRESH_NS).map(|(_, view)| view)
    }

    /// The members that answered the last question, and lately.
    pub fn answering(&self) -> impl Iterator<Item = (&PodView, &MemberView)> {
        let spoke =
            |pod: &&PodView| self.members.get(&pod.uid).is_some_and(|member| member.silence.is_none());
        self.member_pods().filter(spoke).filter_map(|pod| Some((pod, self.recent_answer(&pod.uid)?)))
    }

    /// Whether each member that answers has answered a question asked since `time`.
    pub fn has_heard_since(&self, time: Nanos) -> bool {
        self.answering().all(|(pod, _)| self.last_answer(&pod.uid).is_some_and(|(asked, _)| asked >= time))
    }

    /// The identities of the store's voters, by the most current member list.
    pub fn voters(&self) -> &[String] {
        self.governing.as_ref().map_or(&[], |view| &view.voters)
    }

    /// The nodes list as names of pods. A host that is no member pod's stays as it is.
    pub fn listed_pods(&self) -> Vec<String> {
        let name = |host: &String| {
            let is_it =
                |pod: &&PodView| pod.ip.as_ref() == Some(host) || host.split('.').next() == Some(&pod.name);
            // A name outlasts its pod.
            let label = host.split('.').next().filter(|label| self.seniority(label).is_some());
            self.member_pods().find(is_it).map_or(label.unwrap_or(host), |pod| &pod.name).to_owned()
        };
        Vec::from_iter(self.hosts.iter().map(name).collect::<BTreeSet<_>>())
    }

    /// Whether no member serves, or two that do both claim to lead.
    pub(crate) fn has_lost_quorum(&self) -> bool {
        let serving = || self.answering().filter(|(_, view)| view.serving);
        serving().next().is_none() || serving().filter(|(_, view)| view.claims_lead()).count() > 1
    }

    /// The identities of its learners, by the same list.
    pub fn learners(&self) -> &[String] {
        self.governing.as_ref().map_or(&[], |view| &view.learners)
    }

    /// Whether that list has more members, with a vote or without, than the store was deployed with.
    pub fn has_grown(&self) -> bool {
        self.voters().len() + self.learners().len() > self.first_size
    }

    /// Whether the member with this view is one of [`State::voters`].
    pub fn has_vote(&self, view: &MemberView) -> bool {
        let is_same = |it: &MemberView| it.cluster == view.cluster || !view.has_list();
        self.governing.as_ref().is_some_and(|it| is_same(it) && it.voters.contains(&view.id))
    }

    /// The members that answered lately and are not on their way out. One missed question does not count
    /// against a member, or a slow moment would make a lost minority look like a lost majority.
    pub fn live_members(&self) -> impl Iterator<Item = (&PodView, &MemberView)> {
        let staying = self.member_pods().filter(|pod| !pod.terminating);
        staying.filter_map(|pod| Some((pod, self.recent_answer(&pod.uid)?)))
    }

    /// The live members that have a vote.
    pub fn live_voters(&self) -> impl Iterator<Item = (&PodView, &MemberView)> {
        self.live_members().filter(|(_, view)| self.has_vote(view))
    }

    /// The voter that leads and can show it by serving a read.
    pub fn leader(&self) -> Option<&PodView> {
        let leading =
            self.answering().filter(|(pod, view)| !pod.terminating && view.claims_lead() && view.serving);
        leading.filter(|(_, view)| self.has_vote(view)).max_by_key(|(_, view)| view.term).map(|(pod, _)| pod)
    }
}
