//! What a scenario's steps ask of a cluster and of the observers.

use std::time::Duration;

use super::target::Target;
use super::{Action, Cut, Drain, NodeTarget, Partition, Scenario, Space, Step, Stop};

impl Scenario {
    /// Whether any step, however deeply nested, is such an action.
    pub(crate) fn does(&self, wanted: fn(&Action) -> bool) -> bool {
        fn is_in(step: &Step, wanted: fn(&Action) -> bool) -> bool {
            match step.inner().next() {
                Some(_) => step.inner().any(|inner| is_in(inner, wanted)),
                None => wanted(&step.action),
            }
        }
        self.steps.iter().any(|step| is_in(step, wanted))
    }

    /// Whether a step takes a node from Kubernetes, by its kubelet, its network or its power.
    pub fn disturbs_nodes(&self) -> bool {
        self.does(|action| {
            matches!(
                action,
                Action::KubeletHang(_)
                    | Action::KubeletRollout(_)
                    | Action::NodeStop(_)
                    | Action::Partition(Partition { cut: Cut::ApiServer(_), .. })
            )
        })
    }

    /// Whether a step reaches into a node or changes the operator, which only a cluster of quorate's own allows.
    pub fn needs_own_cluster(&self) -> bool {
        self.does(|action| match action {
            Action::Run(run) => run.node.is_some(),
            Action::Fill(fill) => fill.space == Space::Disk,
            Action::Drain(_)
            | Action::Apply(_)
            | Action::Patch(_)
            | Action::Scale(_)
            | Action::Rollout(_) => false,
            other => {
                !matches!(other, Action::Reclaim(_) | Action::Hold(_) | Action::Settle(_) | Action::HealAll)
            }
        })
    }

    /// Whether a step picks workers by number, or expects a budget to hold while a replacement finds no node.
    pub fn counts_on_its_workers(&self) -> bool {
        self.targets.iter().any(|target| matches!(target, Target::Worker(..) | Target::Spare(..)))
            || self.does(|it| matches!(it, Action::Drain(drain) if drain.may_block))
    }

    /// The scenario for a store of another size. One that counts on a replacement finding no node would prove nothing
    /// with a smaller store, so a step 0 takes the workers that this leaves over.
    pub(crate) fn fitted_to(&self, members: u32) -> Self {
        let surplus = self.members.min(self.cluster.workers).saturating_sub(members);
        let mut fitted = self.clone();
        if surplus > 0
            && self.does(|it| matches!(it, Action::Drain(drain) if drain.may_block))
            && !self.does(|it| matches!(it, Action::Scale(_)))
        {
            let drain = Drain::new(NodeTarget::Spare(surplus), Duration::from_secs(120));
            fitted.steps.insert(0, Step { id: "0".to_owned(), action: Action::Drain(drain) });
        }
        fitted
    }

    /// Whether a step shuts a node down gracefully.
    pub fn reboots(&self) -> bool {
        self.does(|action| matches!(action, Action::NodeStop(stop) if stop.mode == Stop::Reboot))
    }

    /// Whether a step asks for another size of volume.
    pub fn expands(&self) -> bool {
        self.does(|action| matches!(action, Action::Expand(_)))
    }
}
