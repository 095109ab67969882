//! How far Kubernetes' view of the members trails the members, and the delays that are Kubernetes' own.

use quorate_evidence::{Nanos, PodView};

use super::State;
use crate::span::SECOND;

/// The kubelet waits this long before a second restart, and twice as long before each further one, up to a limit.
const FIRST_BACK_OFF: Nanos = 10 * SECOND;
const LONGEST_BACK_OFF: Nanos = 300 * SECOND;

impl State {
    /// Whether the member in this pod served the last time that it was asked.
    pub(crate) fn serves(&self, pod: &PodView) -> bool {
        let member = self.members.get(&pod.uid);
        member.is_some_and(|it| it.silence.is_none())
            && self.recent_answer(&pod.uid).is_some_and(|it| it.serving)
    }

    /// Whether Kubernetes has yet to notice that a fault has silenced this pod's node.
    pub(crate) fn is_unnoticed(&self, pod: &PodView) -> bool {
        pod.node.as_ref().is_some_and(|node| self.nodes.known_since(node).is_none())
    }

    /// For how long Kubernetes could have seen that this member has ceased to serve. `None` if it never served.
    pub(crate) fn failing_for(&self, pod: &PodView) -> Option<Nanos> {
        let known = pod.node.as_ref().map_or(Some(0), |node| self.nodes.known_since(node));
        let served = self.members.get(&pod.uid)?.served?;
        Some(self.now.saturating_sub(served.max(known.unwrap_or(self.now))))
    }

    /// For how long this member has served without a break.
    pub(crate) fn serving_for(&self, pod: &PodView) -> Nanos {
        self.members.get(&pod.uid).map_or(0, |member| self.now.saturating_sub(member.failed))
    }

    /// Whether each member that does not serve is not Ready, or has failed for as long as its probe takes to notice.
    pub fn is_probed(&self) -> bool {
        let is_overdue = |pod: &PodView| {
            self.failing_for(pod).is_none_or(|time| time > Nanos::from(pod.probe_seconds) * SECOND)
        };
        self.member_pods().all(|pod| !pod.ready || self.serves(pod) || is_overdue(pod))
    }

    /// The longest that a kubelet may now wait before it restarts a member that has crashed.
    pub fn back_off(&self) -> Nanos {
        let crashed = self.member_pods().filter(|pod| pod.problem.is_some() && !pod.terminating);
        let doublings = crashed.filter_map(|pod| pod.restarts.checked_sub(1)).max();
        doublings.map_or(0, |count| (FIRST_BACK_OFF << count.min(5)).min(LONGEST_BACK_OFF))
    }
}
