//! `pod-kill`: a member dies without warning, and its pod is deleted.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::{DeleteParams, Preconditions};
use quorate_evidence::{Event, PodView};
use quorate_plan::Strike;

use super::{Error, Nemesis, names};
use crate::api;
use crate::cluster::Node;

pub async fn pod_kill(nemesis: &Nemesis<'_>, step: &str, kill: &Strike) -> Result<(), Error> {
    let victims = nemesis.members_with(kill.member, step).await?;
    let containers = nemesis.containers(&victims).await?;
    let id = nemesis.strike(step, "pod-kill", &victims);

    // The signal comes first. Even a forced deletion starts with SIGTERM, on which a leader hands over in peace.
    signal(&containers, "SIGKILL").await?;
    let pods = nemesis.pods();
    try_join_all(victims.iter().map(|victim| delete(&pods, &victim.name, &victim.uid))).await?;

    let lingers = |pod: &PodView| victims.iter().any(|victim| victim.uid == pod.uid) && !pod.terminating;
    let unseen = format!("{} was not seen to go", names(&victims));
    nemesis.confirm(id, kill.timeout, unseen, |state| !state.member_pods().any(lingers)).await?;
    // There is nothing to undo: bringing the member back is the operator's job, from now.
    nemesis.recorder.event(Event::FaultHealed(id));
    Ok(())
}

/// Signals containers, each given by its node and its ID there.
pub(super) async fn signal(containers: &[(Node, String)], signal: &str) -> Result<(), Error> {
    let signals =
        containers.iter().map(|(node, id)| node.ctr(["tasks", "kill", "--signal", signal, id]).run());
    Ok(try_join_all(signals.collect::<Vec<_>>()).await.map(drop)?)
}

/// Deletes this very pod, with no grace period.
pub(super) async fn delete(pods: &Api<Pod>, name: &str, uid: &str) -> Result<(), Error> {
    let this_one = Preconditions { uid: Some(uid.to_owned()), resource_version: None };
    match pods.delete(name, &DeleteParams::default().grace_period(0).preconditions(this_one)).await {
        // The operator was quicker.
        Err(kube::Error::Api(status)) if status.code == 409 => Ok(()),
        other => Ok(api::unless_gone(other, format!("delete the pod {name}"))?),
    }
}
