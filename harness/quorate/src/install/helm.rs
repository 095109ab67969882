//! Installing and upgrading a chart, with Helm 3 or 4.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::read::GzDecoder;
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt};
use quorate_plan::{Helm, Install};
use serde_json::{Value, json};

use super::Error;
use super::steps::{MOVABLE, apply, parse};
use crate::cluster::{Cluster, place_on_control_plane};
use crate::k8s::{self, Locator};
use crate::util::secrets;
use crate::util::tool::{self, Tool};

/// So that Helm's own timeout comes first, and says what it was waiting for.
const TIME_TO_REPORT: Duration = Duration::from_secs(10);

/// The subfolder of a cluster's that keeps what the commands for values printed.
const PRINTED: &str = "printed";

/// Learns those values in a process that takes a kept cluster over, since the operator may log them.
pub fn recall_secrets(cluster: &Cluster) -> Result<(), Error> {
    for file in fs::read_dir(cluster.dir.join(PRINTED)).into_iter().flatten().flatten() {
        secrets::add(&fs::read_to_string(file.path()).map_err(|error| Error::Io(file.path(), error))?);
    }
    Ok(())
}

fn helm(cluster: &Cluster, step: &Install) -> Tool {
    // Helm also takes its server from the environment, which may point at someone's real cluster.
    let tool =
        Tool::new("helm").env("HELM_KUBECONTEXT", "").env("HELM_KUBEAPISERVER", "").env("HELM_KUBETOKEN", "");
    tool.env("KUBECONFIG", &cluster.kubeconfig).within(step.timeout + TIME_TO_REPORT)
}

/// Gives the objects of the release.
pub(super) async fn install(cluster: &Cluster, step: &Install, chart: &Helm) -> Result<Vec<Locator>, Error> {
    let (helm, namespace) = (|| helm(cluster, step), format!("--namespace={}", step.namespace));
    let folder = tempfile::tempdir_in(&cluster.dir).map_err(|error| Error::Io(cluster.dir.clone(), error))?;
    let mut local = PathBuf::from(&chart.chart);
    if !local.is_absolute() {
        let option =
            |name: &str, value: &Option<String>| value.as_ref().map(|value| format!("--{name}={value}"));
        let source = || option("repo", &chart.repo).into_iter().chain(option("version", &chart.version));
        let pull = || {
            helm()
                .args(["pull", "--destination"])
                .arg(folder.path())
                .args(source())
                .args(["--", &chart.chart])
        };
        tool::download(pull).await?;
        local = only_file(folder.path())?;
    }
    if helm().args(["list", "--short", &namespace]).run().await?.lines().any(|it| it == chart.release) {
        if local.is_dir() {
            helm().args(["package", "--destination"]).arg(folder.path()).arg(&local).run().await?;
            local = only_file(folder.path())?;
        }
        // Helm installs what is in a chart's crds folder, but never upgrades it.
        for (name, text) in definitions(&local).map_err(|error| Error::Io(local.clone(), error))? {
            apply(cluster, step, parse(&name, &text)?).await?;
        }
    }

    // Helm 4 would apply on the server, which refuses the empty fields that many charts leave, and where the placement
    // below takes over two fields of each workload.
    let is_helm_3 = helm().args(["version", "--short"]).run().await?.starts_with("v3.");
    helm()
        .args([
            "upgrade",
            "--install",
            &namespace,
            "--values=-",
            &format!("--timeout={}ms", step.timeout.as_millis()),
        ])
        .args((!is_helm_3).then_some("--server-side=false"))
        .args(["--", &chart.release])
        .arg(&local)
        .input(values(cluster, step, chart).await?.to_string())
        .run()
        .await?;

    let manifest = helm().args(["get", "manifest", &namespace, "--", &chart.release]).run().await?;
    let mut placed = Vec::new();
    for mut object in if manifest.is_empty() { Vec::new() } else { parse(&chart.chart, &manifest)? } {
        let locator = Locator::of(&object, &step.namespace);
        // Not every chart has a value for placement, so it is patched in afterwards.
        if let Some(pod) =
            object.pointer_mut("/spec/template/spec").filter(|_| MOVABLE.contains(&locator.kind.as_str()))
        {
            place_on_control_plane(pod);
            let placement = json!({"nodeSelector": pod["nodeSelector"], "tolerations": pod["tolerations"]});
            k8s::merge(&cluster.client, &locator, &json!({"spec": {"template": {"spec": placement}}}))
                .await?;
        }
        placed.push(locator);
    }
    Ok(placed)
}

fn only_file(folder: &Path) -> Result<PathBuf, Error> {
    let first =
        fs::read_dir(folder).and_then(|mut all| all.next().unwrap_or(Err(io::ErrorKind::NotFound.into())));
    first.map(|entry| entry.path()).map_err(|error| Error::Io(folder.to_owned(), error))
}

/// The name and text of each file in the `crds` folders of a packaged chart. `helm show crds` of Helm 3 would run
/// them together.
fn definitions(package: &Path) -> io::Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for entry in tar::Archive::new(GzDecoder::new(File::open(package)?)).entries()? {
        let entry = entry?;
        let name = entry.path()?.display().to_string();
        if is_definition(&name) {
            files.push((name, io::read_to_string(entry)?));
        }
    }
    Ok(files)
}

/// Whether it is a manifest under `CHART/crds/`, or the same of a chart in `CHART/charts/`.
fn is_definition(path: &str) -> bool {
    match path.splitn(3, '/').collect::<Vec<_>>()[..] {
        [_, "crds", file] => {
            [".yaml", ".yml", ".json"].iter().any(|ending| file.to_lowercase().ends_with(ending))
        }
        [_, "charts", inner] => is_definition(inner),
        _ => false,
    }
}

/// The profile's values, with those that its commands print.
async fn values(cluster: &Cluster, step: &Install, chart: &Helm) -> Result<Value, Error> {
    let mut values = chart.values.clone();
    for (path, words) in &chart.value_commands {
        let Some((program, args)) = words.split_first() else { continue };
        let system = Api::<Namespace>::all(cluster.client.clone()).get("kube-system").await;
        let id = system.map_err(k8s::during("read the cluster's ID"))?.uid().unwrap_or_default();
        let command = Tool::new(program).args(args).called(program).within(step.timeout);
        let printed =
            command.env("KUBECONFIG", &cluster.kubeconfig).env("QUORATE_CLUSTER_ID", id).run().await?;
        secrets::add(&printed);
        let folder = cluster.dir.join(PRINTED);
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join(crate::util::digest(&printed)), &printed))
            .map_err(|error| Error::Io(folder, error))?;
        *path.split('.').fold(&mut values, |parent, key| {
            if !parent.is_object() {
                *parent = json!({});
            }
            &mut parent[key]
        }) = printed.into();
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_those_of_the_chart_and_of_the_charts_in_it() {
        let found =
            ["op/crds/a.yaml", "op/crds/v1/a.json", "op/charts/db/crds/a.yml", "op/charts/crds/crds/a.yaml"];
        let passed_over = [
            "op/crds/README.md",
            "op/templates/crds/a.yaml",
            "op/charts/crds/templates/a.yaml",
            "crds/a.yaml",
        ];
        assert!(found.into_iter().all(is_definition));
        assert!(!passed_over.into_iter().any(is_definition));
    }
}
