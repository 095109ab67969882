//! How far Kubernetes' view of the members trails the members, and the delays that are Kubernetes' own.

use quorate_evidence::{Nanos, PodView};

use super::State;
use super::grey::LONGEST_RETRY;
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

    /// Since when Kubernetes could know how this pod is: not while its node is silent, or the control plane away.
    fn known_since(&self, pod: &PodView) -> Option<Nanos> {
        let of_node = pod.node.as_ref().map_or(Some(0), |node| self.nodes.known_since(node))?;
        (!self.lacks_control_plane()).then(|| of_node.max(self.grey.reconnected()))
    }

    /// Whether a fault keeps Kubernetes from noticing what becomes of this pod.
    pub(crate) fn is_unnoticed(&self, pod: &PodView) -> bool {
        self.known_since(pod).is_none()
    }

    /// For how long Kubernetes could have seen that this member has ceased to serve. `None` if it never served.
    pub(crate) fn failing_for(&self, pod: &PodView) -> Option<Nanos> {
        let served = self.members.get(&pod.uid)?.served?;
        Some(self.now.saturating_sub(served.max(self.known_since(pod).unwrap_or(self.now))))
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

    /// The longest that Kubernetes may now wait: to restart a member that has crashed, or to try the API server again.
    pub fn back_off(&self) -> Nanos {
        let crashed = self.member_pods().filter(|pod| pod.problem.is_some() && !pod.terminating);
        let doublings = crashed.filter_map(|pod| pod.restarts.checked_sub(1)).max();
        let restart = doublings.map_or(0, |count| (FIRST_BACK_OFF << count.min(5)).min(LONGEST_BACK_OFF));
        restart.max(self.grey.reconnected().saturating_sub(self.now).min(LONGEST_RETRY))
    }
}
