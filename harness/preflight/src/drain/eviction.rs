//! The Eviction API's answer for one pod, in the API server's order.

use super::{Drain, row};
use crate::object::{Budget, Phase, Pod};
use crate::{Clears, PodRow, Verdict};

/// The API server refuses evictions once a budget's status lists more pods than this.
const MAX_DISRUPTED_PODS: usize = 2000;

pub(crate) enum Answer<'a> {
    /// Deleted at no cost to any budget, for this reason.
    Granted(String),
    /// It needs some of this budget's allowance.
    Charged(&'a Budget),
    /// Refused, whatever the allowance.
    Denied(PodRow),
}

impl<'a> Drain<'_, 'a> {
    pub fn ask(&self, pod: &'a Pod) -> Answer<'a> {
        let granted = |reason: &str| Answer::Granted(reason.into());
        if self.flags.disable_eviction {
            return granted("deleted without regard to budgets, because of --disable-eviction");
        }
        // In a terminating namespace this gets 403 instead, and kubectl waits for it just the same.
        if pod.is_terminating() {
            return granted("already terminating, so no budget applies");
        }
        if self.index.terminating_namespaces.contains(&*pod.meta.namespace) {
            let reason =
                "its namespace is terminating, which gives 403 until the namespace has deleted the pod";
            let clears = if self.holder(pod).is_some() { Clears::Unknown } else { Clears::Yes };
            let row = row(pod, Verdict::Wait, reason).remedy("let the namespace go first");
            return Answer::Denied(row.clears(clears));
        }
        if pod.is_finished() {
            return granted("finished, so no budget applies");
        }
        if pod.phase == Phase::Pending {
            return granted("Pending, so no budget applies");
        }
        match self.index.budgets_of(pod) {
            [] => granted("no budget covers it"),
            [budget] => under(budget, pod),
            budgets => {
                let mut names: Vec<&str> = budgets.iter().map(|budget| &*budget.meta.name).collect();
                names.sort_unstable();
                let reason =
                    format!("{} budgets cover it ({}), which gives 500", names.len(), names.join(", "));
                let remedy = "narrow the selectors so that only one matches";
                Answer::Denied(row(pod, Verdict::Fail, reason).remedy(remedy))
            }
        }
    }
}

fn under<'a>(budget: &'a Budget, pod: &Pod) -> Answer<'a> {
    let (name, status) = (&budget.meta.name, &budget.status);
    // The server takes these two short cuts before it checks that the status is current.
    if !pod.ready && budget.always_allows_unready() {
        return Answer::Granted(format!("not ready, and budget {name} has the policy AlwaysAllow"));
    }
    if !pod.ready && status.desired_healthy > 0 && status.current_healthy >= status.desired_healthy {
        return Answer::Granted(format!("not ready, and budget {name} is met without it"));
    }
    let (fault, remedy) = if !budget.is_current() {
        return Answer::Charged(budget);
    } else if status.disruptions_allowed.is_some_and(|allowed| allowed < 0) {
        ("a negative allowance", "recreate the budget")
    } else if status.disrupted_pods.len() > MAX_DISRUPTED_PODS {
        ("too many unconfirmed evictions", "check that the disruption controller is running")
    } else {
        return Answer::Charged(budget);
    };
    let reason = format!("budget {name} has {fault}, which gives 403");
    Answer::Denied(row(pod, Verdict::Fail, reason).remedy(remedy))
}
