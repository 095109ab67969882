//! What was done to the cluster, and how Kubernetes answered.

use serde::{Deserialize, Serialize};

use crate::{BudgetView, Effect, PodRef};

/// One injection.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// Its number within the run.
    pub id: u32,
    /// The step that injects it.
    pub step: String,
    /// Its name in scenarios, such as `drain`.
    pub kind: String,
    /// What it does. Format 1 does not say: see [`Fault::has`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<Effect>>,
    /// What its target came to be.
    pub target: String,
    /// The members that it takes by force. Empty for a voluntary disruption, which excuses nothing.
    pub victims: Vec<PodRef>,
    /// The names of the members that it slows. They stay voters, so it excuses no outage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slowed: Vec<String>,
    /// The nodes that it takes from Kubernetes, and that are expected back after its heal.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
    /// The nodes that it takes for good.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost_nodes: Vec<String>,
    /// How many members it asks for, where its victims do not say: for nodes, as many as a well-placed store has there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<u32>,
}

impl Fault {
    /// Whether it has this effect.
    pub fn has(&self, effect: Effect) -> bool {
        self.effects
            .as_ref()
            .map_or_else(|| Effect::in_format_1(&self.kind) == Some(effect), |it| it.contains(&effect))
    }

    /// How many members the scenario asked it to take, whatever it happened to hit. A voluntary disruption may take one.
    pub fn members_asked(&self) -> usize {
        // Format 1 has no `asked`, and a well-placed store has one member on a node.
        let on_nodes = self.asked.map(|count| count as usize).or(Some(self.nodes.len()).filter(|it| *it > 0));
        match (on_nodes, self.victims.len()) {
            (Some(count), 0) => count,
            (Some(count), hit) => count.min(hit),
            (None, hit) => hit.max(1),
        }
    }

    /// The nodes that it takes, for a time or for good.
    pub fn all_nodes(&self) -> impl Iterator<Item = &String> {
        self.nodes.iter().chain(&self.lost_nodes)
    }
}

/// The size of a fault's effect, as a probe found it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The fault.
    pub fault: u32,
    /// What was measured and where, such as `the delay at store-0`.
    pub what: String,
    /// The unit of both values.
    pub unit: String,
    /// What the step asked for.
    pub asked: f64,
    /// What the probe found.
    pub found: f64,
}

impl Measurement {
    /// Whether it is within a fifth of what was asked.
    pub fn is_close(&self) -> bool {
        (self.found - self.asked).abs() <= self.asked / 5.0
    }
}

impl std::fmt::Display for Measurement {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { what, unit, asked, found, .. } = self;
        write!(f, "{what} was {found:.1} {unit}, where the step asks for {asked}")
    }
}

/// One call of the Eviction API.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Eviction {
    /// The drain that made it.
    pub fault: u32,
    /// The pod's namespace.
    pub namespace: String,
    /// The pod as the drain listed it.
    pub pod: PodRef,
    /// The kind of answer.
    pub answer: Answer,
    /// The answer's text.
    pub message: String,
    /// The budgets that selected the pod just before the call.
    pub budgets: Vec<BudgetView>,
}

/// What became of a drain's attempt on a pod.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    /// One of kubectl's filters stopped the drain before any eviction.
    Filtered,
    /// The eviction was accepted, or the pod was gone already.
    Accepted,
    /// 429 with the cause DisruptionBudget.
    Budget,
    /// Another answer that kubectl retries: throttling, or a terminating namespace.
    Later,
    /// An answer that kubectl does not retry.
    Rejected,
}

/// How a drain of one node ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Drain {
    /// The fault that it is.
    pub fault: u32,
    /// The node.
    pub node: String,
    /// The time that it was given.
    pub timeout_ms: u64,
    /// Whether the scenario allows a budget to block it.
    pub may_block: bool,
    /// The pods that should have gone and did not. Empty when the drain finished.
    pub left: Vec<Leftover>,
    /// What preflight predicted just before.
    pub forecast: Forecast,
}

/// A pod that outlasted a drain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leftover {
    /// The pod, as `namespace/name`.
    pub pod: String,
    /// The last answer about it.
    pub answer: Answer,
    /// That answer's text.
    pub message: String,
    /// The budgets that selected it then.
    pub budgets: Vec<BudgetView>,
}

/// Preflight's prediction of a drain.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forecast {
    /// `completes`, `refused`, `fails` or `waits`.
    pub outcome: String,
    /// The verdict for each pod, by `namespace/name`.
    pub pods: std::collections::BTreeMap<String, String>,
}

impl Drain {
    /// What happened, in the words of [`Forecast::outcome`].
    pub fn outcome(&self) -> &'static str {
        let any = |answer: Answer| self.left.iter().any(|pod| pod.answer == answer);
        if self.left.is_empty() {
            "completes"
        } else if any(Answer::Filtered) {
            "refused"
        } else if any(Answer::Rejected) {
            "fails"
        } else {
            "waits"
        }
    }
}
