//! What quorate puts into a running cluster, and the waits until all of it is ready.

use futures::future::try_join_all;
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::Api;
use kube::api::ListParams;
use quorate_agent::csi;
use serde_json::{Value, json};

use super::facts::{timings, versions};
use super::{Cluster, ClusterSpec, Error, START_UP, api_proxy, config, place_on_control_plane, relay};
use crate::install;
use crate::k8s::{self, Locator};
use crate::record::Recorder;

const SYSTEM: &str = "kube-system";
/// The cluster's own Deployments, by namespace and name: DNS, and the stock image's volume provisioner.
pub(super) const SERVICES: [(&str, &str); 2] =
    [(SYSTEM, "coredns"), ("local-path-storage", "local-path-provisioner")];

/// Starts the relay, the volume driver and the operator, none of which needs a worker to have joined.
pub(super) async fn populate(
    mut cluster: Cluster,
    spec: &ClusterSpec<'_>,
    recorder: &Recorder,
) -> Result<Cluster, Error> {
    recorder.stage(if spec.install.is_empty() { "starting the relay" } else { "installing the operator" });
    let install = async {
        let_nodes_read_claims(&cluster).await?;
        await_proxy(&cluster).await?;
        start_services(&cluster).await?;
        if spec.api_proxy {
            api_proxy::start(&cluster, spec.agent, beside_the_api_server(&cluster)).await?;
        }
        let namespaces = install::install(&cluster, spec.install).await?;
        announce_kinds(&cluster).await?;
        Ok(namespaces)
    };
    let ((), (), namespaces) =
        tokio::try_join!(start_relay(&cluster, spec), start_disks(&cluster, spec), install)?;
    cluster.facts.operator_namespaces = namespaces;
    Ok(cluster)
}

/// Waits until all of the cluster is ready, and learns its facts.
pub(super) async fn finish(
    mut cluster: Cluster,
    spec: &ClusterSpec<'_>,
    recorder: &Recorder,
) -> Result<Cluster, Error> {
    recorder.stage("waiting for the workers");
    await_nodes(&cluster, spec).await?;
    let ((), versions, timings) =
        tokio::try_join!(await_services(&cluster), versions(&cluster, spec.nodes), timings(&cluster))?;
    (cluster.facts.versions, cluster.facts.timings) = (versions, timings);
    Ok(cluster)
}

async fn await_nodes(cluster: &Cluster, spec: &ClusterSpec<'_>) -> Result<(), Error> {
    let client = &cluster.client;
    let each = async |name: &str| {
        k8s::wait(client, &Locator::new("v1", "Node", name, ""), START_UP, |node| {
            // The taint goes a moment after the condition, and must not become part of the baseline.
            let starting = node["spec"]["taints"].to_string().contains("node.kubernetes.io/");
            k8s::unready("Node", node).or_else(|| starting.then(|| "it is still tainted".to_owned()))
        })
        .await
    };
    try_join_all(cluster.nodes().map(|node| each(&node.0)).collect::<Vec<_>>()).await?;

    // They had no workers to count when they were installed.
    for set in k8s::list(&Api::<DaemonSet>::all(client.clone()), "the DaemonSets").await? {
        k8s::wait(client, &Locator::of(&json!(set), ""), START_UP, |it| k8s::unready("DaemonSet", it))
            .await?;
    }
    for node in cluster.workers.iter().filter(|_| spec.disk_tools.is_some()) {
        let unknown = |it: &Value| {
            (!it["spec"].to_string().contains(csi::DRIVER))
                .then(|| "its kubelet lacks the volume driver".to_owned())
        };
        k8s::wait(client, &Locator::new("storage.k8s.io/v1", "CSINode", &node.0, ""), START_UP, unknown)
            .await?;
    }
    Ok(())
}

/// The API server lets a kubelet read a pod's claim only once it has itself noticed where the pod runs. A kubelet that
/// is quicker is refused, and leaves the pod waiting for 15 s, which would count against the operator.
async fn let_nodes_read_claims(cluster: &Cluster) -> Result<(), Error> {
    let (version, name) = ("rbac.authorization.k8s.io/v1", "quorate-nodes-read-claims");
    let role = json!({
        "apiVersion": version, "kind": "ClusterRole", "metadata": {"name": name},
        "rules": [{"apiGroups": [""], "resources": ["persistentvolumeclaims", "persistentvolumes"], "verbs": ["get"]}],
    });
    let binding = json!({
        "apiVersion": version, "kind": "ClusterRoleBinding", "metadata": {"name": name},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "Group", "name": "system:nodes"}],
    });
    for object in [role, binding] {
        k8s::apply(&cluster.client, &object, "").await?;
    }
    Ok(())
}

