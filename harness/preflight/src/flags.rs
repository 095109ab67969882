//! The flags of `kubectl drain` that change what it does.

use std::time::Duration;

/// The flags of `kubectl drain` that change what it does. The default is kubectl's.
#[derive(Debug, Clone, Default)]
pub struct Flags {
    /// `--force`: evict pods that no controller will replace.
    pub force: bool,
    /// `--ignore-daemonsets`: leave DaemonSet pods in place instead of refusing.
    pub ignore_daemonsets: bool,
    /// `--delete-emptydir-data`: evict pods that have an emptyDir volume.
    pub delete_emptydir_data: bool,
    /// `--disable-eviction`: delete pods, which bypasses budgets.
    pub disable_eviction: bool,
    /// `--grace-period`. `None` keeps each pod's own.
    pub grace_period: Option<Duration>,
    /// `--timeout`, for each node. `None` is unlimited.
    pub timeout: Option<Duration>,
    /// `--skip-wait-for-delete-timeout`. `None` never skips.
    pub skip_wait_for_delete_timeout: Option<Duration>,
    /// `--pod-selector`, in kubectl's syntax.
    pub pod_selector: Option<String>,
    /// `--dry-run`.
    pub dry_run: DryRun,
}

/// How much of a drain is only pretended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DryRun {
    /// A real drain.
    #[default]
    None,
    /// Only the filters run.
    Client,
    /// The Eviction API is asked, but no budget is spent and no pod is deleted.
    Server,
}
