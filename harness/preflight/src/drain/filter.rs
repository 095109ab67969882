//! kubectl's filters, in kubectl's order. The first skip or error decides.

use std::time::Duration;

use super::Drain;
use crate::object::Pod;

pub(crate) enum Filtered {
    /// `--pod-selector` hides it from kubectl.
    Unselected,
    Skip(String),
    Refuse {
        reason: String,
        remedy: String,
    },
    Pass,
}

impl Drain<'_, '_> {
    pub fn filter(&self, pod: &Pod) -> Filtered {
        let flags = self.flags;
        let refuse = |reason: String, remedy: &str| Filtered::Refuse { reason, remedy: remedy.into() };
        if !self.pod_selector.matches(&pod.meta.labels) {
            return Filtered::Unselected;
        }
        // kubectl compares whole seconds.
        if let (Some(limit), Some(overdue)) = (self.patience(), self.overdue(pod))
            && overdue.as_secs() > limit.as_secs()
        {
            return Filtered::Skip("terminating for longer than --skip-wait-for-delete-timeout".into());
        }
        if let Some(name) = daemon_set(pod) {
            if !self.knows_daemon_sets() || self.index.daemon_sets.contains(&(&*pod.meta.namespace, name)) {
                let reason = format!("managed by DaemonSet {name}");
                return match flags.ignore_daemonsets {
                    true => Filtered::Skip(reason),
                    false => refuse(reason, "add --ignore-daemonsets"),
                };
            }
            if !flags.force {
                let reason = format!("its DaemonSet {name} does not exist");
                return refuse(reason, "add --force; the pod will not come back");
            }
        }
        if pod.meta.is_mirror {
            return Filtered::Skip("mirror of a static pod".into());
        }
        let unmanaged = pod.meta.controller.is_none() && !flags.force;
        match (pod.has_empty_dir && !flags.delete_emptydir_data, unmanaged) {
            _ if pod.is_finished() => Filtered::Pass,
            (true, true) => refuse(
                "has an emptyDir volume, and no controller".into(),
                "add --delete-emptydir-data and --force; the pod and its data will not come back",
            ),
            (true, false) => {
                refuse("has an emptyDir volume".into(), "add --delete-emptydir-data; that data is lost")
            }
            (false, true) => refuse("has no controller".into(), "add --force; the pod will not come back"),
            (false, false) => Filtered::Pass,
        }
    }

    /// Whether kubectl would evict the pod, given the flags that its filters ask for.
    pub fn targets(&self, pod: &Pod) -> bool {
        match self.filter(pod) {
            Filtered::Pass => true,
            Filtered::Refuse { .. } => daemon_set(pod).is_none(),
            Filtered::Unselected | Filtered::Skip(_) => false,
        }
    }

    pub(super) fn knows_daemon_sets(&self) -> bool {
        !self.index.daemon_sets.is_empty() || self.index.snapshot.was_listed("DaemonSet")
    }

    /// `--skip-wait-for-delete-timeout`, for which zero means off.
    pub(super) fn patience(&self) -> Option<Duration> {
        self.flags.skip_wait_for_delete_timeout.filter(|limit| !limit.is_zero())
    }

    /// How long ago the pod's grace period ended.
    pub(super) fn overdue(&self, pod: &Pod) -> Option<Duration> {
        self.now.duration_since(pod.meta.deleted?).ok()
    }
}

/// The DaemonSet that kubectl looks up for this pod.
pub(super) fn daemon_set(pod: &Pod) -> Option<&str> {
    let owner = pod.meta.controller.as_ref()?;
    (owner.is_daemon_set() && !pod.is_finished()).then_some(&owner.name)
}
