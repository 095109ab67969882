//! Bringing a case about on a real cluster, and taking it away again.

use std::process::Stdio;
use std::time::Duration;

use k8s_openapi::api::core::v1::{Namespace, Node, Pod, ServiceAccount};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, Patch};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, from_value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::generate::{Case, Images, Life, Owner};

pub struct Stage {
    pub client: Client,
    pub cluster: String,
    pub images: Images,
}

async fn until(what: &str, holds: impl AsyncFn() -> bool) {
    for _ in 0..360 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    panic!("it never came about that {what}");
}

pub fn is_ready(pod: &Value) -> bool {
    pod["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|it| it["type"] == "Ready" && it["status"] == "True")
}

fn has_reached(pod: &Value, life: Life) -> bool {
    let (phase, container) = (&pod["status"]["phase"], &pod["status"]["containerStatuses"][0]);
    match life {
        Life::Ready | Life::Terminating => is_ready(pod),
        Life::Unready => phase == "Running" && container["ready"] == true,
        Life::Pending => container["state"]["waiting"]["reason"] == "ErrImageNeverPull",
        Life::Succeeded => phase == "Succeeded",
        Life::Failed => phase == "Failed",
    }
}

impl Stage {
    pub fn worker(&self) -> String {
        format!("{}-worker", self.cluster)
    }

    /// The node's kubectl, which is of the server's version. Gives whether it succeeded, and all that it said.
    pub async fn kubectl(&self, args: &[&str]) -> (bool, String) {
        let node = format!("{}-control-plane", self.cluster);
        let mut command = Command::new("docker");
        command.args(["exec", &node, "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"]).args(args);
        let output = command.output().await.unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    pub async fn pods(&self, case: &Case) -> Vec<Value> {
        let pods = Api::<Pod>::namespaced(self.client.clone(), &case.name).list(&Default::default()).await;
        pods.unwrap().iter().map(|pod| json!(pod)).collect()
    }

    fn api(&self, case: &Case, version: &str, kind: &str) -> Api<DynamicObject> {
        let (group, version) = version.split_once('/').unwrap_or(("", version));
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
        Api::namespaced_with(self.client.clone(), &case.name, &kind)
    }

    async fn create(&self, case: &Case, object: &Value) {
        let api = self.api(case, object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
        api.create(&Default::default(), &from_value(object.clone()).unwrap()).await.unwrap();
    }

    async fn on_worker(&self, script: &str, input: &str) {
        let mut command = Command::new("docker");
        command.args(["exec", "--interactive", &self.worker(), "sh", "-ec", script]).stdin(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        assert!(child.wait().await.unwrap().success());
    }

    async fn label_worker(&self, case: &Case, value: Option<&str>) {
        let patch = Patch::Merge(json!({"metadata": {"labels": {&case.name: value}}}));
        Api::<Node>::all(self.client.clone())
            .patch(&self.worker(), &Default::default(), &patch)
            .await
            .unwrap();
    }

    /// Returns once nothing about the case will change by itself, and no replacement can be scheduled.
    pub async fn set_up(&self, case: &Case) {
        let (client, name) = (|| self.client.clone(), &case.name);
        let namespaces = Api::<Namespace>::all(client());
        namespaces
            .create(&Default::default(), &from_value(json!({"metadata": {"name": name}})).unwrap())
            .await
            .unwrap();
        let accounts = Api::<ServiceAccount>::namespaced(client(), name);
        until(&format!("{name} has an account"), async || accounts.get("default").await.is_ok()).await;
        self.label_worker(case, Some("open")).await;
        for workload in &case.workloads {
            let manifest = workload.manifest(name, &self.images);
            if workload.owner == Owner::Mirror {
                let file = format!("/etc/kubernetes/manifests/{name}-{}.json", workload.name);
                self.on_worker(&format!("cat >/{name}.new; mv /{name}.new {file}"), &manifest.to_string())
                    .await;
            } else {
                self.create(case, &manifest).await;
            }
        }
        until(&format!("the pods of {case:?} run"), async || {
            let pods = self.pods(case).await;
            case.workloads.iter().all(|workload| {
                let own = pods.iter().filter(|pod| pod["metadata"]["labels"]["app"] == workload.name);
                own.filter(|pod| has_reached(pod, workload.life)).count() == workload.pods
            })
        })
        .await;
        self.label_worker(case, None).await;

        let pods = Api::<Pod>::namespaced(client(), name);
        for workload in case.workloads.iter().filter(|it| it.life == Life::Terminating) {
            pods.delete(&workload.name, &Default::default()).await.unwrap();
            // Stopped, and well past the shorter --skip-wait-for-delete-timeout, which counts whole seconds.
            until(&format!("{name} has a pod that is long terminating"), async || {
                let pod = pods.get(&workload.name).await.unwrap();
                // The kubelet's last word on it, which also moves the timestamp.
                let stopped = pod.metadata.deletion_grace_period_seconds == Some(0);
                let since = pod.metadata.deletion_timestamp.unwrap().0;
                stopped && k8s_openapi::jiff::Timestamp::now().as_second() - since.as_second() > 3
            })
            .await;
        }
        if case.namespace_terminates {
            namespaces.delete(name, &Default::default()).await.unwrap();
        }
        // After the pods, since a pod's change refreshes only one of two budgets that overlap.
        let budgets = Api::<PodDisruptionBudget>::namespaced(client(), name);
        for budget in &case.budgets {
            self.create(case, budget).await;
        }
        until(&format!("the budgets of {name} have a status"), async || {
            let listed = budgets.list(&Default::default()).await.unwrap();
            listed.iter().all(|budget| json!(budget.status)["conditions"].is_array())
        })
        .await;
    }

    /// Frees the node. The namespace stays, since deleting one takes more work than a whole case.
    pub async fn tear_down(&self, case: &Case) {
        if case.workloads.iter().any(|workload| workload.owner == Owner::Mirror) {
            self.on_worker(&format!("rm /etc/kubernetes/manifests/{}-*", case.name), "").await;
        }
        let pods = Api::<Pod>::namespaced(self.client.clone(), &case.name);
        for pod in
            pods.list(&Default::default()).await.unwrap().iter().filter(|it| !it.finalizers().is_empty())
        {
            let release = Patch::Merge(json!({"metadata": {"finalizers": null}}));
            // It may have gone meanwhile.
            let _ = pods.patch(&pod.name_any(), &Default::default(), &release).await;
        }
        let owners = ["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"].map(|kind| ("apps/v1", kind));
        let others = [("batch/v1", "Job"), ("policy/v1", "PodDisruptionBudget"), ("v1", "Pod")];
        for (version, kind) in owners.into_iter().chain(others) {
            let at_once = DeleteParams::background().grace_period(0);
            self.api(case, version, kind).delete_collection(&at_once, &Default::default()).await.unwrap();
        }
    }
}
