//! `drain`, as kubectl does it: cordon every node, then empty them one after another.

use std::time::SystemTime;

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Node as KubeNode;
use kube::Api;
use quorate_evidence::{Answer, Event, Forecast, Leftover};
use quorate_plan::action::Drain;
use quorate_preflight::{Flags, PodRow, Verdict, predict};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::eviction::evict;
use super::{Confirmed, Error, Fault, StepContext, Undo, Victims, names};
use crate::cluster::Node;
use crate::k8s::views::node_view;
use crate::k8s::{self, during};

impl Fault for Drain {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let mut cordoned = Vec::new();
        for node in cx.nodes_with(&self.node).await? {
            cordoned.push((cordon(cx, &node, self).await?, node));
        }
        for (fault, node) in &cordoned {
            empty(cx, fault, node, self).await?;
        }
        Confirmed::last(cordoned.into_iter().map(|(fault, _)| fault))
    }
}

pub(super) async fn cordon(cx: &StepContext<'_>, node: &Node, drain: &Drain) -> Result<Confirmed, Error> {
    let (client, name, hosted) = (&cx.cluster.client, &node.0, cx.hosted(std::slice::from_ref(node)));
    let hosted = if hosted.is_empty() { "no member".to_owned() } else { names(&hosted) };
    let patch = |unschedulable: bool| json!({"spec": {"unschedulable": unschedulable}});

    // A node of an existing cluster that someone else has cordoned stays so.
    let found = Api::<KubeNode>::all(client.clone()).get(name).await;
    let was_cordoned = node_view(&found.map_err(during(format!("read the node {name}")))?).unschedulable;
    let is_theirs = was_cordoned && !cx.cluster.is_own();
    let undo = if is_theirs { Undo::NOTHING } else { Undo::Restore(node.locator(), Some(patch(false))) };

    let fault = cx.start(drain, Victims::none(format!("{name}, which hosts {hosted}")), Some(undo))?;
    k8s::merge(client, &node.locator(), &patch(true)).await?;
    let unseen = format!("{name} was not seen to be cordoned");
    fault.confirm(drain.timeout.0, unseen, |state| state.node(name).is_some_and(|it| it.unschedulable)).await
}

/// Evicts the pods of a cordoned node, records how that ended, and says whether they have all gone.
pub(super) async fn empty(
    cx: &StepContext<'_>,
    fault: &Confirmed,
    node: &Node,
    drain: &Drain,
) -> Result<bool, Error> {
    let (fault, node) = (fault.id(), node.0.clone());
    let flags = Flags {
        force: drain.force,
        ignore_daemonsets: drain.ignore_daemonsets,
        delete_emptydir_data: drain.delete_emptydir_data,
        ..Flags::default()
    };
    // The operator does not answer for other pods, such as the one in which kind's provisioner makes a volume.
    let is_foreign = |object: &Value| {
        let namespace = &object["metadata"]["namespace"];
        let is_own = namespace == cx.namespace
            || cx.cluster.facts.operator_namespaces.iter().any(|it| namespace == it);
        object["kind"] == "Pod" && object["spec"]["nodeName"] == node && !is_own
    };
    let snapshot = k8s::snapshot(&cx.cluster.client, is_foreign).await?;
    let prediction = predict(&snapshot, std::slice::from_ref(&node), &flags, SystemTime::now())
        .map_err(k8s::Error::from)?;
    let rows: Vec<&PodRow> = prediction.nodes.iter().flat_map(|node| &node.pods).collect();
    let name = |row: &PodRow| format!("{}/{}", row.namespace, row.name);
    let forecast = Forecast {
        outcome: prediction.nodes.iter().map(|node| node.outcome.to_string()).collect(),
        pods: rows.iter().map(|row| (name(row), row.verdict.to_string())).collect(),
    };

    // Only kubectl's filters are taken from the prediction. What budgets allow is for the server to say.
    let refusal = |row: &&PodRow| Leftover {
        pod: name(row),
        answer: Answer::Filtered,
        message: row.reason.clone(),
        budgets: Vec::new(),
    };
    let mut left: Vec<Leftover> =
        rows.iter().filter(|row| row.verdict == Verdict::Refuse).map(refusal).collect();
    if left.is_empty() {
        let deadline = Instant::now() + drain.timeout.0;
        let leaving = rows.iter().filter(|row| row.verdict != Verdict::Skip);
        let evictions = leaving.map(|row| evict(cx, fault, &node, row, drain, deadline));
        left.extend(try_join_all(evictions.collect::<Vec<_>>()).await?.into_iter().flatten());
    }
    let timeout_ms = drain.timeout.0.as_millis().try_into().unwrap_or(u64::MAX);
    let (is_empty, may_block) = (left.is_empty(), drain.may_block);
    let ended = quorate_evidence::Drain { fault, node, timeout_ms, may_block, left, forecast };
    cx.recorder.event(Event::DrainEnded(ended));
    Ok(is_empty)
}
