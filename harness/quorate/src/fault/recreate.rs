//! `recreate`: the store's resource is deleted and made again. A restore is the same, with a request in between.

use std::collections::BTreeSet;
use std::time::Duration;

use backon::Retryable;
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::api::DeleteParams;
use kube::runtime::wait::{await_condition, conditions};
use kube::{Api, ResourceExt};
use quorate_evidence::Event;
use quorate_judge::State;
use quorate_plan::action::Recreate;
use quorate_plan::{Ask, Procedure};
use serde_json::json;
use tokio::time::timeout;

use super::ask::{Answer, lacking_health};
use super::{Confirmed, Error, Fault, StepContext, Victims};
use crate::k8s::{self, during};
use crate::store::SENTINEL;
use crate::util::{polling, random_token};

impl Fault for Recreate {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (fault, within) = (cx.start(self, victims(cx), None)?, cx.scaled_timeout(self.timeout.0));
        let answer = again(cx, self.delete_claims, None, &Procedure::default(), within).await?;
        let fault = fault.confirm_by_answer();
        cx.record_answer(fault.id(), "deleting the store and making it again".to_owned(), within, answer);
        Ok(fault)
    }
}

pub(super) fn victims(cx: &StepContext<'_>) -> Victims {
    let (pods, declared) =
        cx.recorder.state(|state| (Vec::from_iter(state.member_pods().cloned()), state.declared()));
    let mut victims = Victims::members(&pods);
    victims.0.asked = Some(declared as u32);
    victims
}

/// Deletes the store, and brings it back by a procedure. The clients rest in between.
pub(super) async fn again(
    cx: &StepContext<'_>,
    with_claims: bool,
    backup: Option<u32>,
    procedure: &Procedure,
    within: Duration,
) -> Result<Answer, Error> {
    cx.recorder.event(Event::StoreDeleted);
    let answer = match delete(cx, with_claims, within).await? {
        Answer::Done => make(cx, procedure, within).await?,
        unfinished => unfinished,
    };
    // It may be empty now. `restored` judges that, and the other checks start afresh.
    match plant_sentinel(cx).await {
        Err(cause) if answer == Answer::Done => {
            return Err(Error::Unfinished(format!("the new store took no write: {cause}")));
        }
        _ => {}
    }
    cx.recorder.event(Event::StoreReturned { backup });
    Ok(answer)
}

/// A member may call itself healthy a moment before it takes writes.
async fn plant_sentinel(cx: &StepContext<'_>) -> Result<(), String> {
    let plant = async || {
        let leader =
            cx.recorder.state(|state| state.leader().map(|pod| pod.uid.clone())).ok_or("it has no leader")?;
        let member =
            cx.registry.members().into_iter().find(|it| it.pod.uid == leader).ok_or("its leader has gone")?;
        member
            .client
            .put(SENTINEL.to_owned(), random_token().into())
            .await
            .map(drop)
            .map_err(|failure| failure.cause)
    };
    plant.retry(polling(500, 20)).await
}

async fn delete(cx: &StepContext<'_>, with_claims: bool, within: Duration) -> Result<Answer, Error> {
    let (resource, params) = (cx.locate(None), DeleteParams::background());
    let api = resource.api(&cx.cluster.client).await?;
    let stored = api.get(&resource.name).await.map_err(during(format!("read {resource}")))?;
    api.delete(&resource.name, &params).await.map_err(during(format!("delete {resource}")))?;
    let uid = stored.uid().unwrap_or_default();
    match timeout(within, await_condition(api, &resource.name, conditions::is_deleted(&uid))).await {
        Ok(gone) => {
            drop(gone.map_err(|error| Error::Unfinished(format!("cannot watch {resource}: {error}")))?)
        }
        Err(_) => return Ok(Answer::Unfinished(format!("{resource} was still there"))),
    }
    let lingering =
        |state: &State| state.member_pods().next().map(|pod| format!("the pod {} was still there", pod.name));
    let answer = cx.await_state(within, lingering).await;
    if answer != Answer::Done || !with_claims {
        return Ok(answer);
    }

    let claims = |state: &State| BTreeSet::from_iter(state.claims().map(|claim| claim.name.clone()));
    try_join_all(cx.recorder.state(claims).iter().map(|name| delete_claim(cx, name)).collect::<Vec<_>>())
        .await?;
    let lingering =
        |state: &State| claims(state).first().map(|name| format!("the claim {name} was still there"));
    Ok(cx.await_state(within, lingering).await)
}

pub(super) async fn delete_claim(cx: &StepContext<'_>, name: &str) -> Result<(), Error> {
    let api = Api::<PersistentVolumeClaim>::namespaced(cx.cluster.client.clone(), cx.namespace);
    Ok(k8s::unless_gone(
        api.delete(name, &DeleteParams::default()).await,
        format!("delete the claim {name}"),
    )?)
}

/// A request makes the resource by itself. Otherwise it is made as at the start, but with the size that it had last.
async fn make(cx: &StepContext<'_>, procedure: &Procedure, within: Duration) -> Result<Answer, Error> {
    let mut resource = cx.profile.resource.clone();
    let size = cx.profile.size_field.as_ref().and_then(|pointer| resource.pointer_mut(pointer));
    size.into_iter().for_each(|size| *size = json!(cx.recorder.state(State::declared)));
    let object = match &procedure.ask {
        Some(Ask::Request(request)) => request.clone(),
        Some(Ask::Patch(fields)) => {
            json_patch::merge(&mut resource, fields);
            resource
        }
        None => resource,
    };
    let procedure = Procedure { ask: Some(Ask::Request(object)), ..procedure.clone() };
    cx.ask_until(&procedure, within, lacking_health).await
}
