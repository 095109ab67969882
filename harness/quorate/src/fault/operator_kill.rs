//! `operator-kill`: the operator dies without warning, and a new pod takes over.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt};
use quorate_agent::api_proxy::Fate;
use quorate_evidence::Event;
use quorate_plan::action::OperatorKill;
use tokio::time::{sleep, timeout};

use super::pod_kill::{delete, signal};
use super::{Confirmed, Error, Fault, StepContext, Victims, no_target};
use crate::cluster::running;
use crate::install::{await_handover, held_leases};
use crate::k8s;
use crate::util::span;

impl Fault for OperatorKill {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let missing = |cause: String| no_target("the operator", cause);
        let namespace =
            cx.profile.operator_namespace().ok_or_else(|| missing("the profile installs none".to_owned()))?;
        let api = Api::namespaced(cx.cluster.client.clone(), namespace);
        let mut leases = Vec::new();
        if let Some(pattern) = &self.after {
            let write = cx.intercept(pattern, Fate::Cut, self.timeout.0).await?;
            cx.recorder.event(Event::Note(format!("the operator is killed after this write: {write}")));
            leases = held_leases(&cx.cluster.client, std::slice::from_ref(namespace)).await?;
        }
        let victims = live(&api).await?;
        if victims.is_empty() {
            return Err(missing(format!("no pod runs in {namespace}")));
        }

        let pods: Vec<String> = victims.iter().map(Pod::name_any).collect();
        let fault = cx.start(self, Victims::none(pods.join(", ")), None)?;
        let containers: Vec<_> = victims.iter().flat_map(running).map(|(_, container)| container).collect();
        signal(&containers, "SIGKILL").await?;
        // Left to the kubelet, each further restart would wait twice as long.
        for pod in &victims {
            delete(&api, &pod.name_any(), &pod.uid().unwrap_or_default()).await?;
        }
        // containerd refuses a signal for a process that does not run, and no process outlives this one.
        let fault = fault.confirm_by_answer();

        let is_new = |pod: &Pod| victims.iter().all(|victim| victim.uid() != pod.uid());
        let replaced = async {
            let successors = loop {
                let pods = Vec::from_iter(live(&api).await?.into_iter().filter(is_new));
                if pods.len() >= victims.len() {
                    break pods;
                }
                sleep(Duration::from_millis(250)).await;
            };
            // What a successor makes of the unfinished work is the test, so the run must not end before it has begun.
            if self.after.is_some() {
                let address = |pod: &Pod| pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok();
                cx.api_proxy()?.await_caller(&Vec::from_iter(successors.iter().filter_map(address))).await;
            }
            Ok::<(), Error>(())
        };
        let late =
            |_| Error::Unfinished(format!("no new pod of the operator ran within {}", span(self.timeout.0)));
        timeout(self.timeout.0, replaced).await.map_err(late)??;
        await_handover(&cx.cluster.client, &leases, self.timeout.0).await?;
        Ok(fault)
    }
}

async fn live(api: &Api<Pod>) -> Result<Vec<Pod>, Error> {
    let mut pods = k8s::list(api, "the operator's pods").await?;
    pods.retain(|pod| pod.metadata.deletion_timestamp.is_none() && running(pod).next().is_some());
    Ok(pods)
}
