//! `drain`, as kubectl does it: cordon every node, then empty them one after another.

use std::time::SystemTime;

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Node as KubeNode;
use kube::Api;
use kube::api::{Patch, PatchParams};
use quorate_evidence::{Answer, Event, Forecast, Leftover};
use quorate_plan::Drain;
use quorate_preflight::{Flags, PodRow, Verdict, predict};
use serde_json::json;
use tokio::time::Instant;

use super::eviction::evict;
use super::{Error, Nemesis, Undo, snapshot};
use crate::api;
use crate::cluster::{Cluster, Node};
use crate::observe::node_view;

pub async fn drain(nemesis: &Nemesis<'_>, step: &str, drain: &Drain) -> Result<(), Error> {
    let mut faults = Vec::new();
    for node in nemesis.nodes_with(&drain.node, step).await? {
        faults.push((cordon(nemesis, step, &node, drain).await?, node));
    }
    for (fault, node) in faults {
        let ended = empty(nemesis, fault, node.0, drain).await?;
        nemesis.recorder.event(Event::DrainEnded(ended));
    }
    Ok(())
}

pub(super) async fn cordon(
    nemesis: &Nemesis<'_>,
    step: &str,
    node: &Node,
    drain: &Drain,
) -> Result<u32, Error> {
    let (name, hosted) = (&node.0, nemesis.hosted(std::slice::from_ref(node)));
    let hosted = if hosted.is_empty() { "no member".to_owned() } else { super::names(&hosted) };
    let fault = nemesis.begin(step, "drain", format!("{name}, which hosts {hosted}"));

    // On an existing cluster, someone else may have their reasons.
    let found = Api::<KubeNode>::all(nemesis.cluster.client.clone()).get(name).await;
    let was_cordoned = node_view(&found.map_err(api::during(format!("read the node {name}")))?).unschedulable;
    let is_theirs = was_cordoned && !nemesis.cluster.is_own();
    nemesis.plan_undo(fault, &if is_theirs { Undo::NOTHING } else { Undo::Uncordon(node.clone()) })?;
    set_cordon(nemesis.cluster, node, true).await.map_err(api::during(format!("cordon {name}")))?;
    let unseen = format!("{name} was not seen to be cordoned");
    nemesis
        .confirm(fault, drain.timeout, unseen, |state| state.node(name).is_some_and(|it| it.unschedulable))
        .await?;
    Ok(fault)
}

pub(super) async fn set_cordon(cluster: &Cluster, node: &Node, cordoned: bool) -> kube::Result<()> {
    let patch = Patch::Merge(json!({"spec": {"unschedulable": cordoned}}));
    Api::<KubeNode>::all(cluster.client.clone())
        .patch(&node.0, &PatchParams::default(), &patch)
        .await
        .map(drop)
}

pub(super) async fn empty(
    nemesis: &Nemesis<'_>,
    fault: u32,
    node: String,
    drain: &Drain,
) -> Result<quorate_evidence::Drain, Error> {
    let flags = Flags {
        force: drain.force,
        ignore_daemonsets: drain.ignore_daemonsets,
        delete_emptydir_data: drain.delete_emptydir_data,
        ..Flags::default()
    };
    let snapshot = snapshot(&nemesis.cluster.client).await?;
    let prediction = predict(&snapshot, std::slice::from_ref(&node), &flags, SystemTime::now())?;
    let mut rows: Vec<&PodRow> = prediction.nodes.iter().flat_map(|node| &node.pods).collect();
    rows.retain(|row| nemesis.cluster.is_own() || row.namespace == nemesis.namespace);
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
        let deadline = Instant::now() + drain.timeout;
        let leaving = rows.iter().filter(|row| row.verdict != Verdict::Skip);
        let evictions = leaving.map(|row| evict(nemesis, fault, row, drain, deadline));
        left.extend(try_join_all(evictions.collect::<Vec<_>>()).await?.into_iter().flatten());
    }
    let timeout_ms = drain.timeout.as_millis().try_into().unwrap_or(u64::MAX);
    Ok(quorate_evidence::Drain { fault, node, timeout_ms, may_block: drain.may_block, left, forecast })
}
