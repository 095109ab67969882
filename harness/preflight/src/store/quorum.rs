//! The most that a drain can take from a store. Where kubectl's order is undefined, the worst counts.

use std::collections::{BTreeMap, HashSet};

use super::Store;
use crate::census::Census;
use crate::drain::{Answer, Drain, count};
use crate::index::Index;
use crate::object::{Budget, Phase, Pod};
use crate::{Warning, WarningKind};

impl<'a> Store<'a> {
    /// The voters whose eviction would hurt. Without a ready majority that includes the unready:
    /// readiness follows quorum, and a hung kubelet's pods work on.
    pub(super) fn at_stake(&self) -> impl Iterator<Item = &'a Pod> {
        let stricken = self.live() < self.majority();
        let running = |pod: &Pod| pod.phase == Phase::Running && !pod.is_terminating();
        self.members.iter().filter(move |m| m.live || (stricken && m.votes && running(m.pod))).map(|m| m.pod)
    }

    /// How many of the voters at stake on these nodes get past the Eviction API.
    pub(super) fn toll(&self, drain: &Drain<'_, 'a>, drained: impl Fn(&str) -> bool) -> usize {
        let (mut gone, mut charged) = (0, BTreeMap::new());
        for pod in self.at_stake().filter(|pod| drained(&pod.node) && drain.targets(pod)) {
            match drain.ask(pod) {
                Answer::Granted(_) => gone += 1,
                Answer::Charged(budget) => charged.entry(budget.meta.key()).or_insert((budget, 0)).1 += 1,
                // A terminating namespace deletes the pod with or without the drain.
                Answer::Denied(_) => {}
            }
        }
        let admitted = |(budget, asking)| self.admitted(drain.index, budget, asking);
        gone + charged.into_values().map(admitted).sum::<usize>()
    }

    /// How many members a budget lets go while kubectl keeps retrying and no member comes back.
    fn admitted(&self, index: &Index<'a>, budget: &'a Budget, asking: usize) -> usize {
        if budget.sync_failure().is_some() {
            return 0;
        }
        let Census { healthy, expected } = index.census(budget);
        // Other workloads under the same budget may recover, and their share then goes to the members.
        let outsiders = index.pods_under(budget).iter().filter(|pod| !self.has(pod));
        let healthy = healthy
            + outsiders.filter(|pod| !pod.ready && !pod.is_finished() && !pod.is_terminating()).count();
        let stored = if budget.is_current() { budget.allowed() } else { 0 };
        let mut admitted = stored.max(budget.allowance(healthy, expected));
        if admitted > 0 && self.sheds_members() && index.rebases(budget) {
            while admitted < asking
                && budget.allowance(healthy.saturating_sub(admitted), expected.saturating_sub(admitted)) > 0
            {
                admitted += 1;
            }
        }
        admitted.min(asking)
    }

    /// A member with no claim cannot return as itself, so its operator removes it along with its pod.
    pub(super) fn sheds_members(&self) -> bool {
        self.members.iter().any(|member| member.pod.claims.is_empty())
    }

    /// Judges one wave. Nothing is evicted from the nodes in `refused`.
    pub fn judge(
        &self,
        drain: &Drain<'_, 'a>,
        wave: &HashSet<&str>,
        refused: &HashSet<&str>,
    ) -> Option<Warning> {
        let (live, size, majority) = (self.live(), self.size, self.majority());
        let nodes = |drained: &dyn Fn(&str) -> bool| {
            let mut nodes: Vec<&str> =
                self.at_stake().map(|pod| &*pod.node).filter(|node| drained(node)).collect();
            nodes.sort_unstable();
            nodes.dedup();
            nodes.join(", ")
        };
        let voters = count(size, "voter");
        let effect = |toll: usize| match live.checked_sub(toll).filter(|_| live >= majority) {
            Some(left) => format!("leaves {self} with {left} of {voters}; it needs {majority}"),
            None => format!(
                "evicts {} of {self}, which has only {live} of {size} ready and needs {majority}",
                count(toll, "voter")
            ),
        };
        let goes_ahead = |node: &str| wave.contains(node) && !refused.contains(node);
        let named = |node: &str| wave.contains(node);
        let (toll, unblocked) = (self.toll(drain, goes_ahead), self.toll(drain, named));
        let (kind, message) = if toll > self.spare() {
            (WarningKind::QuorumLoss, format!("draining {} {}", nodes(&goes_ahead), effect(toll)))
        } else if unblocked > self.spare() {
            let (nodes, effect) = (nodes(&named), effect(unblocked));
            let message = format!("with the flags that kubectl asks for, draining {nodes} {effect}");
            (WarningKind::QuorumAtRisk, message)
        } else if live < majority {
            let message =
                format!("{self} has only {live} of {voters} ready before the drain, and needs {majority}");
            (WarningKind::QuorumAtRisk, message)
        } else {
            return None;
        };
        Some(Warning::new(kind, message))
    }
}
