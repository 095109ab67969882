//! `member-stall`: a member's process is suspended, as by a long pause of its collector or its disk. Its
//! connections stay open.

use quorate_plan::Strike;

use super::pod_kill::signal;
use super::{Error, Nemesis, Undo, names};
use crate::cluster::Node;
use crate::tool;

/// The container may have been stopped or replaced meanwhile.
const RESUME: &str = r#"
ctr --namespace k8s.io tasks kill --signal SIGCONT "$1" && exit
tasks=$(ctr --namespace k8s.io tasks list)
! echo "$tasks" | grep -q "^$1 .* RUNNING"
"#;

pub async fn member_stall(nemesis: &Nemesis<'_>, step: &str, stall: &Strike) -> Result<(), Error> {
    let victims = nemesis.members_with(stall.member, step).await?;
    let containers = nemesis.containers(&victims).await?;
    let id = nemesis.strike(step, "member-stall", &victims);
    let undo = containers.iter().cloned().map(|(node, container)| Undo::Resume { node, container });
    nemesis.plan_undo(id, &Undo::Each(undo.collect()))?;

    signal(&containers, "SIGSTOP").await?;
    let (since, unseen) = (nemesis.recorder.now(), format!("{} kept answering", names(&victims)));
    nemesis
        .confirm(id, stall.timeout, unseen, |state| {
            victims.iter().all(|pod| state.is_silent_since(&pod.uid, since))
        })
        .await
}

pub(super) async fn resume(node: &Node, container: &str) -> Result<(), tool::Error> {
    node.unless_stopped(node.script(RESUME).arg(container)).await
}
