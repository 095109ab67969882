//! `node-replace`, as an autoscaler does it: drain, delete the Node, join a fresh one. Nothing but the store's
//! budget makes the next replacement wait for the store.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use quorate_plan::action::{Drain, NodeReplace};

use super::drain::{cordon, empty};
use super::{Confirmed, Error, Fault, StepContext, Undo, Victims};
use crate::cluster::Node;

const DELETION: Duration = Duration::from_secs(90);

impl Fault for NodeReplace {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let each = stream::iter(cx.nodes_with(&self.node).await?).map(|node| replace(cx, self, node));
        Confirmed::last(
            each.buffer_unordered(self.at_once.unwrap_or(1) as usize).try_collect::<Vec<_>>().await?,
        )
    }
}

async fn replace(cx: &StepContext<'_>, spec: &NodeReplace, node: Node) -> Result<Confirmed, Error> {
    let (name, drain) = (&node.0, Drain::new(spec.node.clone(), spec.timeout));
    let drained = cordon(cx, &node, &drain).await?;
    if !empty(cx, &drained, &node, &drain).await? {
        // An autoscaler gives up on such a node too, and `drain-ends` says why.
        return Ok(drained);
    }

    let fault = cx.start(spec, Victims::none(name), Some(Undo::Rejoin(node.clone())))?;
    cx.cluster.delete_node(&node).await?;
    let unseen = format!("{name} was not seen to go");
    let deleted = fault.confirm(DELETION, unseen, |state| state.node(name).is_none()).await?;
    cx.undo(&deleted).await?;
    // The fresh node is not cordoned, so the drain is over as well.
    cx.undo(&drained).await?;
    Ok(deleted)
}
