//! Watching pods, claims, nodes, leases, budgets, events, Secrets and the store's resource.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::{ConfigMap, Event as KubeEvent, Node, PersistentVolumeClaim, Pod, Secret};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::DynamicObject;
use kube::runtime::watcher;
use kube::{Api, Client, Resource, ResourceExt};
use quorate_evidence::{Event, PodRef};
use quorate_plan::{Members, NodesList};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::exits::Exits;
use super::logs::Logs;
use crate::cluster::Cluster;
use crate::k8s::views::{budget_view, claim_view, event_view, lease_view, node_view, pod_view};
use crate::k8s::{self, Locator};
use crate::record::{Recorder, TaskGroup};
use crate::util::secrets::add_from_secret;

/// Starts the observers of everything that Kubernetes says about the store's namespace and the nodes.
pub fn watch_cluster(tasks: &TaskGroup, cluster: &Cluster, namespace: &str, members: Members) {
    let client = || cluster.client.clone();
    if let Some(NodesList { config_map, key }) = members.nodes.clone() {
        let hosts = move |it: &ConfigMap| {
            let entries =
                it.data.as_ref()?.get(&key)?.split(',').map(str::trim).filter(|entry| !entry.is_empty());
            Some(Event::NodesList(
                entries.map(|entry| entry.split(':').next().unwrap_or(entry).to_owned()).collect(),
            ))
        };
        let name = format!("metadata.name={config_map}");
        follow(tasks, "the nodes list", Api::namespaced(client(), namespace), &name, hosts, |_| None);
    }
    let replicas = |it: &StatefulSet| {
        Some(Event::Replicas { of: it.name_any(), count: it.spec.as_ref()?.replicas?.unsigned_abs() })
    };
    follow(tasks, "statefulsets", Api::namespaced(client(), namespace), "", replicas, |_| None);
    let logs = Logs::new(tasks, client());

    let (pods, store_logs) = (Api::<Pod>::namespaced(client(), namespace), logs.clone());
    let pod_changed = move |pod: &Pod| {
        store_logs.follow(pod);
        Some(Event::Pod(pod_view(pod, &members)))
    };
    follow(tasks, "pods", pods, "", pod_changed, |pod| Some(Event::PodGone(pod)));
    let node = |it: &Node| Some(Event::Node(node_view(it)));
    follow(tasks, "nodes", Api::all(client()), "", node, |it| Some(Event::NodeGone(it.name)));
    let leases = Api::<Lease>::namespaced(client(), "kube-node-lease");
    follow(tasks, "leases", leases, "", |it| lease_view(it).map(Event::Lease), |_| None);
    let budgets = Api::<PodDisruptionBudget>::namespaced(client(), namespace);
    let budget = |it: &PodDisruptionBudget| Some(Event::Budget(budget_view(it)));
    follow(tasks, "budgets", budgets, "", budget, |it| Some(Event::BudgetGone(it.name)));

    let claims = Api::<PersistentVolumeClaim>::namespaced(client(), namespace);
    let claim = |it: &PersistentVolumeClaim| Some(Event::Claim(claim_view(it)));
    follow(tasks, "claims", claims, "", claim, |it| Some(Event::ClaimGone(it.name)));
    let event = |it: &KubeEvent| Some(Event::Kube(event_view(it)));
    follow(tasks, "events", Api::namespaced(client(), namespace), "", event, |_| None);
    // Events about nodes are kept in `default`, where those of earlier scenarios still lie.
    let since =
        std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH).map_or(0, |time| time.as_secs());
    let recent = move |it: &KubeEvent| {
        it.last_timestamp.as_ref().is_none_or(|time| time.0.as_second().unsigned_abs() >= since)
    };
    let node_event = move |it: &KubeEvent| event(it).filter(|_| recent(it));
    let events = Api::namespaced(client(), "default");
    follow(tasks, "node events", events, "involvedObject.kind=Node", node_event, |_| None);

    for namespace in cluster.facts.operator_namespaces.iter().map(String::as_str).chain([namespace]) {
        let found = |secret: &Secret| {
            secret.data.iter().flatten().for_each(|(key, value)| add_from_secret(key, &value.0));
            None
        };
        let (watch, secrets) = (format!("secrets in {namespace}"), Api::namespaced(client(), namespace));
        follow(tasks, &watch, secrets, "type!=helm.sh/release.v1", found, |_| None);
    }
    for namespace in &cluster.facts.operator_namespaces {
        let (logs, exits) = (logs.clone(), Exits::new(tasks, client()));
        let watch = format!("pods in {namespace}");
        let changed = {
            let watch = watch.clone();
            move |pod: &Pod| {
                logs.follow(pod);
                exits.note(pod);
                Some(Event::OperatorPod { name: pod.name_any(), watch: watch.clone() })
            }
        };
        follow(tasks, &watch, Api::namespaced(client(), namespace), "", changed, |_| None);
    }
}

