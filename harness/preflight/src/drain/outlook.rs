//! Whether a wait for a budget will clear.

use super::{Account, Drain, count};
use crate::Clears;
use crate::census::Census;
use crate::object::{Budget, Pod};
use crate::placement::Mobility;

/// How many replacements are tried on the nodes. A pool under one budget could otherwise take minutes.
const MAX_PLACED: usize = 32;

pub(super) struct Outlook {
    pub clears: Clears,
    pub why: String,
    pub remedy: String,
}

fn outlook(clears: Clears, why: impl Into<String>, remedy: impl Into<String>) -> Outlook {
    Outlook { clears, why: why.into(), remedy: remedy.into() }
}

impl<'a> Drain<'_, 'a> {
    /// The outlook for the pods that ask for the budget on one node.
    pub(super) fn outlook(
        &self,
        budget: &'a Budget,
        pods: &[&'a Pod],
        account: &mut Account<'_, 'a>,
    ) -> Outlook {
        let census = self.index.census(budget);
        if let Some(never) = self.hopeless(budget, census, pods) {
            return never;
        }
        let allowed = if budget.is_current() {
            budget.allowed()
        } else {
            budget.allowance(census.healthy, census.expected)
        };
        let asking = account.earlier.len() + pods.len();
        if allowed >= asking {
            let why = format!("once the controller catches up it should allow {allowed}");
            return outlook(Clears::Yes, why, "check the budget's status again in a moment");
        }
        if allowed == 0 {
            return self.degraded(budget, census, pods);
        }
        if self.index.rebases(budget) {
            let why = "the allowance returns if an evicted pod's owner is deleted, even with no replacement";
            return outlook(Clears::Unknown, why, "use a whole-number minAvailable");
        }
        self.replacements(pods, allowed, account)
    }

    /// The budgets that would allow nothing even if every pod were healthy.
    fn hopeless(&self, budget: &'a Budget, census: Census, pods: &[&Pod]) -> Option<Outlook> {
        let never = |why: String, remedy| Some(outlook(Clears::Never, why, remedy));
        let by_count = "use a whole-number minAvailable, which does not look at owners";
        if let Some(message) = budget.sync_failure() {
            return never(format!("the controller cannot compute it ({message})"), by_count);
        }
        if !budget.sets_a_limit() {
            return never("it sets neither minAvailable nor maxUnavailable".into(), "set one of them");
        }
        let covered = self.index.pods_under(budget);
        if budget.follows_scale() && covered.iter().all(|pod| pod.meta.controller.is_none()) {
            return never("none of its pods has a controller, so it expects none".into(), by_count);
        }
        let full = census.expected.max(self.index.scale(covered));
        // An unready pod may go as soon as the budget is met, which takes no allowance.
        if budget.allowance(full, full) == 0 && pods.iter().any(|pod| pod.ready) {
            let why = format!("it would allow none even with {} healthy", count(full, "pod"));
            return never(why, "add a replica or relax the budget");
        }
        None
    }

    /// The allowance is zero because pods are unhealthy already.
    fn degraded(&self, budget: &'a Budget, Census { healthy, expected }: Census, pods: &[&Pod]) -> Outlook {
        let sick: Vec<&Pod> =
            self.index.pods_under(budget).iter().copied().filter(|pod| !pod.is_healthy()).collect();
        let state = format!("{healthy} of {expected} pods are healthy");
        let staying: Vec<&Pod> =
            sick.iter().copied().filter(|pod| !pod.is_terminating() && !pod.is_finished()).collect();
        match staying.first() {
            Some(first) if staying.iter().all(|pod| pod.unschedulable) => {
                let why = format!("{state}, and {} cannot be scheduled", first.meta.name);
                outlook(Clears::Never, why, "uncordon or add a node that it can run on")
            }
            Some(first) => {
                let or = if pods.iter().all(|pod| !pod.ready) {
                    ", or set unhealthyPodEvictionPolicy: AlwaysAllow"
                } else {
                    ""
                };
                let why = format!("{state}; {} is not ready", first.meta.name);
                outlook(Clears::Unknown, why, format!("get it ready{or}"))
            }
            None => outlook(Clears::Unknown, state, "wait for the missing pods to be replaced"),
        }
    }

    /// Each eviction beyond the allowance needs an earlier one's replacement to become ready.
    fn replacements(&self, pods: &[&'a Pod], allowed: usize, account: &mut Account<'_, 'a>) -> Outlook {
        let Account { earlier, scheduler } = account;
        let asking = earlier.len() + pods.len();
        let (mut stuck, mut unknown) = (Vec::new(), None);
        for (turn, &pod) in earlier.iter().chain(pods).enumerate().take(MAX_PLACED) {
            let keeps_name = pod.meta.controller.as_ref().is_some_and(|owner| owner.is_stateful_set());
            let mobility = match self.holder(pod) {
                Some(_) if keeps_name => Mobility::Stuck("it will not finish terminating".into()),
                _ => scheduler.place(pod),
            };
            match mobility {
                Mobility::Free => {}
                Mobility::Stuck(why) => stuck.push((turn, pod, why)),
                Mobility::Unknown(kinds) => unknown = Some(kinds),
            }
        }
        // A stuck pod keeps its share for good. If the stuck use up the allowance exactly, the drain
        // ends only if one of them happens to go last.
        let fatal =
            stuck.len() > allowed || stuck.get(allowed - 1).is_some_and(|(turn, ..)| *turn < earlier.len());
        match (stuck.first(), unknown) {
            (Some((_, pod, why)), _) if stuck.len() >= allowed && (fatal || pods.len() > 1) => outlook(
                if fatal { Clears::Never } else { Clears::Unknown },
                format!("{} will not be replaced elsewhere: {why}", pod.meta.name),
                "drain fewer of its pods at once, or give the replacements somewhere to run",
            ),
            (_, Some(kinds)) => {
                let remedy =
                    format!("add `kubectl get {kinds} -A -o json` to see whether they can be scheduled");
                outlook(Clears::Unknown, "the rest go only as replacements become ready", remedy)
            }
            _ => {
                let evictions = count(asking - allowed, "eviction");
                let why = format!("{evictions} must wait for replacements to become ready");
                let clears = if asking > MAX_PLACED { Clears::Unknown } else { Clears::Yes };
                outlook(clears, why, "allow time for that in --timeout")
            }
        }
    }
}
