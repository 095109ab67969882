//! From nothing to a cluster with its images, its relay and the operator.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::try_join_all;
use k8s_openapi::api::apps::v1::Deployment;
use kube::Api;
use quorate_agent::csi;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use super::config::{self, AUDIT_POLICY, AUDIT_POLICY_FILE, Quirks, RELAY_PORT};
use super::{Cluster, Error, Facts, Node, Wanted, place_on_control_plane};
use crate::api::{self, Locator};
use crate::image::{self, Image};
use crate::lease::{Lease, at};
use crate::operator;
use crate::recorder::Recorder;
use crate::tool::{Tool, docker};

const SYSTEM: &str = "kube-system";
pub(super) const START_UP: Duration = Duration::from_secs(180);

pub(super) async fn create(
    lease: &Lease,
    wanted: &Wanted<'_>,
    recorder: &Recorder,
) -> Result<Cluster, Error> {
    recorder.stage(format!("creating the cluster {} ({})", lease.name, wanted.kind_file.name));
    boot(lease, wanted).await?;
    let mut cluster =
        Cluster::connect(lease, wanted, Facts { relay_token: crate::random_token(), ..Facts::default() })
            .await?;
    recorder.secrets.add(&cluster.facts.relay_token);

    recorder.stage("loading images");
    let (_, _, versions) =
        tokio::try_join!(load_images(&cluster, wanted), shelter_services(&cluster), versions(&cluster))?;
    cluster.facts.versions = versions;
    cluster.facts.timings = timings(&cluster).await?;

    if !wanted.install.is_empty() {
        recorder.stage("installing the operator");
    }
    let install = async { Ok(operator::install(&cluster, wanted.install).await?) };
    let (_, _, namespaces) =
        tokio::try_join!(start_relay(&cluster, wanted), start_disks(&cluster, wanted), install)?;
    cluster.facts.operator_namespaces = namespaces;
    for node in cluster.nodes() {
        let locator = Locator::new("v1", "Node", &node.0, "");
        api::wait(&cluster.client, &locator, START_UP, |node| {
            // The taint goes a moment after the condition, and must not become part of the baseline.
            let starting = node["spec"]["taints"].to_string().contains("node.kubernetes.io/");
            api::unready("Node", node).or_else(|| starting.then(|| "it is still tainted".to_owned()))
        })
        .await?;
    }
    Ok(cluster)
}

async fn boot(lease: &Lease, wanted: &Wanted<'_>) -> Result<(), Error> {
    let labels = image::inspect(&wanted.node_image.id, "{{json .Config}}").await?;
    let labels = serde_json::from_str::<Value>(&labels).unwrap_or_default();
    let label = |name: &str| labels["Labels"][name].as_str().map(str::to_owned);
    let quirks = Quirks { etcd_tag: label("quorate.etcd-tag"), proxy_mode: label("quorate.proxy-mode") };
    let file = lease.dir.join("kind.yaml");
    std::fs::write(&file, config::complete(&wanted.kind_file.config, &quirks, wanted.timings).to_string())
        .map_err(at(&file))?;

    // A network of its own: clusters side by side cannot meet, and none is left over for kind to share.
    lease.watched(docker(["network", "create", &lease.name]))?.run().await?;
    // By ID, so that the nodes are what the summary says even if the tag moves now.
    let kind = lease.kind_create().args(["--image", &wanted.node_image.id, "--config"]).arg(&file);
    let kind = lease.watched(kind.within(Duration::from_secs(600)))?.run();

    // kind has no pause between starting a node and starting its API server, which needs the policy. If the
    // policy were late, the kubelet would start the server again.
    let place_policy = async {
        for node in Node::named(&lease.name, "control-plane", wanted.kind_file.control_planes) {
            while node.write(AUDIT_POLICY_FILE, AUDIT_POLICY).await.is_err() {
                sleep(Duration::from_millis(300)).await;
            }
        }
        std::future::pending::<()>().await;
    };
    tokio::select! {
        created = kind => created.map(drop).map_err(Error::from),
        () = place_policy => Ok(()),
    }
}

async fn load_images(cluster: &Cluster, wanted: &Wanted<'_>) -> Result<(), Error> {
    let distinct: BTreeMap<String, &Image> = wanted
        .images
        .values()
        .chain([wanted.agent])
        .chain(wanted.disk_tools)
        .map(|image| (image.reference(), image))
        .collect();
    // quorate's own image is large, and as the relay or the operator it runs only on the control plane.
    let on_workers = |image: &Image| {
        image.id != wanted.agent.id
            || wanted.disk_tools.is_some()
            || wanted.images.iter().any(|(role, other)| other.id == image.id && role != "operator")
    };
    let loads = distinct.into_values().flat_map(|image| {
        let nodes =
            cluster.nodes().filter(move |node| on_workers(image) || cluster.control_planes.contains(node));
        nodes.map(move |node| node.load(image))
    });
    try_join_all(loads.collect::<Vec<_>>()).await.map(drop)
}

