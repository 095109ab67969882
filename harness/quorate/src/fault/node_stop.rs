//! `node-stop`: a whole node stops, with everything on it.

use std::time::Duration;

use futures::future::try_join_all;
use quorate_agent::csi::{DRIVER, TOOLS_ON_NODE};
use quorate_evidence::{Event, PodView};
use quorate_judge::State;
use quorate_plan::action::{NodeStop, Stop};

use super::target::is_on;
use super::{Confirmed, Error, Fault, StepContext, Undo, Victims, names, node_names};
use crate::cluster::Node;
use crate::util::tool::{Tool, docker};

/// Through logind, which waits for the kubelet. `systemctl poweroff` would pass it by if it could not reach it.
const SHUT_DOWN: &str = r#"
systemd-inhibit --list --no-pager | grep -q kubelet ||
  { echo "error: the kubelet holds no shutdown inhibitor: the node needs systemd-logind and dbus" >&2; exit 1; }
busctl call org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager PowerOff b false
"#;

/// Finds the volumes of the driver `$1`, whose programs are in `$2`.
const VOLUMES: &str = r#"
mounts=$(findmnt --list --noheadings --types xfs --output TARGET | grep "/csi/$1/.*/globalmount$") || exit 0
tools=$2
xfs() { "$tools/loader" --library-path "$tools" "$tools/xfs_io" -x "$@"; }
"#;

/// The kernel has long written out the older data of a store in use, but this one may be seconds old. It would lose
/// its very files and never start, which hides what became of the acknowledged writes. Prints how many volumes there are.
const WRITE_OUT: &str = r#"
for mount in $mounts; do xfs -c freeze -c thaw "$mount"; done
echo "$mounts" | wc -l
"#;
/// How many writes are then acknowledged before the cut, and how long that may take.
const AT_STAKE: (u64, Duration) = (40, Duration::from_secs(3));

/// Nodes share the host's page cache, so each volume is told to forget what it has not written yet. No process lives
/// to see it fail.
const LOSE_UNSYNCED: &str = r#"
kill -KILL -1
for mount in $mounts; do
  xfs -c shutdown "$mount"
  ! touch "$mount" 2>/dev/null || { echo "error: $mount still takes writes" >&2; exit 1; }
done
"#;

impl Fault for NodeStop {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (aim, within) = (cx.aim(&self.node).await?, self.timeout.0);
        let loses_unsynced = self.mode != Stop::Reboot && !self.keep_unsynced;
        let with_volumes = if loses_unsynced { write_out(cx, &aim.nodes).await? } else { Vec::new() };
        let (nodes, hosted) = (&aim.nodes, cx.hosted(&aim.nodes));
        let mut victims = Victims::nodes(&aim, &hosted);
        let undo = if self.mode == Stop::ForGood {
            victims.0.lost_nodes = std::mem::take(&mut victims.0.nodes);
            // A fresh node takes its place afterwards, so that the cluster can be used again.
            Undo::each(nodes.clone(), Undo::Rejoin).afterwards()
        } else {
            Undo::each(nodes.clone(), Undo::PowerOn)
        };
        let fault = cx.start(self, victims, Some(undo))?;
        let stop = async |node: &Node| {
            node.stay_off().await?;
            if self.mode == Stop::Reboot {
                node.unless_stopped(node.script(SHUT_DOWN)).await?;
                return node.await_stop(within).await;
            }
            if with_volumes.contains(node) {
                on_volumes(node, LOSE_UNSYNCED).run().await?;
                cx.recorder.event(Event::Note(format!("the volumes on {} lose what was not synced", node.0)));
            }
            node.unless_stopped(docker(["kill", &node.0])).await?;
            node.await_stop(within).await
        };
        try_join_all(nodes.iter().map(&stop).collect::<Vec<_>>()).await?;

        let since = cx.recorder.now();
        let is_down = |state: &State, victim: &PodView| {
            let is_asked = |pod: &PodView| pod.uid == victim.uid && pod.phase == "Running";
            !state.member_pods().any(is_asked) || state.is_silent_since(&victim.uid, since)
        };
        let unseen = format!("{} kept answering", names(&hosted));
        let fault =
            fault.confirm(within, unseen, |state| hosted.iter().all(|pod| is_down(state, pod))).await?;
        match self.mode {
            Stop::PowerCut => {}
            Stop::Reboot => cx.undo(&fault).await?,
            Stop::ForGood => write_off(cx, nodes, within).await?,
        }
        Ok(fault)
    }
}

fn on_volumes(node: &Node, script: &str) -> Tool {
    node.script(&[VOLUMES, script].concat()).args([DRIVER, TOOLS_ON_NODE])
}

/// Gives the nodes that have volumes of quorate's, once those hold only recent writes in memory.
async fn write_out(cx: &StepContext<'_>, nodes: &[Node]) -> Result<Vec<Node>, Error> {
    let mut found = Vec::new();
    for node in nodes {
        if node.state().await? == "running" && !on_volumes(node, WRITE_OUT).run().await?.is_empty() {
            found.push(node.clone());
        }
    }
    let enough = cx.recorder.tally().acknowledged + AT_STAKE.0;
    cx.recorder
        .until(AT_STAKE.1, || (found.is_empty() || cx.recorder.tally().acknowledged >= enough).then_some(()))
        .await;
    Ok(found)
}

/// As a cloud's controller does, deletes each Node once it is not Ready. Kubernetes then deletes its pods.
async fn write_off(cx: &StepContext<'_>, nodes: &[Node], within: Duration) -> Result<(), Error> {
    let names = node_names(nodes);
    let lost =
        |state: &State| nodes.iter().all(|node| state.node(&node.0).is_none_or(|it| it.ready != "True"));
    cx.see(within, format!("{names} stayed Ready"), lost).await?;
    for node in nodes {
        cx.cluster.delete_node(node).await?;
    }
    // An operator's own finalizer on a pod is not for Kubernetes to remove.
    let collected = |state: &State| {
        state.pods().all(|pod| !is_on(pod, nodes) || (pod.terminating && pod.phase != "Running"))
    };
    cx.see(within, format!("Kubernetes did not delete the pods of {names}"), collected).await
}
