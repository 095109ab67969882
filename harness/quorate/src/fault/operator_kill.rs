//! `operator-kill`: the operator dies without warning, and a new pod takes over.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::api::ListParams;
use kube::{Api, ResourceExt};
use quorate_evidence::Event;
use tokio::time::{sleep, timeout};

use super::pod_kill::{delete, signal};
use super::target::running;
use super::{Error, Nemesis};
use crate::api::during;
use crate::span;

pub async fn operator_kill(nemesis: &Nemesis<'_>, step: &str, within: Duration) -> Result<(), Error> {
    let missing = |cause: String| Error::NoTarget("the operator".to_owned(), cause);
    // What the operator depends on is installed before it.
    let install =
        nemesis.subject.install.last().ok_or_else(|| missing("the profile installs none".to_owned()))?;
    let (namespace, api) =
        (&install.namespace, Api::namespaced(nemesis.cluster.client.clone(), &install.namespace));
    let victims = live(&api).await?;
    if victims.is_empty() {
        return Err(missing(format!("no pod runs in {namespace}")));
    }

    let id = nemesis.begin(
        step,
        "operator-kill",
        victims.iter().map(Pod::name_any).collect::<Vec<_>>().join(", "),
    );
    let containers: Vec<_> = victims.iter().flat_map(running).map(|(_, container)| container).collect();
    signal(&containers, "SIGKILL").await?;
    // Left to the kubelet, each further restart would wait twice as long.
    for pod in &victims {
        delete(&api, &pod.name_any(), &pod.uid().unwrap_or_default()).await?;
    }
    // containerd refuses a signal for a process that does not run, and no process outlives this one.
    nemesis.recorder.event(Event::FaultConfirmed(id));

    let is_new = |pod: &&Pod| victims.iter().all(|victim| victim.uid() != pod.uid());
    let replaced = async {
        while live(&api).await?.iter().filter(is_new).count() < victims.len() {
            sleep(Duration::from_millis(250)).await;
        }
        Ok::<(), Error>(())
    };
    let late = |_| Error::Unfinished(format!("no new pod of the operator ran within {}", span(within)));
    timeout(within, replaced).await.map_err(late)??;
    nemesis.recorder.event(Event::FaultHealed(id));
    Ok(())
}

async fn live(api: &Api<Pod>) -> Result<Vec<Pod>, Error> {
    let mut pods = api.list(&ListParams::default()).await.map_err(during("list the operator's pods"))?.items;
    pods.retain(|pod| pod.metadata.deletion_timestamp.is_none() && running(pod).next().is_some());
    Ok(pods)
}
