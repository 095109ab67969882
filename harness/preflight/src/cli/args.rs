//! The command line: `kubectl drain`'s own, then files.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, ValueEnum};

use super::go;
use crate::labels::Selector;
use crate::read::has_data_extension;
use crate::{DryRun, Flags};

const KUBECTL: &str = "As for kubectl drain";

/// Say what `kubectl drain` would do, and whether a store would lose its quorum.
#[derive(Debug, Clone, clap::Args)]
#[group(skip)]
#[command(args_override_self = true)]
pub struct Args {
    /// NODE[,NODE...], then files or folders of `kubectl get -o json` or `-o yaml` output (- is standard
    /// input). With no files, the cluster is read. With --selector, give only files
    #[arg(value_name = "NODE|FILE")]
    operands: Vec<PathBuf>,

    /// Drain this many nodes at a time, with recovery between, and report the largest safe wave
    #[arg(long, alias = "wave", value_name = "N")]
    wave_size: Option<NonZeroUsize>,

    /// Also recognise the members of this operator profile; may be repeated
    #[arg(long, value_name = "NAME|FILE")]
    pub operator: Vec<String>,

    /// The form of the report
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(super) output: Output,

    /// The kubeconfig context to read when no files are given
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,

    /// The kubeconfig to use when no files are given
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,

    /// Drain the nodes with these labels, and report the largest safe wave
    #[arg(short = 'l', long, help_heading = KUBECTL)]
    pub(super) selector: Option<String>,

    /// Drain only the pods with these labels
    #[arg(long, value_name = "SELECTOR", help_heading = KUBECTL)]
    pod_selector: Option<String>,

    /// Evict pods that no controller will replace
    #[arg(long, help_heading = KUBECTL, value_name = "BOOL", value_parser = go::boolean, action = ArgAction::Set)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    force: Option<bool>,

    /// Leave DaemonSet pods in place
    #[arg(long, help_heading = KUBECTL, value_name = "BOOL", value_parser = go::boolean, action = ArgAction::Set)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    ignore_daemonsets: Option<bool>,

    /// Evict pods that have an emptyDir volume
    #[arg(long, help_heading = KUBECTL, value_name = "BOOL", value_parser = go::boolean, action = ArgAction::Set)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", alias = "delete-local-data")]
    delete_emptydir_data: Option<bool>,

    /// Delete pods instead of evicting them, which bypasses budgets
    #[arg(long, help_heading = KUBECTL, value_name = "BOOL", value_parser = go::boolean, action = ArgAction::Set)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    disable_eviction: Option<bool>,

    /// Time for each pod to stop; if negative, the pod's own
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, help_heading = KUBECTL)]
    grace_period: Option<i64>,

    /// How long to try on each node, such as 90s or 1h30m; 0 is unlimited
    #[arg(long, value_name = "DURATION", value_parser = go::duration, help_heading = KUBECTL)]
    timeout: Option<Duration>,

    /// Do not wait for pods whose deletion is overdue by more than this
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, help_heading = KUBECTL)]
    skip_wait_for_delete_timeout: Option<i64>,

    /// Predict a dry run. Quorum is still judged for the real drain
    #[arg(long, value_name = "STRATEGY", help_heading = KUBECTL)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    dry_run: Option<Strategy>,

    // Accepted so that a command line can be pasted. None changes a drain or picks a cluster.
    #[arg(long, hide = true)]
    chunk_size: Option<u64>,
    #[arg(short, long, hide = true)]
    namespace: Option<String>,
    #[arg(long, hide = true)]
    request_timeout: Option<String>,
    #[arg(long, hide = true)]
    cache_dir: Option<PathBuf>,
    #[arg(long = "v", hide = true)]
    log_level: Option<u32>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(super) enum Output {
    Text,
    Json,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Strategy {
    #[value(alias = "false")]
    None,
    #[value(alias = "true")]
    Client,
    Server,
}

impl Args {
    /// Whether no files were given, so that the caller must list the cluster.
    pub fn is_live(&self) -> bool {
        self.files().is_empty()
    }

    /// What is wrong with the command line, beyond what clap can see.
    pub fn usage_error(&self) -> Option<String> {
        let mut selectors = self.selector.iter().chain(&self.pod_selector);
        if let Some(error) = selectors.find_map(|text| Selector::parse(text).err()) {
            return Some(error.to_string());
        }
        if self.files().iter().filter(|file| file.as_os_str() == "-").count() > 1 {
            return Some("standard input (-) can be read only once".into());
        }
        if let Some(selector) = &self.selector {
            if selector.trim().is_empty() {
                return Some("--selector is empty".into());
            }
            let first = self.operands.first().filter(|first| !first.exists())?.to_string_lossy();
            return (!is_path(&first))
                .then(|| format!("{first:?} is not a file, and node names cannot be mixed with --selector"));
        }
        let nodes = self.nodes();
        if nodes.is_empty() {
            return Some("name the nodes to drain, or give --selector".into());
        }
        let file = nodes.iter().find(|node| is_path(node))?;
        Some(format!("{file:?} is not a node; name the nodes before the files"))
    }

    pub(super) fn nodes(&self) -> Vec<String> {
        let list =
            self.operands.first().filter(|_| self.selector.is_none()).map(|list| list.to_string_lossy());
        // `kubectl get nodes -o name` prints node/NAME, and kubectl drain accepts that.
        let bare = |name: &str| {
            name.strip_prefix("node/").or(name.strip_prefix("nodes/")).unwrap_or(name).to_owned()
        };
        let names = list.as_deref().unwrap_or_default().split([',', ' ', '\n', '\r']);
        names.filter(|name| !name.is_empty()).map(bare).collect()
    }

    pub(super) fn files(&self) -> &[PathBuf] {
        self.operands.get(usize::from(self.selector.is_none())..).unwrap_or_default()
    }

    /// The size of a wave if this is a pool upgrade. A selector alone makes one wave, as it does for kubectl.
    pub(super) fn wave_size(&self) -> Option<NonZeroUsize> {
        self.wave_size.or(self.selector.as_ref().map(|_| NonZeroUsize::MAX))
    }

    pub(super) fn flags(&self) -> Flags {
        let seconds = |seconds: Option<i64>| seconds?.try_into().ok().map(Duration::from_secs);
        Flags {
            force: self.force == Some(true),
            ignore_daemonsets: self.ignore_daemonsets == Some(true),
            delete_emptydir_data: self.delete_emptydir_data == Some(true),
            disable_eviction: self.disable_eviction == Some(true),
            grace_period: seconds(self.grace_period),
            timeout: self.timeout,
            skip_wait_for_delete_timeout: seconds(self.skip_wait_for_delete_timeout),
            pod_selector: self.pod_selector.clone(),
            dry_run: match self.dry_run {
                None | Some(Strategy::None) => DryRun::None,
                Some(Strategy::Client) => DryRun::Client,
                Some(Strategy::Server) => DryRun::Server,
            },
        }
    }
}

fn is_path(operand: &str) -> bool {
    operand == "-" || operand.starts_with('.') || operand.contains(['/', '\\']) || has_data_extension(operand)
}
