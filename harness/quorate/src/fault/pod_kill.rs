//! `pod-kill`: a member dies without warning, and its pod is deleted.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::{DeleteParams, Preconditions};
use quorate_evidence::PodView;
use quorate_plan::action::PodKill;

use super::{Confirmed, Error, Fault, StepContext, Victims, names};
use crate::cluster::Node;
use crate::k8s;

impl Fault for PodKill {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let victims = cx.members_with(self.member).await?;
        let containers = cx.containers(&victims).await?;
        // There is nothing to undo: bringing the member back is the operator's job.
        let fault = cx.start(self, Victims::members(&victims), None)?;

        // The signal comes first. Even a forced deletion starts with SIGTERM, on which a leader hands over in peace.
        signal(&containers, "SIGKILL").await?;
        let pods = cx.pods();
        try_join_all(victims.iter().map(|victim| delete(&pods, &victim.name, &victim.uid))).await?;

        let lingers = |pod: &PodView| victims.iter().any(|victim| victim.uid == pod.uid) && !pod.terminating;
        let unseen = format!("{} was not seen to go", names(&victims));
        fault.confirm(self.timeout.0, unseen, |state| !state.member_pods().any(lingers)).await
    }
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
        other => Ok(k8s::unless_gone(other, format!("delete the pod {name}"))?),
    }
}
