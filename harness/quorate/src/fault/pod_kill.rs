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
    let pods: Api<Pod> = Api::namespaced(nemesis.cluster.client.clone(), nemesis.namespace);
    let containers = containers(nemesis, &victims).await?;
    let id = nemesis.strike(step, "pod-kill", &victims);

    // The signal comes first. Even a forced deletion starts with SIGTERM, on which a leader hands over in peace.
    let signals = containers
        .iter()
        .map(|(node, container)| node.ctr(["tasks", "kill", "--signal", "SIGKILL", container]).run());
    try_join_all(signals.collect::<Vec<_>>()).await?;
    try_join_all(victims.iter().map(|victim| delete(&pods, victim))).await?;

    let lingers = |pod: &PodView| victims.iter().any(|victim| victim.uid == pod.uid) && !pod.terminating;
    nemesis
        .recorder
        .wait_for(kill.timeout, |state| (!state.member_pods().any(lingers)).then_some(()))
        .await
        .ok_or_else(|| Error::Unconfirmed(format!("{} was not seen to go", names(&victims))))?;
    nemesis.recorder.event(Event::FaultConfirmed(id));
    // There is nothing to undo: bringing the member back is the operator's job, from now.
    nemesis.recorder.event(Event::FaultHealed(id));
    Ok(())
}

/// The node of each member, and the ID there of the container that is the store.
pub(super) async fn containers(
    nemesis: &Nemesis<'_>,
    members: &[PodView],
) -> Result<Vec<(Node, String)>, Error> {
    let pods: Api<Pod> = Api::namespaced(nemesis.cluster.client.clone(), nemesis.namespace);
    try_join_all(members.iter().map(|member| container(&pods, member, &nemesis.subject.members.container)))
        .await
}

async fn container(pods: &Api<Pod>, victim: &PodView, name: &str) -> Result<(Node, String), Error> {
    let pod = pods.get(&victim.name).await.map_err(api::during(format!("read the pod {}", victim.name)))?;
    let statuses = pod
        .status
        .filter(|_| pod.metadata.uid.as_ref() == Some(&victim.uid))
        .and_then(|it| it.container_statuses);
    let id = statuses.into_iter().flatten().find(|it| it.name == name).and_then(|it| it.container_id);
    match (&victim.node, id.as_deref().and_then(|id| id.strip_prefix("containerd://"))) {
        (Some(node), Some(id)) => Ok((Node(node.clone()), id.to_owned())),
        _ => {
            Err(Error::NoTarget(format!("the container {name}"), format!("{} has none running", victim.name)))
        }
    }
}

async fn delete(pods: &Api<Pod>, victim: &PodView) -> Result<(), Error> {
    let this_one = Preconditions { uid: Some(victim.uid.clone()), resource_version: None };
    match pods.delete(&victim.name, &DeleteParams::default().grace_period(0).preconditions(this_one)).await {
        // The operator was quicker.
        Err(kube::Error::Api(status)) if [404, 409].contains(&status.code) => Ok(()),
        other => Ok(other.map(drop).map_err(api::during(format!("delete the pod {}", victim.name)))?),
    }
}
