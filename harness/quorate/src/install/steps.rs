//! Installing an operator from manifests, kustomize folders and Helm charts, in order.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use quorate_plan::{Helm, Install, Source};
use serde_json::{Value, json};

use super::Error;
use super::deploy::await_conditions;
use crate::cluster::{Cluster, place_on_control_plane};
use crate::image;
use crate::k8s::{self, Locator, abort_on_pod_failure};
use crate::util::tool::{self, Tool};

/// The kinds whose pods are moved to the control plane. A DaemonSet belongs on every node.
pub(super) const MOVABLE: [&str; 2] = ["Deployment", "StatefulSet"];

/// Installs each step once the one before is ready. Returns the namespaces in which they run pods.
pub async fn install(cluster: &Cluster, steps: &[Install]) -> Result<Vec<String>, Error> {
    let mut namespaces = BTreeSet::new();
    for step in steps {
        let used = install_step(cluster, step).await;
        namespaces.extend(used.map_err(|cause| Error::Step(step.name.clone(), Box::new(cause)))?);
    }
    Ok(Vec::from_iter(namespaces))
}

async fn install_step(cluster: &Cluster, step: &Install) -> Result<BTreeSet<String>, Error> {
    ensure_namespace(cluster, &step.namespace).await?;
    let placed = match &step.source {
        Source::Objects(objects) => apply(cluster, step, objects.to_vec()).await?,
        Source::Url(url) => apply(cluster, step, download(&cluster.dir, step, url).await?).await?,
        Source::Kustomize(folder) => apply(cluster, step, kustomize(step, folder).await?).await?,
        // Helm waits for a chart's hooks, whose pods can be as doomed as any.
        Source::Helm(chart) => {
            let namespaces = BTreeSet::from([step.namespace.clone()]);
            abort_on_pod_failure(&cluster.client, &namespaces, 2, super::helm::install(cluster, step, chart))
                .await?
        }
    };
    let runs_pods = |it: &&Locator| {
        MOVABLE.contains(&it.kind.as_str()) || ["DaemonSet", "Job", "Pod"].contains(&it.kind.as_str())
    };
    let mut namespaces: BTreeSet<String> =
        placed.iter().filter(runs_pods).map(|it| it.namespace.clone()).collect();
    namespaces.insert(step.namespace.clone());

    let ready = async {
        let awaited = placed.iter().filter(|it| runs_pods(it) || it.kind == "CustomResourceDefinition");
        let waits = awaited
            .map(|it| k8s::wait(&cluster.client, it, step.timeout, |object| k8s::unready(&it.kind, object)));
        try_join_all(waits.collect::<Vec<_>>()).await?;
        await_conditions(&cluster.client, &step.wait_for, None, &step.namespace, step.timeout).await
    };
    abort_on_pod_failure(&cluster.client, &namespaces, 2, ready).await?;
    Ok(namespaces)
}

async fn ensure_namespace(cluster: &Cluster, name: &str) -> Result<(), k8s::Error> {
    let found = Api::<Namespace>::all(cluster.client.clone()).get_opt(name).await;
    if found.map_err(k8s::during(format!("look for the namespace {name}")))?.is_none() {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        k8s::apply(&cluster.client, &namespace, "").await?;
    }
    Ok(())
}

pub(super) async fn apply(
    cluster: &Cluster,
    step: &Install,
    mut objects: Vec<Value>,
) -> Result<Vec<Locator>, Error> {
    // What others are made in or of comes first, and what would vet the rest before it runs comes last.
    objects.sort_by_key(|object| match object["kind"].as_str() {
        Some("Namespace" | "CustomResourceDefinition") => 0,
        Some("ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration") => 2,
        _ => 1,
    });
    let mut placed = Vec::new();
    for mut object in objects {
        let movable = object["kind"].as_str().is_some_and(|kind| MOVABLE.contains(&kind));
        if let Some(pod) = object.pointer_mut("/spec/template/spec") {
            replace_images(pod, &step.replace_images);
            if movable {
                place_on_control_plane(pod);
            }
        }
        placed.push(k8s::apply(&cluster.client, &object, &step.namespace).await?);
    }
    Ok(placed)
}

