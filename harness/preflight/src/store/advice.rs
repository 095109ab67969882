//! Warnings about a store that a drain touches, short of losing its quorum.

use std::collections::{BTreeMap, HashSet};

use super::Store;
use super::find::stateful_set;
use crate::drain::{Drain, count};
use crate::index::Index;
use crate::object::Budget;
use crate::placement::Mobility;
use crate::{Warning, WarningKind};

impl<'a> Store<'a> {
    /// The members that would have nowhere to go while the wave is cordoned.
    pub fn stranded(&self, drain: &Drain<'_, 'a>, wave: &HashSet<&str>) -> Vec<Warning> {
        let mut scheduler = drain.scheduler(wave);
        let pods = self.members.iter().map(|member| member.pod);
        pods.filter(|pod| wave.contains(&*pod.node) && drain.targets(pod) && !pod.is_finished())
            .filter_map(|pod| match scheduler.place(pod) {
                Mobility::Free => None,
                Mobility::Stuck(why) => {
                    Some(Warning::new(WarningKind::MemberCannotMove, format!("{} of {self} cannot move: {why}", pod.meta.name)))
                }
                Mobility::Unknown(kinds) => Some(Warning::new(
                    WarningKind::Assumption,
                    format!("assumed that the members of {self} can move. `kubectl get {kinds} -A -o json` would settle it"),
                )),
            })
            .collect()
    }

    /// What is wrong with the store's budgets, or unsure about its size.
    pub fn audit(&self, index: &Index<'a>) -> Vec<Warning> {
        let budgets = self.members.iter().flat_map(|member| index.budgets_of(member.pod));
        let budgets: BTreeMap<_, _> = budgets.map(|&budget| (budget.meta.key(), budget)).collect();
        let mut warnings: Vec<_> =
            budgets.into_values().flat_map(|budget| self.audit_budget(index, budget)).collect();
        if self.size_from.is_none() {
            let kind = match self.members.iter().find_map(|member| stateful_set(member.pod)) {
                Some(owner) => format!("{}s", owner.kind.to_lowercase()),
                None => format!("{}clusters", self.kind),
            };
            let message = format!(
                "nothing in the input declares the size of {self}; assumed {}. `kubectl get {kind} -n {} -o json` would settle it",
                self.size, self.namespace
            );
            warnings.push(Warning::new(WarningKind::Assumption, message));
        }
        warnings
    }

    fn audit_budget(&self, index: &Index<'a>, budget: &'a Budget) -> Vec<Warning> {
        let (name, majority) = (&budget.meta, self.majority());
        let mut warnings = Vec::new();
        if self.forbids_budget {
            let message = format!(
                "budget {name} covers {self}, whose operator ({}) must have none; delete the budget or narrow its selector",
                self.profile
            );
            warnings.push(Warning::new(WarningKind::BudgetForbidden, message));
        }
        if index.rebases(budget) {
            let leaving = if self.sheds_members() { "evicted" } else { "removed" };
            let message = format!(
                "budget {name} counts the owners of the pods that are left, so its allowance returns with each member of {self} that is {leaving}; use minAvailable: {majority}"
            );
            warnings.push(Warning::new(WarningKind::BudgetRebases, message));
        }
        // Judged at full health, when the budget is at its most generous.
        let covered = index.pods_under(budget);
        let voters = self.members.iter().filter(|member| member.votes);
        let exempt = voters
            .filter(|member| index.budgets_of(member.pod).iter().all(|b| b.meta.key() != name.key()))
            .count();
        let counts_none = budget.follows_scale() && covered.iter().all(|pod| pod.meta.controller.is_none());
        let within = self.size.saturating_sub(exempt);
        let full = index.census(budget).expected.max(within);
        let permitted = budget.allowance(full, full).min(within);
        let is_computed = budget.sync_failure().is_none() && !counts_none;
        if self.size > 1 && self.size - permitted < majority && is_computed {
            let message = format!(
                "budget {name} lets {permitted} of the {} of {self} go at once; give it a budget of its own with minAvailable: {majority}",
                count(self.size, "voter")
            );
            warnings.push(Warning::new(WarningKind::BudgetPermitsMajorityLoss, message));
        }
        warnings
    }
}
