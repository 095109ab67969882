//! From nothing, or from a saved cluster, to one with its images, its relay and the operator. kind's own work is
//! mostly waiting, so the rest is done meanwhile.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use futures::future::try_join_all;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::storage::v1::StorageClass;
use kube::Api;
use kube::api::ListParams;

use super::boot::{boot, equip, once_up, prime};
use super::populate::{SERVICES, finish, populate, shelter};
use super::revive::revive;
use super::saved::{self, Saved};
use super::{Cluster, ClusterSpec, Error, kind};
use crate::record::Recorder;
use crate::util::owned::{Home, OwnedResources};

pub(super) async fn create(
    home: &Home,
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    saved: Option<Saved>,
    recorder: &Recorder,
) -> Result<Cluster, Error> {
    let creating = format!("creating the cluster {} ({})", owned.name, spec.kind_file.name);
    if let Some(saved) = saved {
        recorder.stage(format!("{creating} from its saved state"));
        let revived = async {
            let cluster = populate(revive(owned, spec, &saved).await?, spec, recorder).await?;
            finish(cluster, spec, recorder).await
        };
        match revived.await {
            // Neither says anything of the saved cluster.
            result @ (Ok(_) | Err(Error::Install(_) | Error::Network(_))) => return result,
            Err(cause) => recorder.stage(format!("building it anew, since {cause}")),
        }
        saved.discard();
        owned.empty().await?;
    } else {
        recorder.stage(creating);
    }

    let booted = OnceLock::new();
    let set_up = async {
        let (cluster, archive) = set_up_control_plane(owned, spec, recorder, &booted).await?;
        Ok::<_, Error>((populate(cluster, spec, recorder).await?, archive))
    };
    // A failure of kind's ends the rest, and is the one to report: it deletes the nodes under it.
    let boot = async { boot(owned, spec).await.map(|()| *booted.get_or_init(|| ())) };
    let ((), set_up) = tokio::try_join!(boot, async { Ok(set_up.await) })?;
    let (cluster, archive) = set_up?;
    let cluster = finish(cluster, spec, recorder).await?;
    if let Some((key, archive)) = saved::key(spec).zip(archive)
        && let Err(error) = save(home, owned, &cluster, &key, archive).await
    {
        tracing::debug!(%error, "cannot save the cluster");
    }
    Ok(cluster)
}

async fn save(
    home: &Home,
    owned: &OwnedResources,
    cluster: &Cluster,
    key: &str,
    control_plane: (String, String),
) -> Result<(), Error> {
    let workers =
        try_join_all(cluster.workers.iter().map(|node| saved::pack(owned, node)).collect::<Vec<_>>());
    saved::publish(home, owned, key, BTreeMap::from_iter(workers.await?.into_iter().chain([control_plane])))
}

/// All that comes before the first installation, and the control plane's files at that point if they can be saved.
async fn set_up_control_plane(
    owned: &OwnedResources,
    spec: &ClusterSpec<'_>,
    recorder: &Recorder,
    booted: &OnceLock<()>,
) -> Result<(Cluster, Option<(String, String)>), Error> {
    prime(owned, spec, booted).await?;
    let cluster = kind::connect_anew(owned, spec, booted).await?;

    recorder.stage("loading images");
    let load = async {
        equip(owned, spec, false, booted).await?;
        equip(owned, spec, true, booted).await?;
        recorder.stage("waiting for the control plane");
        Ok::<(), Error>(())
    };
    let prepare = async {
        // Before the controllers start, or they would start two pods only to replace them.
        let ((namespace, dns), client) = (SERVICES[0], &cluster.client);
        let deployments = Api::<Deployment>::namespaced(client.clone(), namespace);
        let _ = once_up(booted, || deployments.get(dns)).await;
        shelter(&cluster, namespace, dns).await?;

        // The class is the last thing that kind installs. A node image that brings none is only slower.
        let classes = Api::<StorageClass>::all(client.clone());
        let has_class = || async {
            classes
                .list(&ListParams::default())
                .await
                .ok()
                .and_then(|it| it.items.into_iter().next())
                .ok_or(())
        };
        let _ = once_up(booted, has_class).await;
        shelter(&cluster, SERVICES[1].0, SERVICES[1].1).await?;
        Ok(match cluster.control_planes.first().filter(|_| saved::key(spec).is_some()) {
            Some(node) => saved::pack(owned, node)
                .await
                .inspect_err(|error| tracing::debug!(%error, "cannot save"))
                .ok(),
            None => None,
        })
    };
    let ((), archive) = tokio::try_join!(load, prepare)?;
    Ok((cluster, archive))
}
