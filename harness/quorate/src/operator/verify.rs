//! Making sure that what runs is what was asked for. A pass for another build would be a false one.

use k8s_openapi::api::core::v1::Pod;
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt};

use super::Error;
use crate::api;
use crate::image::Image;

/// A container and the image that its node says it runs.
#[derive(Debug, Clone)]
pub struct Running {
    pub pod: String,
    pub container: String,
    /// As the pod's spec names it.
    pub name: String,
    pub id: String,
}

/// The running containers of the pods that `selector` picks in these namespaces.
pub async fn running_images(
    client: &Client,
    namespaces: &[String],
    selector: &str,
) -> Result<Vec<Running>, Error> {
    let mut running = Vec::new();
    for namespace in namespaces {
        let pods: Api<Pod> = Api::namespaced(client.clone(), namespace);
        let pods =
            pods.list(&ListParams::default().labels(selector)).await.map_err(api::during("list pods"))?;
        for pod in pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
            let Some(status) = pod.status.as_ref().filter(|it| it.phase.as_deref() == Some("Running")) else {
                continue;
            };
            for container in pod.spec.iter().flat_map(|spec| &spec.containers) {
                let state = status.container_statuses.iter().flatten().find(|it| it.name == container.name);
                running.push(Running {
                    pod: pod.name_any(),
                    container: container.name.clone(),
                    name: container.image.clone().unwrap_or_default(),
                    id: state.map(|it| it.image_id.clone()).unwrap_or_default(),
                });
            }
        }
    }
    Ok(running)
}

/// Some container must run `asked`, and so must each that `must` picks or that names it.
pub fn verify_image(
    role: &str,
    asked: &Image,
    running: &[Running],
    must: impl Fn(&Running) -> bool,
) -> Result<(), Error> {
    let impostors: Vec<&Running> =
        running.iter().filter(|it| (must(it) || it.name == asked.reference()) && !asked.is(&it.id)).collect();
    if impostors.is_empty() && running.iter().any(|it| asked.is(&it.id)) {
        return Ok(());
    }
    let shown = if impostors.is_empty() { running.iter().collect() } else { impostors };
    let found: Vec<String> =
        shown.iter().map(|it| format!("{} runs {} ({})", it.pod, it.name, it.id)).collect();
    Err(Error::WrongImage {
        role: role.to_owned(),
        asked: format!("{} ({})", asked.reference(), asked.id),
        found: if found.is_empty() { "nothing is running".to_owned() } else { found.join(", ") },
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::as_asked(&[("op:dev", "sha256:new"), ("proxy:1", "sha256:p")], true)]
    #[case::under_another_name(&[("mirror/op:dev", "sha256:new")], true)]
    #[case::the_tag_was_rebuilt(&[("op:dev", "sha256:old")], false)]
    #[case::one_replica_is_stale(&[("op:dev", "sha256:new"), ("op:dev", "sha256:old")], false)]
    #[case::the_chart_ignored_the_value(&[("op:v1", "sha256:released")], false)]
    #[case::nothing_runs(&[], false)]
    fn the_id_decides(#[case] containers: &[(&str, &str)], #[case] accepted: bool) {
        let asked = Image {
            name: crate::image::split("op:dev"),
            id: "sha256:new".into(),
            manifests: vec![],
            archive: "".into(),
        };
        let container = |(name, id): &(&str, &str)| Running {
            pod: "p".into(),
            container: "c".into(),
            name: name.to_string(),
            id: id.to_string(),
        };
        let running: Vec<Running> = containers.iter().map(container).collect();
        assert_eq!(verify_image("operator", &asked, &running, |_| false).is_ok(), accepted);
    }
}
