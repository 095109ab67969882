//! What a fault does, as far as checks and `explore` have to know. They read this, and never a fault's name.

use serde::{Deserialize, Serialize};

/// One thing that a fault does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// It lasts until a heal.
    Held,
    /// It cordons a node and evicts its pods.
    Drains,
    /// It exchanges drained nodes for fresh ones, without the content of their local volumes.
    ReplacesNodes,
    /// Kubernetes hears no more of some nodes, and in time evicts their pods.
    SilencesNodes,
    /// Nodes shut down gracefully and start again.
    RebootsNodes,
    /// Nodes never come back.
    LosesNodes,
    /// It deletes its victims' pods, and gives no reason to touch any other.
    KillsPods,
    /// It kills its victims' processes again and again, and leaves their pods.
    KillsProcesses,
    /// It deletes or damages its victims' data.
    WipesData,
    /// It breaks connections between members.
    CutsPeers,
    /// Pods can resolve no name.
    StopsDns,
    /// Nothing in the cluster reaches the API server, and Kubernetes' controllers do not run.
    StopsControlPlane,
    /// It kills the operator's pods that its target names.
    KillsOperator,
    /// The operator lacks an answer or some events that the API server has sent it.
    MisleadsOperator,
    /// It changes Kubernetes objects, which may be the operator's own.
    ChangesObjects,
    /// It runs a user's command, which may do anything.
    RunsCommand,
    /// It asks for another size of volume.
    Expands,
}

impl Effect {
    /// The effect that the checks need of a fault in a record of format 1, which has only its name.
    pub(crate) fn in_format_1(kind: &str) -> Option<Self> {
        Some(match kind {
            "drain" => Self::Drains,
            "pod-kill" => Self::KillsPods,
            "data-wipe" => Self::WipesData,
            "operator-kill" => Self::KillsOperator,
            "upgrade" | "apply" | "patch" => Self::ChangesObjects,
            "partition" => Self::CutsPeers,
            "run" => Self::RunsCommand,
            "expand" => Self::Expands,
            _ => return None,
        })
    }
}