fn replace_images(pod: &mut Value, replacements: &BTreeMap<String, String>) {
    for list in ["initContainers", "containers"] {
        for container in pod.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            let named = container["image"].as_str().and_then(|image| image.split('@').next());
            if let Some(replacement) = named.and_then(|name| replacements.get(&image::split(name).repository))
            {
                container["image"] = json!(replacement);
                // The replacement has been loaded, and a pull would fetch something else.
                container["imagePullPolicy"] = json!("IfNotPresent");
            }
        }
    }
}

async fn kustomize(step: &Install, folder: &str) -> Result<Vec<Value>, Error> {
    // Even a local kustomization may name a URL.
    let build = || Tool::new("kubectl").args(["kustomize", "--", folder]).within(step.timeout);
    parse(folder, &tool::download(build).await?)
}

/// kustomize fetches a URL, and unlike `kubectl apply` hands the objects back before they are applied.
async fn download(scratch: &Path, step: &Install, url: &str) -> Result<Vec<Value>, Error> {
    let folder = scratch.join("download");
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(folder.join("kustomization.yaml"), json!({"resources": [url]}).to_string()))
        .map_err(|error| Error::Io(folder.clone(), error))?;
    kustomize(step, &folder.to_string_lossy()).await
}

pub(super) fn parse(name: &str, text: &str) -> Result<Vec<Value>, Error> {
    Ok(quorate_plan::parse_objects(name, text).map_err(Box::new)?)
}

/// What tells a source from itself as it was earlier, beyond its name. There is nothing of the kind for a remote chart
/// with no version.
pub async fn fingerprint(step: &Install, scratch: &Path) -> Result<Option<String>, Error> {
    Ok(Some(match &step.source {
        Source::Kustomize(folder) => crate::util::digest(json!(kustomize(step, folder).await?).to_string()),
        Source::Helm(chart) if Path::new(&chart.chart).is_absolute() => {
            let path = Path::new(&chart.chart);
            digest_tree(path, 0).map_err(|error| Error::Io(path.to_owned(), error))?
        }
        Source::Objects(_) | Source::Helm(Helm { version: Some(_), .. }) => String::new(),
        Source::Url(url) => crate::util::digest(json!(download(scratch, step, url).await?).to_string()),
        Source::Helm(_) => return Ok(None),
    }))
}

fn digest_tree(path: &Path, depth: u32) -> std::io::Result<String> {
    if !path.is_dir() {
        return fs::read(path).map(crate::util::digest);
    }
    if depth > 32 {
        return Err(std::io::Error::other("its folders are nested more than 32 deep"));
    }
    let mut entries = BTreeMap::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if entry.file_name() != ".git" {
            entries.insert(entry.file_name(), digest_tree(&entry.path(), depth + 1)?);
        }
    }
    Ok(crate::util::digest(format!("{entries:?}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn images_are_replaced_by_repository_alone() {
        let mut pod = json!({"containers": [{"image": "a/op:v1@sha256:00"}, {"image": "a/op-proxy:v1"}]});
        replace_images(&mut pod, &BTreeMap::from([("a/op".to_owned(), "mine:dev".to_owned())]));
        assert_eq!(
            pod["containers"],
            json!([{"image": "mine:dev", "imagePullPolicy": "IfNotPresent"}, {"image": "a/op-proxy:v1"}])
        );
    }

    #[test]
    fn an_edited_chart_has_another_fingerprint() {
        let chart = tempfile::tempdir().unwrap();
        fs::create_dir(chart.path().join("templates")).unwrap();
        let after_writing = |text: &str| {
            fs::write(chart.path().join("templates/a.yaml"), text).unwrap();
            digest_tree(chart.path(), 0).unwrap()
        };
        assert_eq!(after_writing("one"), after_writing("one"));
        assert_ne!(after_writing("one"), after_writing("two"));
    }
}
