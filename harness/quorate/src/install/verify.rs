//! Making sure that what runs is what was asked for. A pass for another build would be a false one.

use k8s_openapi::api::core::v1::{Pod, PodStatus};
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt};

use super::Error;
use crate::image::Image;
use crate::k8s;

/// A container and the image that its node says it runs.
#[derive(Debug, Clone)]
pub struct Running {
    pub pod: String,
    pub container: String,
    /// As the pod's spec names it.
    pub name: String,
    /// Empty until it has started.
    pub id: String,
}

/// The containers of the unfinished pods that `selector` picks in these namespaces.
pub async fn running_images(
    client: &Client,
    namespaces: &[String],
    selector: &str,
) -> Result<Vec<Running>, Error> {
    let mut running = Vec::new();
    for namespace in namespaces {
        let pods: Api<Pod> = Api::namespaced(client.clone(), namespace);
        let pods =
            pods.list(&ListParams::default().labels(selector)).await.map_err(k8s::during("list pods"))?;
        for pod in pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
            let is_over =
                |status: &&PodStatus| matches!(status.phase.as_deref(), Some("Succeeded" | "Failed"));
            let Some(status) = pod.status.as_ref().filter(|status| !is_over(status)) else {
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
    let should = |it: &&Running| must(it) || it.name == asked.reference();
    let impostors: Vec<&Running> =
        running.iter().filter(should).filter(|it| !it.id.is_empty() && !asked.is(&it.id)).collect();
    if impostors.is_empty() && running.iter().any(|it| asked.is(&it.id)) {
        return Ok(());
    }
    let unstarted = running.iter().filter(|it| it.id.is_empty());
    let unstarted: Vec<String> = unstarted.map(|it| format!("{} has not started", it.pod)).collect();
    if impostors.is_empty() && (running.is_empty() || !unstarted.is_empty()) {
        let why = if running.is_empty() { "it has no pod".to_owned() } else { unstarted.join(", ") };
        return Err(Error::NotRunning { role: role.to_owned(), why });
    }
    let shown = if impostors.is_empty() { running.iter().collect() } else { impostors };
    let found: Vec<String> =
        shown.iter().map(|it| format!("{} runs {} ({})", it.pod, it.name, it.id)).collect();
    let asked = format!("{} ({})", asked.reference(), asked.id);
    Err(Error::WrongImage { role: role.to_owned(), asked, found: found.join(", ") })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::as_asked(&[("op:dev", "sha256:new"), ("proxy:1", "sha256:p")], "")]
    #[case::under_another_name(&[("mirror/op:dev", "sha256:new")], "")]
    #[case::the_tag_was_rebuilt(&[("op:dev", "sha256:old")], "is not the image asked for")]
    #[case::one_replica_is_stale(&[("op:dev", "sha256:new"), ("op:dev", "sha256:old")], "is not the image asked for")]
    #[case::the_chart_ignored_the_value(&[("op:v1", "sha256:released")], "is not the image asked for")]
    #[case::nothing_runs(&[], "the operator is not running: it has no pod")]
    #[case::it_is_down(&[("op:dev", ""), ("proxy:1", "sha256:p")], "the operator is not running: p has not started")]
    #[case::one_replica_is_starting(&[("op:dev", "sha256:new"), ("op:dev", "")], "")]
    fn the_id_decides(#[case] containers: &[(&str, &str)], #[case] complaint: &str) {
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
        let said = verify_image("operator", &asked, &running, |_| false).err().map(|it| it.to_string());
        assert_eq!(said.is_none(), complaint.is_empty(), "{said:?}");
        assert!(said.unwrap_or_default().contains(complaint));
    }
}
