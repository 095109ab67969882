//! What a drain is predicted to do. These types serialise as the JSON that `-o json` prints.

use serde::Serialize;

/// Declares an enum whose text form and JSON form are the same word.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$doc])* #[serde(rename = $word)] $variant,)+ }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $word,)+ })
            }
        }
    };
}

/// What `kubectl drain` will do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Prediction {
    /// The nodes, in the order in which they are drained.
    pub nodes: Vec<NodeDrain>,
    /// What was assumed, and what else deserves a look.
    pub warnings: Vec<Warning>,
}

/// The drain of one node.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct NodeDrain {
    /// The node's name.
    pub node: String,
    /// How the drain ends.
    pub outcome: Outcome,
    /// Its pods, by namespace and name. A refused drain lists only the pods that refuse it.
    pub pods: Vec<PodRow>,
}

/// What happens to one pod.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PodRow {
    /// The pod's namespace.
    pub namespace: String,
    /// The pod's name.
    pub name: String,
    /// What kubectl does with it.
    pub verdict: Verdict,
    /// Why.
    pub reason: String,
    /// What would let the drain past this pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// For `wait` and `contend`: whether the wait ends unaided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clears: Option<Clears>,
}

/// Something that the verdicts do not show.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Warning {
    /// What sort of warning this is.
    pub kind: WarningKind,
    /// The warning in full.
    pub message: String,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

words! {
    /// How the drain of a node ends, in rising order of rank.
    Outcome {
        /// Every pod leaves or is skipped.
        Completes = "completes",
        /// kubectl keeps retrying or waiting for some pod.
        Waits = "waits",
        /// An eviction gets an error. The others go ahead, so the node is left partly drained.
        Fails = "fails",
        /// A filter stops the drain before any eviction.
        Refused = "refused",
    }
}

words! {
    /// What kubectl does with a pod.
    Verdict {
        /// It is evicted and goes away.
        Evict = "evict",
        /// It is left in place.
        Skip = "skip",
        /// It stops the whole node's drain.
        Refuse = "refuse",
        /// Its eviction is retried, or it is accepted and the pod does not go away.
        Wait = "wait",
        /// Its eviction gets an error that kubectl does not retry.
        Fail = "fail",
        /// It shares an allowance too small for all who need it. Which of them go is not defined.
        Contend = "contend",
    }
}

words! {
    /// Whether a wait ends unaided.
    Clears {
        /// It ends in the ordinary course of things.
        Yes = "yes",
        /// It depends on something that the input does not show.
        Unknown = "unknown",
        /// It lasts until someone changes something.
        Never = "never",
    }
}

words! {
    /// The sorts of warning, gravest first.
    #[non_exhaustive]
    WarningKind {
        /// The drain takes a store below quorum.
        QuorumLoss = "quorum-loss",
        /// A store lacks quorum already, or keeps it only because the drain is refused.
        QuorumAtRisk = "quorum-at-risk",
        /// An evicted member has nowhere to run.
        MemberCannotMove = "member-cannot-move",
        /// A budget's allowance comes back as members leave.
        BudgetRebases = "budget-rebases",
        /// A budget lets a store fall below a majority.
        BudgetPermitsMajorityLoss = "budget-permits-majority-loss",
        /// A budget covers pods whose operator must have none.
        BudgetForbidden = "budget-forbidden",
        /// A budget's selector is invalid, so it protects nothing.
        InvalidSelector = "invalid-selector",
        /// A pod may take longer to stop than `--timeout` allows.
        Timeout = "timeout",
        /// The input could not decide something.
        Assumption = "assumption",
    }
}
