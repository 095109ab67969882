//! What the disruption controller makes of a budget's pods, now and as they leave.

use std::collections::BTreeMap;

use crate::index::Index;
use crate::object::{Budget, Pod};

/// The counts behind a budget's allowance.
#[derive(Clone, Copy)]
pub(crate) struct Census {
    pub healthy: usize,
    pub expected: usize,
}

impl<'a> Index<'a> {
    /// The stored counts if they are current, and otherwise those that the controller will arrive at.
    pub fn census(&self, budget: &'a Budget) -> Census {
        if budget.is_current() {
            let (healthy, expected) = (budget.status.current_healthy, budget.status.expected_pods);
            return Census { healthy: healthy as usize, expected: expected as usize };
        }
        let pods = self.pods_under(budget);
        let healthy = pods.iter().filter(|pod| pod.is_healthy()).count();
        Census { healthy, expected: if budget.follows_scale() { self.scale(pods) } else { pods.len() } }
    }

    /// The replica counts of the pods' distinct controllers. One that is not in the input counts its pods.
    pub fn scale(&self, pods: &[&'a Pod]) -> usize {
        let mut sizes = BTreeMap::new();
        for pod in pods {
            let Some(owner) = &pod.meta.controller else { continue };
            let size = sizes.entry(owner).or_insert(0);
            *size = self.controller_of(&pod.meta).map_or(*size + 1, |workload| workload.size);
        }
        sizes.values().sum()
    }

    /// Whether the budget's expected count falls when a pod leaves with its owner. That takes an
    /// operator's resource for each pod; Kubernetes' own controllers keep their replica counts.
    pub fn rebases(&self, budget: &'a Budget) -> bool {
        let pods = self.pods_under(budget);
        let mut owners = BTreeMap::new();
        for owner in pods.iter().filter_map(|pod| pod.meta.controller.as_ref()) {
            *owners.entry(owner).or_insert(0) += 1;
        }
        let native = ["ReplicaSet", "ReplicationController", "StatefulSet", "PetSet", "DaemonSet", "Job"];
        budget.follows_scale()
            && budget.sync_failure().is_none()
            && owners.len() > 1
            && owners.iter().all(|(owner, pods)| *pods == 1 && !native.contains(&&*owner.kind))
    }
}
