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
use crate::util::tool::docker;

/// Through logind, which waits for the kubelet. `systemctl poweroff` would pass it by if it could not reach it.
const SHUT_DOWN: &str = r#"
systemd-inhibit --list --no-pager | grep -q kubelet ||
  { echo "error: the kubelet holds no shutdown inhibitor: the node needs systemd-logind and dbus" >&2; exit 1; }
busctl call org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager PowerOff b false
"#;

/// Nodes share the host's page cache, so each of quorate's volumes is told to forget what it has not written yet. No
/// process lives to see it fail. Prints how many there were.
const LOSE_UNSYNCED: &str = r#"
mounts=$(findmnt --list --noheadings --types xfs --output TARGET | grep "/csi/$1/.*/globalmount$") || exit 0
kill -KILL -1
for mount in $mounts; do
  "$2/loader" --library-path "$2" "$2/xfs_io" -x -c shutdown "$mount"
  ! touch "$mount" 2>/dev/null || { echo "error: $mount still takes writes" >&2; exit 1; }
done
echo "$mounts" | wc -l
"#;

impl Fault for NodeStop {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (aim, within) = (cx.aim(&self.node).await?, self.timeout.0);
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
            if !self.keep_unsynced && node.state().await? == "running" {
                let lost = node.script(LOSE_UNSYNCED).args([DRIVER, TOOLS_ON_NODE]).run().await?;
                if !lost.is_empty() {
                    cx.recorder
                        .event(Event::Note(format!("the volumes on {} lose what was not synced", node.0)));
                }
            }
            node.unless_stopped(docker(["kill", &node.0])).await?;
            node.await_stop(within).await
        };
        try_join_all(nodes.iter().map(|node| stop(node)).collect::<Vec<_>>()).await?;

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
