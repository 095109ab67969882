//! The ends of the operator's containers, each with the last lines of its log.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use k8s_openapi::api::core::v1::{ContainerStateTerminated, Pod};
use kube::{Client, ResourceExt};
use quorate_evidence::{Event, OperatorExit};

use crate::k8s;
use crate::record::TaskGroup;
use crate::util::lock;

pub(super) struct Exits {
    tasks: TaskGroup,
    client: Client,
    seen: Mutex<Seen>,
}

impl Exits {
    pub fn new(tasks: &TaskGroup, client: Client) -> Self {
        Self { tasks: tasks.clone(), client, seen: Mutex::default() }
    }

    /// Records the ends that this version of a pod is the first to show.
    pub fn note(&self, pod: &Pod) {
        for (mut exit, has_restarted) in lock(&self.seen).news(pod) {
            let (recorder, client, pod) =
                (Arc::clone(&self.tasks.recorder), self.client.clone(), pod.clone());
            exit.seen_ns = recorder.now();
            self.tasks.spawn_to_end(async move {
                let log = k8s::log_tail(&client, &pod, exit.container.clone(), has_restarted).await;
                exit.log = log.lines().map(str::to_owned).collect();
                recorder.event(Event::OperatorExit(exit));
            });
        }
    }
}

/// By pod, the containers that are known to have ended. `None` for a pod that is not judged.
#[derive(Default)]
struct Seen(BTreeMap<String, Option<BTreeSet<String>>>);

impl Seen {
    /// Each with whether the kubelet has moved on to the container's next run.
    fn news(&mut self, pod: &Pod) -> Vec<(OperatorExit, bool)> {
        let deleted = pod.metadata.deletion_timestamp.is_some();
        let known = self.0.entry(pod.uid().unwrap_or_default()).or_insert_with(|| {
            // A Job's pod is meant to end, and what was over at first sight belongs to an earlier run.
            let policy = pod.spec.as_ref().and_then(|spec| spec.restart_policy.as_deref());
            let earlier = ends(pod).filter(|(.., has_restarted)| *has_restarted);
            (policy.is_none_or(|it| it == "Always") && !deleted)
                .then(|| earlier.map(|it| key(it.1)).collect())
        });
        let Some(known) = known else { return Vec::new() };
        let exit = |(container, end, has_restarted): (&str, &ContainerStateTerminated, bool)| {
            let exit = OperatorExit {
                pod: pod.name_any(),
                node: pod.spec.as_ref().and_then(|spec| spec.node_name.clone()).unwrap_or_default(),
                container: container.to_owned(),
                code: end.exit_code,
                reason: end.reason.clone().unwrap_or_default(),
                deleted,
                ..OperatorExit::default()
            };
            (exit, has_restarted)
        };
        ends(pod).filter(|(_, end, _)| known.insert(key(end))).map(exit).collect()
    }
}

fn ends(pod: &Pod) -> impl Iterator<Item = (&str, &ContainerStateTerminated, bool)> {
    let statuses = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    statuses.flat_map(|status| {
        [(&status.last_state, true), (&status.state, false)].into_iter().filter_map(
            |(state, has_restarted)| {
                Some((status.name.as_str(), state.as_ref()?.terminated.as_ref()?, has_restarted))
            },
        )
    })
}

fn key(end: &ContainerStateTerminated) -> String {
    end.container_id.clone().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn pod(policy: &str, state: Value, last: Value) -> Pod {
        let status = json!({"name": "op", "image": "", "imageID": "", "ready": false, "restartCount": 0, "state": state, "lastState": last});
        let spec = json!({"containers": [], "restartPolicy": policy});
        let pod = json!({"metadata": {"uid": "u"}, "spec": spec, "status": {"containerStatuses": [status]}});
        serde_json::from_value(pod).unwrap()
    }

    fn ended(id: &str) -> Value {
        json!({"terminated": {"containerID": id, "exitCode": 137, "reason": "OOMKilled"}})
    }

    #[test]
    fn each_end_in_this_run_is_told_once() {
        let (mut seen, running) = (Seen::default(), || json!({"running": {}}));
        let versions = [
            (running(), ended("a")),
            (ended("b"), ended("a")),
            (running(), ended("b")),
            (running(), ended("c")),
        ];
        let news = versions.map(|(state, last)| seen.news(&pod("Always", state, last)));
        assert_eq!(news.each_ref().map(Vec::len), [0, 1, 0, 1]);
        assert_eq!((news[1][0].0.reason.as_str(), news[1][0].1, news[3][0].1), ("OOMKilled", false, true));
    }

    #[test]
    fn a_job_may_end() {
        assert_eq!(Seen::default().news(&pod("OnFailure", ended("a"), json!({}))), []);
    }
}
