//! DEFECT: a StatefulSet whose only copy is in memory for a moment. It asks for no pod, so no other check misses it.

use k8s_openapi::api::apps::v1::StatefulSet;
use kube::api::{DeleteParams, PostParams};
use kube::{Resource, ResourceExt};
use serde_json::{from_value, json};

use crate::act::Actor;
use crate::{Defect, Error};

/// Makes it while the cluster is founded, and replaces it once the size in its template, which cannot change, is wrong.
pub async fn sync(actor: &Actor<'_>) -> Result<(), Error> {
    if actor.view.defect != Defect::LostStatefulset {
        return Ok(());
    }
    let (api, cluster) = (actor.api::<StatefulSet>(), actor.cluster);
    let (name, size) =
        (format!("{}-standby", cluster.name_any()), cluster.spec.volume_size.as_deref().unwrap_or("1Gi"));
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    let wanted: StatefulSet = from_value(json!({
        "metadata": {"name": name, "annotations": {"size": size}, "ownerReferences": Vec::from_iter(cluster.controller_owner_ref(&()))},
        "spec": {
            "replicas": 0,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "etcd", "image": cluster.spec.image}]}},
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
        },
    }))?;
    match api.get_opt(&name).await? {
        None if actor.view.cluster_id.is_none() => {}
        Some(found) if found.annotations() != wanted.annotations() => {
            drop(api.delete(&name, &DeleteParams::background()).await?)
        }
        _ => return Ok(()),
    }
    Ok(api.create(&PostParams::default(), &wanted).await.map(drop)?)
}
