//! Growing volumes with no operator: the claims are patched together, and their StatefulSet, whose templates cannot
//! change, is made anew around its pods.

use futures::future::try_join_all;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::Api;
use kube::api::{DeleteParams, ObjectMeta, PostParams};
use kube::runtime::wait::{await_condition, conditions};
use quorate_evidence::{ClaimView, Growth};
use quorate_judge::State;
use quorate_plan::action::Mode;
use quorate_plan::quantity;
use serde_json::json;

use super::expand::Attempt;
use super::{Error, no_target};
use crate::k8s::{self, Locator, during};

pub(super) async fn carry_out(attempt: &Attempt<'_>, with_owner: bool) -> Result<Growth, Error> {
    let Attempt { cx, expand, .. } = attempt;
    let (client, recorder) = (&cx.cluster.client, cx.recorder);
    let claims: Vec<String> = recorder.state(|state| state.claims().map(|it| it.name.clone()).collect());
    if claims.is_empty() {
        return Err(no_target("the claims", "no member has its data on one"));
    }
    let owner = |state: &State| {
        state.member_pods().find_map(|it| Some(it.owner.as_ref()?.strip_prefix("StatefulSet/")?.to_owned()))
    };
    let sets = Api::<StatefulSet>::namespaced(client.clone(), cx.namespace);
    let set = match recorder.state(owner).filter(|_| with_owner) {
        Some(name) => Some(sets.get(&name).await.map_err(during(format!("read the StatefulSet {name}")))?),
        None => None,
    };
    let patch = json!({"spec": {"resources": {"requests": {"storage": quantity(expand.size.0)}}}});
    let locators: Vec<Locator> =
        claims.iter().map(|it| Locator::new("v1", "PersistentVolumeClaim", it, cx.namespace)).collect();
    let patch_all =
        || try_join_all(locators.iter().map(|it| k8s::merge(client, it, &patch)).collect::<Vec<_>>());

    let growth = if expand.mode == Mode::Online {
        patch_all().await?;
        attempt.await_claims(ClaimView::has).await
    } else {
        let set =
            set.as_ref().ok_or_else(|| no_target("a way to stop the members", "no StatefulSet owns them"))?;
        let locator = Locator::of(&json!(set), cx.namespace);
        let scale = async |count: Option<i32>| {
            k8s::merge(client, &locator, &json!({"spec": {"replicas": count}})).await
        };
        scale(Some(0)).await?;
        let grow = async {
            if !recorder.wait_until(attempt.left(), |state| state.member_pods().next().is_none()).await {
                return Ok(Growth::Unfinished("the members did not stop".to_owned()));
            }
            patch_all().await?;
            // Not for their capacity, which needs a pod to mount them.
            Ok::<Growth, Error>(attempt.await_claims(ClaimView::awaits_only_its_node).await)
        };
        match grow.await {
            Ok(Growth::Done) => Growth::Done,
            other => {
                scale(set.spec.as_ref().and_then(|it| it.replicas)).await?;
                return other;
            }
        }
    };
    if let (Growth::Done, Some(set)) = (&growth, set) {
        recreate(attempt, &sets, set, &claims).await?;
        return Ok(attempt.await_claims(ClaimView::has).await);
    }
    Ok(growth)
}

/// With its count from the start, so that no pod is ever surplus.
async fn recreate(
    attempt: &Attempt<'_>,
    sets: &Api<StatefulSet>,
    mut set: StatefulSet,
    claims: &[String],
) -> Result<(), Error> {
    let ObjectMeta { name, uid, labels, annotations, owner_references, .. } = set.metadata;
    let (own, uid) = (name.clone().unwrap_or_default(), uid.unwrap_or_default());
    let deleted = sets.delete(&own, &DeleteParams::orphan()).await;
    deleted.map_err(during(format!("delete the StatefulSet {own}")))?;
    let gone = await_condition(sets.clone(), &own, conditions::is_deleted(&uid));
    if !matches!(tokio::time::timeout(attempt.expand.timeout.0, gone).await, Ok(Ok(_))) {
        return Err(Error::Unfinished(format!("the StatefulSet {own} did not go")));
    }

    (set.metadata, set.status) =
        (ObjectMeta { name, labels, annotations, owner_references, ..ObjectMeta::default() }, None);
    for template in set.spec.iter_mut().flat_map(|spec| spec.volume_claim_templates.iter_mut().flatten()) {
        let prefix = format!("{}-{own}-", template.metadata.name.as_deref().unwrap_or_default());
        if let Some(requests) = template.spec.as_mut().and_then(|it| it.resources.as_mut()?.requests.as_mut())
            && claims.iter().any(|claim| claim.starts_with(&prefix))
        {
            requests.insert("storage".to_owned(), Quantity(quantity(attempt.expand.size.0)));
        }
    }
    // Not an `Api` error, which the caller could take for a refusal of the size.
    let created = sets.create(&PostParams::default(), &set).await;
    created.map(drop).map_err(|error| {
        Error::Unfinished(format!("cannot create the StatefulSet {own} again: {}", k8s::explain(&error)))
    })
}