/// An operator that starts before kube-proxy cannot reach the API server, exits, and sits out a back-off.
async fn await_proxy(cluster: &Cluster) -> Result<(), Error> {
    let sets: Api<DaemonSet> = Api::namespaced(cluster.client.clone(), SYSTEM);
    if sets.get_opt("kube-proxy").await.map_err(k8s::during("look for kube-proxy"))?.is_none() {
        return Ok(());
    }
    // This only saves time, so one that never tells of its first rules is left to the waits that can say why.
    let script = r#"timeout 60 sh -c 'until curl -s --noproxy "*" http://127.0.0.1:10249/metrics |
        grep -q "^kubeproxy_sync_proxy_rules_last_timestamp_seconds.* [1-9]"; do sleep 0.2; done' || true"#;
    try_join_all(cluster.control_planes.iter().map(|node| node.script(script).run())).await?;
    Ok(())
}

/// The controller manager looks for new kinds only every 30 s, and a store can be up before that. A PodDisruptionBudget
/// over pods that such a kind owns would then block every drain for good, and nothing that it owns would be collected.
async fn announce_kinds(cluster: &Cluster) -> Result<(), Error> {
    // One that does not run yet will find them as it starts.
    const RESTART: &str = r#"
pkill -KILL -x kube-controller || exit 0
is_up() { curl --silent --fail --insecure --noproxy '*' --max-time 2 https://127.0.0.1:10257/healthz >/dev/null; }
for _ in $(seq 400); do is_up && exit; sleep 0.2; done
echo "error: the controller manager did not come back" >&2
exit 1
"#;
    let kinds = Api::<CustomResourceDefinition>::all(cluster.client.clone());
    let first = kinds.list_metadata(&ListParams::default().limit(1)).await;
    if !first.map_err(k8s::during("list the operator's kinds"))?.items.is_empty() {
        try_join_all(cluster.control_planes.iter().map(|node| node.script(RESTART).run())).await?;
    }
    Ok(())
}

fn beside_the_api_server(cluster: &Cluster) -> Value {
    json!({
        "nodeName": format!("{}-control-plane", cluster.name),
        "tolerations": [{"operator": "Exists"}],
        "priorityClassName": "system-node-critical",
    })
}

async fn start_relay(cluster: &Cluster, spec: &ClusterSpec<'_>) -> Result<(), Error> {
    let mut placement = beside_the_api_server(cluster);
    placement["hostNetwork"] = json!(true);
    relay::start(cluster, SYSTEM, spec.agent, &config::ranges(&spec.kind_file.config), placement).await?;
    relay::reach(cluster).await
}

async fn start_disks(cluster: &Cluster, spec: &ClusterSpec<'_>) -> Result<(), Error> {
    let objects = spec.disk_tools.map(|tools| csi::manifests(&spec.agent.reference(), &tools.reference()));
    for object in objects.into_iter().flatten() {
        k8s::apply(&cluster.client, &object, SYSTEM).await?;
    }
    Ok(())
}

/// Only once the network is there. A pod that starts before it backs off, for seconds or for minutes.
async fn start_services(cluster: &Cluster) -> Result<(), Error> {
    for (namespace, name) in SERVICES {
        if let Some(found) = service(cluster, namespace, name).await? {
            k8s::merge(&cluster.client, &Locator::of(&found, namespace), &json!({"spec": {"replicas": 1}}))
                .await?;
        }
    }
    Ok(())
}

async fn await_services(cluster: &Cluster) -> Result<(), Error> {
    for (namespace, name) in SERVICES {
        if let Some(found) = service(cluster, namespace, name).await? {
            let locator = Locator::of(&found, namespace);
            let ready = k8s::wait(&cluster.client, &locator, START_UP, |it| k8s::unready("Deployment", it));
            // A controller that loses its Lease on a busy machine exits too, but not so often.
            k8s::abort_on_pod_failure(&cluster.client, &[namespace.to_owned()].into(), 4, ready).await?;
        }
    }
    Ok(())
}

async fn service(cluster: &Cluster, namespace: &str, name: &str) -> Result<Option<Value>, Error> {
    let deployments: Api<Deployment> = Api::namespaced(cluster.client.clone(), namespace);
    Ok(deployments.get_opt(name).await.map_err(k8s::during(format!("look for {name}")))?.map(|it| json!(it)))
}

/// Moves one of the cluster's own Deployments, if it has it, to where no fault reaches, and stops it for now.
pub(super) async fn shelter(cluster: &Cluster, namespace: &str, name: &str) -> Result<(), Error> {
    let Some(found) = service(cluster, namespace, name).await? else { return Ok(()) };
    let mut pod = found["spec"]["template"]["spec"].clone();
    place_on_control_plane(&mut pod);
    // Or it would be called ready up to 10 s late.
    if let Some(probe) = pod.pointer_mut("/containers/0/readinessProbe") {
        probe["periodSeconds"] = json!(1);
    }
    let locator = Locator::of(&found, namespace);
    k8s::merge(&cluster.client, &locator, &json!({"spec": {"replicas": 0, "template": {"spec": pod}}}))
        .await?;
    Ok(())
}
