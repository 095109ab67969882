//! `kubectl drain`, step by step: its filters, the Eviction API's answer, and the wait for each pod to go.

mod doubts;
mod eviction;
mod filter;
mod outlook;
mod termination;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::SystemTime;

pub(crate) use eviction::Answer;
pub(crate) use filter::Filtered;

use crate::index::{Index, Key};
use crate::labels::Selector;
use crate::object::{Budget, Pod};
use crate::placement::Scheduler;
use crate::{Clears, DryRun, Error, Flags, NodeDrain, Outcome, PodRow, Prediction, Snapshot, Verdict};

/// Predicts what `kubectl drain NODES... FLAGS` does to each pod, if it starts at `now`.
///
/// The nodes are drained in order and share their budgets. kubectl does not wait for replacements, so
/// none is taken to become ready meanwhile. A node that appears nowhere in the snapshot is an error.
pub fn predict(
    snapshot: &Snapshot,
    nodes: &[String],
    flags: &Flags,
    now: SystemTime,
) -> Result<Prediction, Error> {
    snapshot.check_pages()?;
    let index = Index::new(snapshot);
    let nodes = index.resolve(nodes)?;
    Ok(Drain::new(&index, flags, now)?.run(&nodes))
}

/// One kubectl command line, applied to one snapshot.
pub(crate) struct Drain<'d, 'a> {
    pub index: &'d Index<'a>,
    pub flags: &'d Flags,
    now: SystemTime,
    pod_selector: Selector,
    has_all_nodes: bool,
}

/// What has become of one budget while the nodes are drained.
struct Account<'s, 'a> {
    /// The healthy pods that earlier nodes evicted under it or left waiting for it.
    earlier: Vec<&'a Pod>,
    scheduler: Scheduler<'s, 'a>,
}

type Ledger<'s, 'a> = HashMap<Key<'a>, Account<'s, 'a>>;

impl<'d, 'a> Drain<'d, 'a> {
    pub fn new(index: &'d Index<'a>, flags: &'d Flags, now: SystemTime) -> Result<Self, Error> {
        let pod_selector = Selector::parse(flags.pod_selector.as_deref().unwrap_or_default())?;
        Ok(Self { index, flags, now, pod_selector, has_all_nodes: index.has_all_nodes() })
    }

    /// Drains the nodes in turn, starting from the snapshot.
    pub fn run(&self, nodes: &[&str]) -> Prediction {
        // kubectl cordons them all before it looks at any pod.
        let cordoned = nodes.iter().copied().collect();
        let mut ledger = Ledger::new();
        let nodes: Vec<_> = nodes.iter().map(|node| self.node(node, &cordoned, &mut ledger)).collect();
        let mut warnings = self.doubts(&nodes);
        warnings.sort();
        warnings.dedup();
        Prediction { nodes, warnings }
    }

    pub fn scheduler<'s>(&'s self, cordoned: &'s HashSet<&'s str>) -> Scheduler<'s, 'a> {
        Scheduler::new(self.index, cordoned, self.has_all_nodes)
    }

    fn node<'s>(
        &'s self,
        node: &str,
        cordoned: &'s HashSet<&'s str>,
        ledger: &mut Ledger<'s, 'a>,
    ) -> NodeDrain {
        let (mut rows, mut refusals, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        for &pod in self.index.on_node(node) {
            match self.filter(pod) {
                Filtered::Unselected => {}
                Filtered::Skip(reason) => rows.push(row(pod, Verdict::Skip, reason)),
                Filtered::Refuse { reason, remedy } => {
                    refusals.push(row(pod, Verdict::Refuse, reason).remedy(remedy))
                }
                Filtered::Pass => passed.push(pod),
            }
        }
        if !refusals.is_empty() {
            return NodeDrain { node: node.into(), outcome: Outcome::Refused, pods: refusals };
        }

        let mut claimants: BTreeMap<Key, (&Budget, Vec<&Pod>)> = BTreeMap::new();
        for pod in passed {
            match self.ask(pod) {
                _ if self.flags.dry_run == DryRun::Client => {
                    let reason = "passes the filters, which is all that a client dry run tries";
                    rows.push(row(pod, Verdict::Evict, reason));
                }
                Answer::Granted(reason) => rows.push(self.departure(pod, reason)),
                Answer::Denied(row) => rows.push(row),
                Answer::Charged(budget) => {
                    claimants.entry(budget.meta.key()).or_insert((budget, vec![])).1.push(pod)
                }
            }
        }
        for (key, (budget, pods)) in claimants {
            let open = || Account { earlier: Vec::new(), scheduler: self.scheduler(cordoned) };
            let account = ledger.entry(key).or_insert_with(open);
            rows.extend(self.share(budget, &pods, account));
            if self.flags.dry_run == DryRun::None {
                account.earlier.extend(pods.iter().filter(|pod| pod.ready));
            }
        }
        rows.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
        let outcome = rows.iter().map(|row| match row.verdict {
            Verdict::Fail => Outcome::Fails,
            Verdict::Wait | Verdict::Contend => Outcome::Waits,
            _ => Outcome::Completes,
        });
        NodeDrain { node: node.into(), outcome: outcome.max().unwrap_or(Outcome::Completes), pods: rows }
    }

    /// Divides what is left of a budget's allowance among one node's pods, which all ask at once.
    fn share(&self, budget: &'a Budget, pods: &[&'a Pod], account: &mut Account<'_, 'a>) -> Vec<PodRow> {
        let name = &budget.meta.name;
        let allowed = if budget.is_current() { budget.allowed() } else { 0 };
        let left = allowed.saturating_sub(account.earlier.len());
        // An unready pod's eviction is charged, but the controller's next count gives the charge back.
        let fits = left >= pods.len() || left > pods.iter().filter(|pod| pod.ready).count();
        if fits || (left > 0 && self.flags.dry_run == DryRun::Server) {
            let reason = format!("budget {name} allows {}", count(left, "disruption"));
            return pods.iter().map(|pod| self.departure(pod, reason.clone())).collect();
        }
        let (verdict, reason) = if !budget.has_status() {
            (Verdict::Wait, format!("budget {name} has no status, which gives 429"))
        } else if !budget.is_current() {
            (Verdict::Wait, format!("budget {name} has a status older than its spec, which gives 429"))
        } else if left > 0 {
            let asking = pods.len();
            (Verdict::Contend, format!("budget {name} allows {left} of the {asking} pods here that need it"))
        } else if allowed > 0 {
            (Verdict::Wait, format!("budget {name} was used up on an earlier node"))
        } else {
            (Verdict::Wait, format!("budget {name} allows no disruption"))
        };
        let outlook = self.outlook(budget, pods, account);
        let reason = format!("{reason}; {}", outlook.why);
        let rows = pods.iter().map(|pod| row(pod, verdict, &reason));
        rows.map(|row| row.remedy(&outlook.remedy).clears(outlook.clears)).collect()
    }
}

fn row(pod: &Pod, verdict: Verdict, reason: impl Into<String>) -> PodRow {
    let (namespace, name) = (pod.meta.namespace.to_string(), pod.meta.name.to_string());
    PodRow { namespace, name, verdict, reason: reason.into(), remedy: None, clears: None }
}

impl PodRow {
    fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    fn clears(self, clears: Clears) -> Self {
        Self { clears: Some(clears), ..self }
    }
}

/// "1 pod", "2 pods".
pub(crate) fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}