/// Moves DNS, and the stock image's volume provisioner, to where no fault reaches.
async fn shelter_services(cluster: &Cluster) -> Result<(), Error> {
    for (namespace, name) in [(SYSTEM, "coredns"), ("local-path-storage", "local-path-provisioner")] {
        let deployments: Api<Deployment> = Api::namespaced(cluster.client.clone(), namespace);
        let Some(found) = deployments.get_opt(name).await.map_err(api::during(format!("look for {name}")))?
        else {
            continue;
        };
        let found = json!(found);
        let mut spec = found["spec"]["template"]["spec"].clone();
        place_on_control_plane(&mut spec);
        let locator = Locator::of(&found, namespace);
        api::merge(&cluster.client, &locator, &json!({"spec": {"replicas": 1, "template": {"spec": spec}}}))
            .await?;
        api::wait(&cluster.client, &locator, START_UP, |it| api::unready("Deployment", it)).await?;
    }
    Ok(())
}

async fn start_relay(cluster: &Cluster, wanted: &Wanted<'_>) -> Result<(), Error> {
    const NAME: &str = "quorate-relay";
    let [pods, services] = config::ranges(&wanted.kind_file.config);
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": NAME},
        "stringData": {"token": cluster.facts.relay_token},
    });
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": NAME},
        "spec": {
            "nodeName": format!("{}-control-plane", cluster.name),
            "hostNetwork": true,
            "tolerations": [{"operator": "Exists"}],
            "priorityClassName": "system-node-critical",
            "automountServiceAccountToken": false,
            "containers": [{
                "name": "relay",
                "image": wanted.agent.reference(),
                "imagePullPolicy": "Never",
                "args": ["relay", "--range", pods, "--range", services],
                "ports": [{"containerPort": RELAY_PORT}],
                "env": [{"name": "QUORATE_RELAY_TOKEN", "valueFrom": {"secretKeyRef": {"name": NAME, "key": "token"}}}],
                // A share of the processor, so that a busy node does not make the harness blind.
                "resources": {"requests": {"cpu": "200m"}},
            }],
        },
    });
    api::apply(&cluster.client, &secret, SYSTEM).await?;
    let account = Locator::new("v1", "ServiceAccount", "default", SYSTEM);
    api::wait(&cluster.client, &account, START_UP, |_| None).await?;
    let locator = api::apply(&cluster.client, &pod, SYSTEM).await?;
    api::wait(&cluster.client, &locator, START_UP, |pod| api::unready("Pod", pod)).await?;
    reach_relay(cluster).await
}

async fn start_disks(cluster: &Cluster, wanted: &Wanted<'_>) -> Result<(), Error> {
    let Some(tools) = wanted.disk_tools else { return Ok(()) };
    let mut applied = Vec::new();
    for object in csi::manifests(&wanted.agent.reference(), &tools.reference()) {
        applied.push(api::apply(&cluster.client, &object, SYSTEM).await?);
    }
    for locator in applied.iter().filter(|it| it.kind == "DaemonSet") {
        api::wait(&cluster.client, locator, START_UP, |it| api::unready("DaemonSet", it)).await?;
    }
    for node in &cluster.workers {
        let unknown = |it: &Value| {
            (!it["spec"].to_string().contains(csi::DRIVER))
                .then(|| "its kubelet lacks the volume driver".to_owned())
        };
        api::wait(
            &cluster.client,
            &Locator::new("storage.k8s.io/v1", "CSINode", &node.0, ""),
            START_UP,
            unknown,
        )
        .await?;
    }
    Ok(())
}

/// Docker accepts on a published port whether or not anything listens behind it, so only an echo tells.
pub(super) async fn reach_relay(cluster: &Cluster) -> Result<(), Error> {
    let deadline = Instant::now() + Duration::from_secs(15);
    loop {
        let cause = match timeout(Duration::from_secs(2), cluster.relay.echo()).await {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(error)) => error.to_string(),
            Err(elapsed) => elapsed.to_string(),
        };
        if Instant::now() > deadline {
            return Err(Error::Relay(cause));
        }
        sleep(Duration::from_millis(100)).await;
    }
}

async fn timings(cluster: &Cluster) -> Result<BTreeMap<String, String>, Error> {
    let Some(node) = cluster.control_planes.first() else { return Ok(BTreeMap::new()) };
    let listed = node.script(config::LIST_TIMINGS).run().await?;
    let settings = listed.lines().filter_map(|line| line.split_once('='));
    Ok(settings.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

async fn versions(cluster: &Cluster) -> Result<BTreeMap<String, String>, Error> {
    let kubernetes =
        cluster.client.apiserver_version().await.map_err(api::during("ask for the server's version"))?;
    let kind = Tool::new("kind").arg("version").run().await?;
    let engine = docker(["info", "--format", "{{.ServerVersion}}, cgroup v{{.CgroupVersion}}"]).run().await?;
    let versions = [
        ("quorate", env!("CARGO_PKG_VERSION").to_owned()),
        ("kubernetes", kubernetes.git_version),
        ("kind", kind.split(' ').nth(1).unwrap_or(&kind).to_owned()),
        ("docker", engine),
    ];
    Ok(versions.into_iter().map(|(name, version)| (name.to_owned(), version)).collect())
}
