//! DEFECT: a cache of pods, and a rollout that trusts it.

use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock, PoisonError};

use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::runtime::reflector::{Store, store};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client};

use crate::Defect;
use crate::decide::{Action, Step};
use crate::resources::CLUSTER_LABEL;
use crate::view::{Member, PodState, View};

/// The members' pods of all clusters, as a watch last had them.
pub async fn pods(client: &Client) -> Vec<Pod> {
    static CACHE: OnceLock<Store<Pod>> = OnceLock::new();
    let cache = CACHE.get_or_init(|| {
        let (cache, writer) = store();
        let changes = watcher(Api::all(client.clone()), watcher::Config::default().labels(CLUSTER_LABEL));
        tokio::spawn(changes.default_backoff().reflect(writer).for_each(async |_| {}));
        cache
    });
    let _ = cache.wait_until_ready().await;
    cache.state().iter().map(|pod| Pod::clone(pod)).collect()
}

/// Replaces the actions with the next restart, once each pod that it has deleted is silent and yet looks Ready. A cache
/// that is up to date never shows that, since a kubelet stops a pod only after the same event.
pub fn hurry(view: &View, actions: Vec<Action>) -> Vec<Action> {
    static DELETED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if view.defect != Defect::CachedPods {
        return actions;
    }
    let mut deleted = DELETED.lock().unwrap_or_else(PoisonError::into_inner);
    let is_back =
        |it: &Member| it.answer.is_none() && it.pod.as_ref().is_some_and(|pod| deleted.contains(&pod.uid));
    let looks_ready = |it: &Member| {
        it.pod.as_ref().is_some_and(|pod| pod.ready && pod.state == PodState::Running)
            && (it.answer.is_some() || is_back(it))
    };
    let is_outdated =
        |it: &Member| it.pod.as_ref().is_some_and(|pod| !pod.current && !deleted.contains(&pod.uid));
    let is_misled = view.members.iter().any(is_back) && view.members.iter().all(looks_ready);
    let next = view.members.iter().rposition(is_outdated).filter(|_| is_misled);
    let actions = next.map_or(actions, |index| vec![Action::Member(index, Step::DeletePod)]);
    for action in &actions {
        if let Action::Member(index, Step::DeletePod) = action {
            deleted.extend(view.members.get(*index).and_then(|it| Some(it.pod.as_ref()?.uid.clone())));
        }
    }
    actions
}
