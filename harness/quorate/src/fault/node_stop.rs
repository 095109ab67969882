//! `node-stop`: a whole node stops, with everything on it.

use std::time::Duration;

use futures::future::try_join_all;
use quorate_evidence::{Event, Fault, PodView};
use quorate_judge::State;
use quorate_plan::{NodeStop, Stop};

use super::node_replace::delete_node;
use super::target::is_on;
use super::{Error, Journal, Nemesis, Undo, describe, names, node_names};
use crate::cluster::Node;
use crate::tool::{self, docker};

/// Through logind, which waits for the kubelet. `systemctl poweroff` would pass it by if it could not reach it.
const SHUT_DOWN: &str = r#"
systemd-inhibit --list --no-pager | grep -q kubelet ||
  { echo "error: the kubelet holds no shutdown inhibitor: the node needs systemd-logind and dbus" >&2; exit 1; }
busctl call org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager PowerOff b false
"#;

pub async fn node_stop(nemesis: &Nemesis<'_>, step: &str, stop: &NodeStop) -> Result<(), Error> {
    let aim = nemesis.aim(&stop.node, step).await?;
    let (nodes, victims) = (&aim.nodes, nemesis.hosted(&aim.nodes));
    let (id, undo) = if stop.mode == Stop::ForGood {
        // A fresh node takes its place afterwards, so that the cluster can be used again.
        let undo = Undo::Afterwards(Box::new(Undo::on_each(nodes, Undo::Rejoin)));
        let fault = describe(step, "node-stop", node_names(nodes), &victims);
        (nemesis.record(Fault { lost_nodes: aim.names(), asked: Some(aim.asked), ..fault }), undo)
    } else {
        (nemesis.disturb(step, "node-stop", &aim, &victims), Undo::on_each(nodes, Undo::PowerOn))
    };
    nemesis.plan_undo(id, &undo)?;
    try_join_all(nodes.iter().map(|node| power_off(node, stop.mode, stop.timeout)).collect::<Vec<_>>())
        .await?;

    let since = nemesis.recorder.now();
    let is_down = |state: &State, victim: &PodView| {
        let is_asked = |pod: &PodView| pod.uid == victim.uid && pod.phase == "Running";
        !state.member_pods().any(is_asked) || state.is_silent_since(&victim.uid, since)
    };
    let unseen = format!("{} kept answering", names(&victims));
    nemesis.confirm(id, stop.timeout, unseen, |state| victims.iter().all(|pod| is_down(state, pod))).await?;

    match stop.mode {
        Stop::PowerCut => return Ok(()),
        Stop::Reboot => Journal::of(nemesis.cluster).undo(id).await?,
        Stop::ForGood => write_off(nemesis, nodes, stop.timeout).await?,
    }
    nemesis.recorder.event(Event::FaultHealed(id));
    Ok(())
}

/// Returns once the container has stopped.
async fn power_off(node: &Node, mode: Stop, within: Duration) -> Result<(), tool::Error> {
    // Docker takes a shutdown for a crash, and kind asks it to restart those.
    docker(["update", "--restart=no", &node.0]).run().await?;
    let stop = if mode == Stop::Reboot { node.script(SHUT_DOWN) } else { docker(["kill", &node.0]) };
    node.unless_stopped(stop).await?;
    docker(["wait", &node.0]).within(within).run().await.map(drop)
}

/// Starts a node unless it runs, and says whether it exists.
pub(super) async fn power_on(node: &Node) -> Result<bool, tool::Error> {
    if node.state().await?.is_empty() {
        return Ok(false);
    }
    docker(["update", "--restart=on-failure:1", &node.0]).run().await?;
    docker(["start", &node.0]).run().await?;
    node.await_boot().await;
    Ok(true)
}

/// As a cloud's controller does, deletes each Node once it is not Ready. Kubernetes then deletes its pods.
async fn write_off(nemesis: &Nemesis<'_>, nodes: &[Node], within: Duration) -> Result<(), Error> {
    let names = node_names(nodes);
    let lost =
        |state: &State| nodes.iter().all(|node| state.node(&node.0).is_none_or(|it| it.ready != "True"));
    nemesis.see(within, format!("{names} stayed Ready"), lost).await?;
    for node in nodes {
        delete_node(nemesis.cluster, node).await?;
    }
    // An operator's own finalizer on a pod is not for Kubernetes to remove.
    let collected = |state: &State| {
        state.pods().all(|pod| !is_on(pod, nodes) || (pod.terminating && pod.phase != "Running"))
    };
    nemesis.see(within, format!("Kubernetes did not delete the pods of {names}"), collected).await
}
