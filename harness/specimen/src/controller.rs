//! Starts the operator, and wires the stages of a pass together.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{Patch, PatchParams};
use kube::runtime::controller::{Action as Next, Controller};
use kube::runtime::reflector::ObjectRef;
use kube::runtime::wait::{Condition, conditions};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Config, CustomResourceExt, ResourceExt};
use tokio::time::timeout;
use tracing::{debug, info, warn};

use crate::act::Actor;
use crate::decide::decide;
use crate::expand::{self, EtcdExpansion, Expanding};
use crate::observe::observe;
use crate::resources::{CLUSTER_LABEL, EtcdCluster, EtcdMember, MANAGER};
use crate::{Error, budget, cache, defragment, overreact, standbys, status};

/// After a step that worked. A change in etcd raises no event to prompt the next one.
const AT_ONCE: Duration = Duration::from_millis(50);
const WHILE_BUSY: Duration = Duration::from_millis(500);
const WHEN_SETTLED: Duration = Duration::from_secs(2);
/// Passes over one cluster never overlap, so a hung call would stop them all.
const PASS_DEADLINE: Duration = Duration::from_secs(20);
const INSTALL_DEADLINE: Duration = Duration::from_secs(60);

/// Installs the resource definitions, and then operates every namespace's clusters until SIGTERM.
///
/// # Errors
///
/// Outside a pod, or if a definition cannot be installed. Later trouble is logged and retried.
pub async fn run() -> Result<(), Error> {
    let client = Client::try_from(Config::incluster()?)?;
    // In this order, so that whoever waits for the cluster's definition can count on all.
    tokio::try_join!(install(&client, EtcdMember::crd()), install(&client, EtcdExpansion::crd()))?;
    install(&client, EtcdCluster::crd()).await?;

    info!("watching all namespaces");
    let ours = watcher::Config::default().labels(CLUSTER_LABEL);
    Controller::new(Api::<EtcdCluster>::all(client.clone()), watcher::Config::default())
        .owns(Api::<EtcdMember>::all(client.clone()), ours.clone())
        .watches(Api::<Pod>::all(client.clone()), ours, |pod| {
            Some(ObjectRef::new(pod.labels().get(CLUSTER_LABEL)?).within(&pod.namespace()?))
        })
        .watches(Api::<EtcdExpansion>::all(client.clone()), watcher::Config::default(), |request| {
            Some(ObjectRef::new(&request.spec.cluster).within(&request.namespace()?))
        })
        .shutdown_on_signal()
        .run(reconcile, retry, Arc::new(client))
        .for_each(|outcome| async move {
            match outcome {
                Err(kube::runtime::controller::Error::QueueError(error)) => warn!(%error, "watch failed"),
                Err(error) => debug!(%error, "no pass"),
                Ok(_) => {}
            }
        })
        .await;
    Ok(())
}

async fn install(client: &Client, definition: CustomResourceDefinition) -> Result<(), Error> {
    let api = Api::<CustomResourceDefinition>::all(client.clone());
    let name = definition.name_any();
    api.patch(&name, &PatchParams::apply(MANAGER).force(), &Patch::Apply(definition)).await?;

    let only = watcher::Config::default().fields(&format!("metadata.name={name}"));
    let established = watcher(api, only).default_backoff().applied_objects().any(|seen| async move {
        seen.is_ok_and(|definition| conditions::is_crd_established().matches_object(Some(&definition)))
    });
    match timeout(INSTALL_DEADLINE, established).await {
        Ok(true) => Ok(()),
        _ => Err(Error::Unusable { name, problem: "was not established" }),
    }
}

async fn reconcile(cached: Arc<EtcdCluster>, client: Arc<Client>) -> Result<Next, Error> {
    timeout(PASS_DEADLINE, pass(&client, &cached)).await.map_err(|_| Error::Timeout("a pass"))?
}

fn retry(_: Arc<EtcdCluster>, error: &Error, _: Arc<Client>) -> Next {
    warn!(%error, "pass failed");
    overreact::note(error);
    Next::requeue(WHILE_BUSY)
}

async fn pass(client: &Client, cached: &EtcdCluster) -> Result<Next, Error> {
    // A cached status could reuse a member's name, or found the cluster again.
    let clusters = Api::<EtcdCluster>::namespaced(client.clone(), &cached.namespace().unwrap_or_default());
    let cluster = clusters.get_opt(&cached.name_any()).await?;
    let Some(cluster) = cluster.filter(|cluster| cluster.metadata.deletion_timestamp.is_none()) else {
        return Ok(Next::await_change());
    };
    let view = observe(client, &cluster).await?;
    let actor = Actor { client, cluster: &cluster, view: &view };

    // The budget comes before the status, so that a ready cluster is a guarded one.
    if let Err(error) = budget::sync(client, &cluster, &view).await {
        warn!(%error, "could not apply the budget");
    }
    // The status comes before the actions, so that the founding is on record before anyone joins.
    let status = status::of(&cluster, &view);
    if cluster.status.as_ref() != Some(&status) {
        actor.set_status(&status).await?;
    }

    standbys::sync(&actor).await?;
    defragment::on_request(&actor).await?;
    let expanding = expand::advance(&actor).await?;
    if expanding == Expanding::MembersStopped {
        return Ok(Next::requeue(WHILE_BUSY));
    }
    let restarts = overreact::restarts(&view, &cluster.namespace().unwrap_or_default()).await;
    let actions = if restarts.is_empty() { cache::hurry(&view, decide(&view)) } else { restarts };
    let outcomes = join_all(actions.iter().map(|action| actor.act(action))).await;
    for (action, outcome) in actions.iter().zip(&outcomes) {
        if let Err(error) = outcome {
            warn!(?action, %error, "will try again");
        }
    }
    Ok(Next::requeue(if outcomes.iter().any(Result::is_ok) {
        AT_ONCE
    } else if actions.is_empty() && view.settled() && expanding == Expanding::No {
        WHEN_SETTLED
    } else {
        WHILE_BUSY
    }))
}
