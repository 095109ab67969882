//! Noticing that a pod will never start, so that set-up ends with its reason and not at the deadline.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::select_all;
use k8s_openapi::api::apps::v1::ReplicaSet;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::api::LogParams;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, ResourceExt};
use tokio::time::{Instant, interval, timeout};

use super::{Error, containers};
use crate::util::tool::last_lines;

/// A missing Secret may be on its way. After this long, it is not.
const PATIENCE: Duration = Duration::from_secs(8);
/// The kubelet pulls again after 10 s and after 20 s more, and the last try takes its time.
const PATIENCE_WITH_PULLS: Duration = Duration::from_secs(60);

const PULLING: [&str; 2] = ["ErrImagePull", "ImagePullBackOff"];
const STUCK: [&str; 5] = [
    "ErrImageNeverPull",
    "InvalidImageName",
    "CreateContainerConfigError",
    "CreateContainerError",
    "RunContainerError",
];

#[derive(Debug, PartialEq, Eq)]
enum Symptom {
    Stuck(Duration, String),
    Crashing { container: String, reason: String, restarted: bool },
}

/// Runs `work`, but gives up as soon as a pod in `namespaces` is stuck, or has crashed after `restarts` restarts.
pub async fn abort_on_pod_failure<T, E: From<Error>>(
    client: &Client,
    namespaces: &BTreeSet<String>,
    restarts: i32,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    tokio::select! {
        done = work => done,
        failure = pod_failure(client, namespaces, restarts) => Err(failure.into()),
    }
}

async fn pod_failure(client: &Client, namespaces: &BTreeSet<String>, restarts: i32) -> Error {
    let watch_pods = |namespace: &String| {
        watcher(Api::<Pod>::namespaced(client.clone(), namespace), watcher::Config::default())
            .default_backoff()
            .touched_objects()
            .boxed()
    };
    let watch_sets = |namespace: &String| {
        let sets = Api::<ReplicaSet>::namespaced(client.clone(), namespace);
        watcher(sets, watcher::Config::default()).default_backoff().applied_objects().boxed()
    };
    let (mut pods, mut sets) =
        (select_all(namespaces.iter().map(watch_pods)), select_all(namespaces.iter().map(watch_sets)));
    let mut stuck: BTreeMap<String, (Instant, String)> = BTreeMap::new();
    let mut tick = interval(Duration::from_millis(500));
    loop {
        let (name, reason) = tokio::select! {
            Some(Ok(pod)) = pods.next() => {
                let name = format!("{}/{}", pod.namespace().unwrap_or_default(), pod.name_any());
                match symptom(&pod, restarts) {
                    Some(Symptom::Crashing { container, reason, restarted }) => {
                        let words = last_lines(&log_tail(client, &pod, container, restarted).await, 5);
                        let reason = if words.is_empty() { reason } else { format!("{reason}: {words}") };
                        return Error::CannotStart { pod: name, reason };
                    }
                    Some(Symptom::Stuck(patience, reason)) => (name, Some((patience, reason))),
                    None => (name, None),
                }
            }
            // A pod that admission refuses never exists, and only its owner says why.
            Some(Ok(set)) = sets.next() => {
                let mut conditions = set.status.iter().flat_map(|status| status.conditions.iter().flatten());
                let failure = conditions.find(|it| it.type_ == "ReplicaFailure" && it.status == "True");
                (format!("of {}", set.name_any()), failure.and_then(|it| Some((PATIENCE, it.message.clone()?))))
            }
            _ = tick.tick() => match stuck.iter().find(|(_, (deadline, _))| *deadline <= Instant::now()) {
                Some((pod, (_, reason))) => return Error::CannotStart { pod: pod.clone(), reason: reason.clone() },
                None => continue,
            },
        };
        match reason {
            // The first reason is the telling one: a back-off only repeats that there was an error.
            Some((patience, reason)) => _ = stuck.entry(name).or_insert((Instant::now() + patience, reason)),
            None => drop(stuck.remove(&name)),
        }
    }
}

