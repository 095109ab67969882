//! Whether a pod goes away once its eviction is accepted. kubectl waits for that.

use std::time::Duration;

use super::{Drain, row};
use crate::object::Pod;
use crate::{Clears, DryRun, PodRow, Verdict};

/// Finalizers that Kubernetes removes by itself as soon as the pod stops.
const PASSING: [&str; 3] = ["batch.kubernetes.io/job-tracking", "foregroundDeletion", "orphan"];

/// Without `--timeout`, a delay no longer than one of kubectl's retries does not count as a wait.
const BRIEF: Duration = Duration::from_secs(5);

/// What keeps a deleted pod in the API.
pub(super) enum Holder<'p> {
    Finalizer(&'p str),
    SilentKubelet,
}

impl Drain<'_, '_> {
    pub(super) fn holder<'p>(&self, pod: &'p Pod) -> Option<Holder<'p>> {
        // With no grace period the API server removes a pod without the kubelet's word.
        if self.index.is_silent(&pod.node) && !self.grace(pod).is_zero() {
            return Some(Holder::SilentKubelet);
        }
        let name = pod.meta.finalizers.iter().find(|name| !PASSING.contains(&&***name))?;
        Some(Holder::Finalizer(name))
    }

    /// The grace period that the deletion gets.
    pub(super) fn grace(&self, pod: &Pod) -> Duration {
        if pod.is_finished() && !pod.is_terminating() {
            return Duration::ZERO;
        }
        self.flags.grace_period.unwrap_or(pod.grace)
    }

    /// `--timeout`, for which zero means none.
    pub(super) fn timeout(&self) -> Option<Duration> {
        self.flags.timeout.filter(|timeout| !timeout.is_zero())
    }

    /// The row of a pod whose eviction is accepted for the given reason.
    pub(super) fn departure(&self, pod: &Pod, reason: String) -> PodRow {
        let Some(holder) = self.holder(pod).filter(|_| self.flags.dry_run == DryRun::None) else {
            return row(pod, Verdict::Evict, reason);
        };
        let (held, clears, remedy) = match holder {
            Holder::Finalizer(name) => (
                format!("finalizer {name} keeps it"),
                Clears::Unknown,
                "see that the finalizer's controller is running, or add --skip-wait-for-delete-timeout",
            ),
            Holder::SilentKubelet => (
                "its kubelet is silent and cannot confirm that it has stopped".to_owned(),
                Clears::Never,
                "revive the kubelet, or add --skip-wait-for-delete-timeout; the process may still be running",
            ),
        };
        let Some(patience) = self.patience() else {
            return row(pod, Verdict::Wait, format!("{reason}, but {held}")).remedy(remedy).clears(clears);
        };
        // kubectl counts from the deletion timestamp. A living kubelet brings that forward when the pod stops.
        let start = match (pod.meta.deleted, holder) {
            (Some(deleted), _) => deleted.duration_since(self.now).unwrap_or_default(),
            (None, Holder::SilentKubelet) => self.grace(pod),
            (None, Holder::Finalizer(_)) => Duration::ZERO,
        };
        let delay = start.saturating_add(patience).saturating_sub(self.overdue(pod).unwrap_or_default());
        let reason = format!("{reason}; {held}, and kubectl stops waiting after about {} s", delay.as_secs());
        let remedy = "lower --skip-wait-for-delete-timeout";
        match self.timeout() {
            // It polls each second, and needs the limit to be exceeded.
            Some(timeout) if delay.saturating_add(Duration::from_secs(1)) >= timeout => {
                let reason = format!("{reason}, later than --timeout");
                row(pod, Verdict::Wait, reason).remedy(remedy).clears(clears)
            }
            None if delay > BRIEF => row(pod, Verdict::Wait, reason).remedy(remedy).clears(Clears::Yes),
            _ => row(pod, Verdict::Evict, reason),
        }
    }
}
