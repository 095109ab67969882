//! Whether the store is healthy, and if not, why.

use std::collections::BTreeSet;

use quorate_evidence::{MemberView, Nanos, PodView};

use super::{STEADY_NS, State};

impl State {
    /// Since when the declared number of members has been healthy without a break.
    pub fn healthy_since(&self) -> Option<Nanos> {
        self.healthy_since
    }

    /// Whether that has lasted [`STEADY_NS`].
    pub fn is_steady(&self) -> bool {
        self.healthy_since.is_some_and(|since| self.now.saturating_sub(since) >= STEADY_NS)
    }

    pub(super) fn is_healthy(&self) -> bool {
        self.is_watching("pods") && self.healthy_voters() == self.declared
    }

    /// How many voters are healthy.
    pub fn healthy_voters(&self) -> usize {
        let healthy = self.answering().filter(|(pod, view)| self.ailment(pod, view).is_none());
        healthy.map(|(_, view)| &view.id).collect::<BTreeSet<_>>().len()
    }

    fn ailment(&self, pod: &PodView, view: &MemberView) -> Option<&'static str> {
        let same_cluster = self.governing.as_ref().is_some_and(|it| it.cluster == view.cluster);
        let ailments = [
            (pod.terminating, "is terminating"),
            (!view.has_list() && !view.is_learner(), "cannot log anyone in"),
            (view.is_learner(), "is not a voter"),
            (!same_cluster, "belongs to another cluster"),
            (!view.is_voter() || !self.has_vote(view), "is not a voter"),
            (view.voters != self.voters(), "lists other voters than the rest"),
            (view.leader.is_none(), "has no leader"),
            (!view.alarms.is_empty(), "reports an alarm"),
            (!view.serving, "cannot serve a read that needs consensus"),
        ];
        ailments.into_iter().find_map(|(present, ailment)| present.then_some(ailment))
    }

    /// How many members are healthy, and what ails each of the others.
    pub fn describe_health(&self) -> String {
        let mut pods: Vec<&PodView> = self.member_pods().collect();
        pods.sort_by_key(|pod| &pod.name);
        let mut parts = vec![format!("{} of {} members healthy", self.healthy_voters(), self.declared)];
        if pods.len() < self.declared {
            parts.push(format!("only {} member pods exist", pods.len()));
        }
        parts.extend(pods.iter().filter_map(|pod| Some(format!("{} {}", pod.name, self.complaint(pod)?))));
        parts.join("; ")
    }

    fn complaint(&self, pod: &PodView) -> Option<String> {
        if let Some((_, view)) = self.answering().find(|(other, _)| other.uid == pod.uid) {
            let ailment = self.ailment(pod, view)?.to_owned();
            return Some([vec![ailment], view.alarms.clone()].concat().join(": "));
        }
        let silence = self.members.get(&pod.uid).and_then(|member| member.silence.as_ref());
        Some(match (&pod.problem, silence) {
            (Some(problem), _) => format!("is not running ({problem})"),
            (None, _) if pod.terminating => "is terminating".to_owned(),
            (None, Some((_, silence))) => format!("does not answer ({silence})"),
            (None, None) => format!("is {} and has not answered", pod.phase),
        })
    }
}
