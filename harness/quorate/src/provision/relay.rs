//! The relay's pod, and those like it.

use std::time::Duration;

use backon::Retryable;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::{Cluster, Error, RELAY_PORT, START_UP};
use crate::image::Image;
use crate::k8s::{self, Locator};
use crate::util::polling;

pub(super) const NAME: &str = "quorate-relay";

/// Starts a relay that dials these ranges. `spec` has the fields that say where it runs.
pub(super) async fn start(
    cluster: &Cluster,
    namespace: &str,
    agent: &Image,
    ranges: &[&str],
    spec: Value,
) -> Result<(), Error> {
    let args: Vec<&str> =
        ["relay"].into_iter().chain(ranges.iter().flat_map(|range| ["--range", range])).collect();
    let container = json!({"name": "relay", "args": args});
    start_agent(cluster, (namespace, NAME), agent, (spec, container), RELAY_PORT).await.map(drop)
}

/// Completes the spec of a pod and of its one container, which gets the relay's token and listens on `port`. Returns
/// the pod once it is ready.
pub(super) async fn start_agent(
    cluster: &Cluster,
    (namespace, name): (&str, &str),
    agent: &Image,
    (mut spec, mut container): (Value, Value),
    port: u16,
) -> Result<Value, Error> {
    let client = &cluster.client;
    let token = json!({"QUORATE_RELAY_TOKEN": cluster.facts.relay_token});
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": token});
    k8s::apply(client, &secret, namespace).await?;
    k8s::wait(client, &Locator::new("v1", "ServiceAccount", "default", namespace), START_UP, |_| None)
        .await?;

    spec["automountServiceAccountToken"] = json!(false);
    spec["terminationGracePeriodSeconds"] = json!(1);
    spec["securityContext"] =
        json!({"runAsNonRoot": true, "runAsUser": 65532, "seccompProfile": {"type": "RuntimeDefault"}});
    let common = json!({
        "image": agent.reference(), "imagePullPolicy": "IfNotPresent",
        "envFrom": [{"secretRef": {"name": name}}],
        // A share of the processor, so that a busy node does not make the harness blind.
        "resources": {"requests": {"cpu": "200m"}},
        // `kubectl port-forward` gives up if nothing listens yet.
        "startupProbe": {"tcpSocket": {"port": port}, "periodSeconds": 1, "failureThreshold": 60},
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    });
    json_patch::merge(&mut container, &common);
    spec["containers"] = json!([container]);
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec});
    let locator = k8s::apply(client, &pod, namespace).await?;
    let ready = k8s::wait(client, &locator, START_UP, |pod| k8s::unready("Pod", pod));
    // Kubernetes' own pods may crash beside it while a new cluster comes up.
    let watched = if cluster.is_own() { [].into() } else { [namespace.to_owned()].into() };
    Ok(k8s::abort_on_pod_failure(client, &watched, 2, ready).await?)
}

/// Docker accepts on a published port whether or not anything listens behind it, so only an echo tells.
pub(super) async fn reach(cluster: &Cluster) -> Result<(), Error> {
    let echo = || async {
        let answer = timeout(Duration::from_secs(2), cluster.relay.echo()).await;
        answer
            .map_err(|late| Error::Relay(late.to_string()))?
            .map_err(|error| Error::Relay(error.to_string()))
    };
    let deadline = Instant::now() + Duration::from_secs(15);
    echo.retry(polling(100, 150)).when(|_| Instant::now() < deadline).await.map(drop)
}
