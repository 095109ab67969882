//! What a prediction had to assume, and which `kubectl get` would settle it.

use super::filter::daemon_set;
use super::{Answer, Drain, Filtered};
use crate::object::Pod;
use crate::{DryRun, NodeDrain, Outcome, Warning, WarningKind};

fn assumption(message: impl Into<String>) -> Warning {
    Warning::new(WarningKind::Assumption, message)
}

impl<'a> Drain<'_, 'a> {
    pub(super) fn doubts(&self, drains: &[NodeDrain]) -> Vec<Warning> {
        let index = self.index;
        let mut warnings = index.snapshot.doubts.clone();
        if index.budgets.is_empty()
            && !index.snapshot.was_listed("PodDisruptionBudget")
            && !self.flags.disable_eviction
        {
            warnings.push(assumption(
                "the input has no budgets; assumed that there are none. `kubectl get pdb -A -o json` would settle it",
            ));
        }
        if self.flags.dry_run != DryRun::None {
            warnings.push(assumption(
                "the verdicts are those of the dry run; leave out --dry-run for those of the real drain",
            ));
        }
        if self.flags.dry_run == DryRun::Server && self.flags.disable_eviction {
            warnings.push(assumption(
                "assumed kubectl 1.37 or later: with --disable-eviction and --dry-run=server, an earlier one waits for deletions that never come",
            ));
        }
        if let Some((_, before)) = drains.split_last()
            && let Some(stalled) = before.iter().find(|drain| drain.outcome == Outcome::Waits)
            && self.timeout().is_none()
        {
            let node = &stalled.node;
            warnings.push(assumption(format!("without --timeout kubectl stays at {node} while it waits; assumed that it gets to the later nodes")));
        }
        let mut namespaces = Vec::new();
        for NodeDrain { node, .. } in drains {
            warnings.extend(self.about_node(node));
            for &pod in index.on_node(node) {
                namespaces.push(&*pod.meta.namespace);
                warnings.extend(self.about_pod(pod));
            }
        }
        namespaces.sort_unstable();
        namespaces.dedup();
        for namespace in namespaces {
            let first = index.budgets.partition_point(|budget| &*budget.meta.namespace < namespace);
            let budgets = index.budgets[first..].iter().take_while(|it| &*it.meta.namespace == namespace);
            for budget in budgets {
                if let Some(defect) = budget.spec.selector.as_ref().and_then(|selector| selector.defect()) {
                    let name = &budget.meta;
                    let message =
                        format!("evictions ignore budget {name}, whose selector is invalid: {defect}");
                    warnings.push(Warning::new(WarningKind::InvalidSelector, message));
                }
            }
        }
        warnings
    }

    fn about_node(&self, name: &str) -> Option<Warning> {
        let message = match self.index.nodes.get(name) {
            None => "the input lacks a drained Node; assumed that its kubelet is alive. `kubectl get nodes -o json` would settle it".into(),
            Some(node) if !node.is_ready() && !node.is_silent() => {
                format!("{name} is not ready; assumed that its kubelet can still stop pods")
            }
            Some(_) if self.index.on_node(name).is_empty() && !self.index.snapshot.was_listed("Pod") => {
                format!("the input has no pod on {name}; assumed that it is empty. `kubectl get pods -A -o json` would settle it")
            }
            Some(_) => return None,
        };
        Some(assumption(message))
    }

    fn about_pod(&self, pod: &'a Pod) -> Option<Warning> {
        let filtered = self.filter(pod);
        if matches!(filtered, Filtered::Unselected) {
            return None;
        }
        let namespace = &*pod.meta.namespace;
        if daemon_set(pod).is_some() && !self.index.snapshot.was_listed("DaemonSet") {
            let next = self.index.daemon_sets.range((namespace, "")..).next();
            let settle = "`kubectl get daemonsets -A -o json` would settle it";
            if !self.knows_daemon_sets() {
                return Some(assumption(format!(
                    "the input has no DaemonSets; assumed that those which pods name exist. {settle}"
                )));
            } else if next.is_none_or(|(found, _)| *found != namespace) {
                return Some(assumption(format!(
                    "the input has no DaemonSet in {namespace}; assumed that there is none. {settle}"
                )));
            }
        }
        if !matches!(filtered, Filtered::Pass) {
            return None;
        }
        if let Answer::Charged(budget) = self.ask(pod)
            && !budget.has_status()
        {
            return Some(assumption(format!(
                "budget {} has no status; assumed that it is new. `kubectl get pdb -n {namespace} -o json` would settle it",
                budget.meta
            )));
        }
        // Nearly every pod has the default 30 s and stops at once, so only a longer period is a sign.
        let grace = self.grace(pod).min(pod.grace);
        (grace.as_secs() > 30 && grace > self.timeout()?).then(|| {
            let (name, seconds) = (&pod.meta, grace.as_secs());
            let message = format!("{name} may take {seconds} s to stop, which is longer than --timeout");
            Warning::new(WarningKind::Timeout, message)
        })
    }
}
