//! How a scenario depends on the number of workers and members.

use super::{Action, NodeTarget, Scenario, Step, Target};
use crate::action::{Drain, FaultSpec, Need};
use crate::scalars::seconds;

impl Scenario {
    /// Whether a step picks workers by number, or expects a PodDisruptionBudget to hold while a replacement pod
    /// finds no node.
    pub fn counts_on_its_workers(&self) -> bool {
        self.targets.iter().any(|target| matches!(target, Target::Worker(..) | Target::Spare(..)))
            || self.needs.contains(&Need::NoSpareWorker)
    }

    /// The scenario for a store of another size. One that counts on a replacement finding no node would prove nothing
    /// with a smaller store, so a step 0 takes the workers that this leaves over.
    pub(crate) fn fitted_to(&self, members: u32) -> Self {
        let surplus = self.members.min(self.cluster.workers).saturating_sub(members);
        let scales = self.targets.iter().any(|target| matches!(target, Target::Size(..)));
        let mut fitted = self.clone();
        if surplus > 0 && self.needs.contains(&Need::NoSpareWorker) && !scales {
            let drain = FaultSpec::Drain(Drain::new(NodeTarget::Spare(surplus), seconds::<120>()));
            fitted.steps.insert(0, Step { id: "0".to_owned(), action: Action::Fault(drain) });
        }
        fitted
    }
}