/// Starts the observer of the status of the store's resource.
pub async fn watch_resource(
    tasks: &TaskGroup,
    client: &Client,
    resource: &Locator,
) -> Result<(), k8s::Error> {
    let status = |it: &DynamicObject| it.data.get("status").cloned().map(Event::Status);
    let name = format!("metadata.name={}", resource.name);
    follow(tasks, "the resource", resource.api(client).await?, &name, status, |_| {
        Some(Event::Status(Value::Null))
    });
    Ok(())
}

/// Records each change that shows in an object's event, each disappearance, and when the watch is blind.
pub(super) fn follow<K: Resource + Clone + DeserializeOwned + Debug + Send + 'static>(
    tasks: &TaskGroup,
    of: &str,
    api: Api<K>,
    fields: &str,
    changed: impl Fn(&K) -> Option<Event> + Send + 'static,
    gone: impl Fn(PodRef) -> Option<Event> + Send + 'static,
) {
    let (of, config) = (of.to_owned(), watcher::Config::default().fields(fields));
    let mut known = Known { recorder: Arc::clone(&tasks.recorder), last: BTreeMap::new() };
    let identity = |object: &K| PodRef { name: object.name_any(), uid: object.uid().unwrap_or_default() };
    tasks.spawn(async move {
        loop {
            let (mut changes, mut listed) = (pin!(watcher(api.clone(), config.clone())), BTreeSet::new());
            // After an error the watch starts over with a list, whose end shows that it sees again.
            let broken = loop {
                match changes.next().await {
                    Some(Ok(watcher::Event::Init)) => listed.clear(),
                    Some(Ok(watcher::Event::InitApply(object))) => {
                        listed.insert(identity(&object));
                        // A namesake that went unseen must go first: some objects are recorded by name alone.
                        known.forget(|it| it.name == object.name_any() && *it != identity(&object), &gone);
                        known.note(identity(&object), changed(&object));
                    }
                    Some(Ok(watcher::Event::InitDone)) => {
                        known.forget(|it| !listed.contains(it), &gone);
                        known.recorder.event(Event::Watch { of: of.clone(), broken: None });
                    }
                    Some(Ok(watcher::Event::Apply(object))) => {
                        known.note(identity(&object), changed(&object))
                    }
                    Some(Ok(watcher::Event::Delete(object))) => {
                        known.forget(|it| *it == identity(&object), &gone)
                    }
                    Some(Err(error)) => break crate::util::chain(&error),
                    None => break "the watch ended".to_owned(),
                }
            };
            known.recorder.event(Event::Watch { of: of.clone(), broken: Some(broken) });
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    });
}

/// The last event recorded for each object.
struct Known {
    recorder: Arc<Recorder>,
    last: BTreeMap<PodRef, Event>,
}

impl Known {
    fn note(&mut self, object: PodRef, event: Option<Event>) {
        if let Some(event) = event.filter(|event| self.last.get(&object) != Some(event)) {
            self.recorder.event(event.clone());
            self.last.insert(object, event);
        }
    }

    fn forget(&mut self, which: impl Fn(&PodRef) -> bool, gone: &impl Fn(PodRef) -> Option<Event>) {
        let forgotten = self.last.extract_if(.., |object, _| which(object));
        forgotten.filter_map(|(object, _)| gone(object)).for_each(|event| self.recorder.event(event));
    }
}
