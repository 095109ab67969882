//! From nothing to a cluster with its images, its relay and the operator. kind's own work is mostly waiting, so
//! the rest is done meanwhile.

use std::sync::OnceLock;

use futures::future::try_join_all;
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment};
use k8s_openapi::api::storage::v1::StorageClass;
use kube::Api;
use kube::api::ListParams;
use quorate_agent::csi;
use serde_json::{Value, json};

use super::boot::{boot, equip, once_up, prime};
use super::facts::{timings, versions};
use super::{Cluster, ClusterSpec, Error, Facts, START_UP, config, kind, place_on_control_plane, relay};
use crate::install;
use crate::k8s::{self, Locator};
use crate::record::Recorder;
use crate::util::owned::{OwnedResources, at};

const SYSTEM: &str = "kube-system";
const DNS: &str = "coredns";

pub(super) async fn create(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    recorder: &Recorder,
) -> Result<Cluster, Error> {
    recorder.stage(format!("creating the cluster {} ({})", owned.name, spec.kind_file.name));
    let booted = OnceLock::new();
    // A failure of kind's ends the rest, and is the one to report: it deletes the nodes under it.
    let ((), set_up) =
        tokio::try_join!(async { boot(owned, spec).await.map(|()| *booted.get_or_init(|| ())) }, async {
            Ok(set_up_control_plane(owned, spec, recorder, &booted).await)
        })?;
    let mut cluster = set_up?;

    recorder.stage("waiting for the workers");
    await_nodes(&cluster, spec).await?;
    (cluster.facts.versions, cluster.facts.timings) =
        tokio::try_join!(versions(&cluster), timings(&cluster))?;
    Ok(cluster)
}

/// All that needs no worker to have joined.
async fn set_up_control_plane(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    recorder: &Recorder,
    booted: &OnceLock<()>,
) -> Result<Cluster, Error> {
    prime(owned, spec, booted).await?;
    let kubeconfig = once_up(booted, || owned.kind("get", "kubeconfig").run()).await?;
    std::fs::write(owned.kubeconfig(), kubeconfig).map_err(at(&owned.dir))?;
    let facts = Facts { relay_token: crate::util::random_token(), ..Facts::default() };
    let mut cluster = kind::connect(owned, spec, facts).await?;
    crate::util::secrets::add(&cluster.facts.relay_token);

    recorder.stage("loading images");
    let load = async {
        equip(owned, spec, false, booted).await?;
        equip(owned, spec, true, booted).await?;
        recorder.stage("waiting for the control plane");
        Ok(())
    };
    // Before the controllers start, or they would start two pods only to replace them.
    let shelter_dns = async {
        let deployments = Api::<Deployment>::namespaced(cluster.client.clone(), SYSTEM);
        let _ = once_up(booted, || deployments.get(DNS)).await;
        shelter(&cluster, SYSTEM, DNS).await
    };
    let ((), dns) = tokio::try_join!(load, shelter_dns)?;

    // The class is the last thing that kind installs. A node image that brings none is only slower.
    let classes = Api::<StorageClass>::all(cluster.client.clone());
    let has_class = || async {
        classes.list(&ListParams::default()).await.ok().and_then(|it| it.items.into_iter().next()).ok_or(())
    };
    let _ = once_up(booted, has_class).await;

    recorder.stage(if spec.install.is_empty() { "starting the relay" } else { "installing the operator" });
    let install = async {
        await_proxy(&cluster).await?;
        Ok(install::install(&cluster, spec.install).await?)
    };
    let (_, _, _, namespaces) = tokio::try_join!(
        await_services(&cluster, dns),
        start_relay(&cluster, spec),
        start_disks(&cluster, spec),
        install
    )?;
    cluster.facts.operator_namespaces = namespaces;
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

/// An operator that starts before kube-proxy cannot reach the API server, exits, and sits out a back-off.
async fn await_proxy(cluster: &Cluster) -> Result<(), Error> {
    let sets: Api<DaemonSet> = Api::namespaced(cluster.client.clone(), SYSTEM);
    if sets.get_opt("kube-proxy").await.map_err(k8s::during("look for kube-proxy"))?.is_none() {
        return Ok(());
    }
    // Its port opens as it starts, a moment before its rules are in: less than any pod takes to start.
    // This only saves time, so a port that stays shut is left to the waits that can say why.
    let script = r#"timeout 60 sh -c 'until curl -sfo /dev/null --noproxy "*" http://127.0.0.1:10256/healthz; do sleep 0.2; done' || true"#;
    try_join_all(cluster.control_planes.iter().map(|node| node.script(script).run())).await?;
    Ok(())
}

async fn start_relay(cluster: &Cluster, spec: &ClusterSpec<'_>) -> Result<(), Error> {
    let placement = json!({
        "nodeName": format!("{}-control-plane", cluster.name),
        "hostNetwork": true,
        "tolerations": [{"operator": "Exists"}],
        "priorityClassName": "system-node-critical",
    });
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

/// Waits for DNS, and for the stock image's volume provisioner.
async fn await_services(cluster: &Cluster, dns: Option<Locator>) -> Result<(), Error> {
    let provisioner = shelter(cluster, "local-path-storage", "local-path-provisioner").await?;
    for service in dns.iter().chain(&provisioner) {
        k8s::wait(&cluster.client, service, START_UP, |it| k8s::unready("Deployment", it)).await?;
    }
    Ok(())
}

/// Moves one of the cluster's own Deployments, if it has it, to where no fault reaches.
async fn shelter(cluster: &Cluster, namespace: &str, name: &str) -> Result<Option<Locator>, Error> {
    let deployments: Api<Deployment> = Api::namespaced(cluster.client.clone(), namespace);
    let found = deployments.get_opt(name).await.map_err(k8s::during(format!("look for {name}")))?;
    let Some(found) = found.map(|it| json!(it)) else { return Ok(None) };
    let mut pod = found["spec"]["template"]["spec"].clone();
    place_on_control_plane(&mut pod);
    // Or it would be called ready up to 10 s late.
    if let Some(probe) = pod.pointer_mut("/containers/0/readinessProbe") {
        probe["periodSeconds"] = json!(2);
    }
    let locator = Locator::of(&found, namespace);
    k8s::merge(&cluster.client, &locator, &json!({"spec": {"replicas": 1, "template": {"spec": pod}}}))
        .await?;
    Ok(Some(locator))
}