fn symptom(pod: &Pod, restarts: i32) -> Option<Symptom> {
    let status = pod.status.as_ref().filter(|_| pod.metadata.deletion_timestamp.is_none())?;
    containers(status).find_map(|container| container_symptom(container, restarts))
}

fn container_symptom(container: &ContainerStatus, restarts: i32) -> Option<Symptom> {
    let state = container.state.as_ref()?;
    if let Some(waiting) = &state.waiting
        && let Some(reason) =
            waiting.reason.as_deref().filter(|it| STUCK.contains(it) || PULLING.contains(it))
    {
        let patience = if PULLING.contains(&reason) { PATIENCE_WITH_PULLS } else { PATIENCE };
        return Some(Symptom::Stuck(
            patience,
            format!("{reason}: {}", waiting.message.as_deref().unwrap_or_default()),
        ));
    }
    let before = container.last_state.as_ref().and_then(|last| last.terminated.as_ref());
    let failed = state.terminated.as_ref().filter(|end| end.exit_code != 0);
    let ended = failed.or(before.filter(|_| state.waiting.is_some()))?;
    (container.restart_count >= restarts).then(|| Symptom::Crashing {
        container: container.name.clone(),
        reason: format!(
            "container {} is in a crash loop, and last exited with code {} ({})",
            container.name,
            ended.exit_code,
            ended.message.as_ref().or(ended.reason.as_ref()).map_or("no reason given", |text| text.trim())
        ),
        restarted: state.waiting.is_some(),
    })
}

/// The end of a container's log, or of the log of its run before. Empty if that cannot be had.
pub async fn log_tail(client: &Client, pod: &Pod, container: String, previous: bool) -> String {
    let pods: Api<Pod> = Api::namespaced(client.clone(), &pod.namespace().unwrap_or_default());
    let params = LogParams {
        container: Some(container),
        previous,
        tail_lines: Some(10),
        limit_bytes: Some(16 << 10),
        ..LogParams::default()
    };
    let log = timeout(Duration::from_secs(5), pods.logs(&pod.name_any(), &params)).await;
    log.ok().and_then(Result::ok).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;

    fn crash() -> Value {
        json!({"terminated": {"exitCode": 1, "reason": "Error"}})
    }

    #[test]
    fn a_failed_pull_is_given_the_kubelets_next_two_tries() {
        let status =
            serde_json::from_value(json!({"state": {"waiting": {"reason": "ErrImagePull"}}})).unwrap();
        assert!(
            matches!(container_symptom(&status, 2), Some(Symptom::Stuck(patience, _)) if patience.as_secs() > 10 + 20)
        );
    }

    #[rstest]
    #[case::starting(json!({"waiting": {"reason": "ContainerCreating"}}), json!({}), 0, false)]
    #[case::no_image(json!({"waiting": {"reason": "ErrImageNeverPull"}}), json!({}), 0, true)]
    #[case::one_crash(json!({"waiting": {"reason": "CrashLoopBackOff"}}), crash(), 1, false)]
    #[case::crash_loop(json!({"waiting": {"reason": "CrashLoopBackOff"}}), crash(), 2, true)]
    #[case::crashed_again(crash(), crash(), 2, true)]
    #[case::recovered(json!({"running": {}}), crash(), 2, false)]
    #[case::init_done_at_last(json!({"terminated": {"exitCode": 0}}), crash(), 2, false)]
    fn only_a_hopeless_container_has_a_symptom(
        #[case] state: Value,
        #[case] last: Value,
        #[case] restarts: i32,
        #[case] bad: bool,
    ) {
        let status = json!({"name": "c", "state": state, "lastState": last, "restartCount": restarts});
        assert_eq!(container_symptom(&serde_json::from_value(status).unwrap(), 2).is_some(), bad);
    }
}
