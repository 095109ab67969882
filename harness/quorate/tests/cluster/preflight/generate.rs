//! Seeded cases: pods, their owners, budgets and kubectl's flags.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

const FINALIZER: &str = "quorate.test/hold";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Owner {
    /// A real controller of this kind makes the pods.
    Real(&'static str),
    /// The pod names a controller, by API version and kind, that does not exist.
    Missing(&'static str, &'static str),
    NotAController,
    Nobody,
    /// The kubelet makes it from a file.
    Mirror,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Life {
    Ready,
    Unready,
    Pending,
    Succeeded,
    Failed,
    Terminating,
}

#[derive(Debug)]
pub struct Workload {
    pub name: String,
    pub owner: Owner,
    pub life: Life,
    pub pods: usize,
    empty_dir: Option<&'static str>,
    finalizer: bool,
}

#[derive(Debug)]
pub struct Case {
    /// Its namespace, the value of its pods' `case` label, and the label that opens the node to its pods.
    pub name: String,
    pub workloads: Vec<Workload>,
    pub budgets: Vec<Value>,
    pub flags: Vec<String>,
    pub namespace_terminates: bool,
}

fn pick<T: Clone>(rng: &mut StdRng, weighted: &[(u32, T)]) -> T {
    weighted.choose_weighted(rng, |it| it.0).unwrap().1.clone()
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (name, namespace_terminates) = (format!("case-{seed}"), rng.random_bool(0.03));
        let mut workloads: Vec<Workload> = (0..rng.random_range(1..=3)).map(|it| workload(rng, it)).collect();
        let mut budgets = pick(rng, &[(1, 0), (6, 1), (2, 2)]);
        if namespace_terminates {
            // All else in it would be deleted.
            budgets = 0;
            for it in &mut workloads {
                (it.owner, it.life, it.pods, it.finalizer) = (Owner::Nobody, Life::Terminating, 1, true);
            }
        }
        let budgets = (0..budgets).map(|index| budget(rng, index, workloads.len())).collect();

        let selector = format!("--pod-selector=case={name}{}", pick(rng, &[(9, ""), (1, ",app!=w1")]));
        let skip = format!("--skip-wait-for-delete-timeout={}", pick(rng, &[(3, 1), (1, 3600)]));
        let flags = [
            (1.0, selector.as_str()),
            (0.85, "--force"),
            (0.7, "--ignore-daemonsets"),
            (0.75, "--delete-emptydir-data"),
            (0.08, "--disable-eviction"),
            (0.3, &skip),
        ];
        let flags =
            flags.into_iter().filter(|(odds, _)| rng.random_bool(*odds)).map(|it| it.1.to_owned()).collect();
        Self { name, workloads, budgets, flags, namespace_terminates }
    }
}

fn workload(rng: &mut StdRng, index: usize) -> Workload {
    use {Life::*, Owner::*};
    let owner = pick(
        rng,
        &[
            (4, Real("Deployment")),
            (3, Real("ReplicaSet")),
            (4, Real("StatefulSet")),
            (1, Real("Job")),
            (2, Real("DaemonSet")),
            (3, Missing("apps/v1", "DaemonSet")),
            (1, Missing("quorate.test/v1", "DaemonSet")),
            (1, NotAController),
            (5, Nobody),
            (1, Mirror),
        ],
    );
    let life = match owner {
        Mirror => Ready,
        Real(_) => pick(rng, &[(6, Ready), (3, Unready), (1, Pending)]),
        _ => pick(
            rng,
            &[(4, Ready), (2, Unready), (1, Pending), (1, Succeeded), (1, Failed), (2, Terminating)],
        ),
    };
    let scales = matches!(owner, Real("Deployment" | "ReplicaSet" | "StatefulSet"));
    Workload {
        name: format!("w{index}"),
        owner,
        life,
        pods: if scales { rng.random_range(1..=3) } else { 1 },
        empty_dir: pick(rng, &[(6, None), (1, Some("")), (1, Some("Memory"))]),
        finalizer: life == Terminating || (!matches!(owner, Real(_) | Mirror) && rng.random_bool(0.1)),
    }
}

fn budget(rng: &mut StdRng, index: usize, workloads: usize) -> Value {
    let app = format!("w{}", rng.random_range(0..workloads));
    let expression = |key: &str, operator: &str| json!({"matchExpressions": [{"key": key, "operator": operator, "values": [app]}]});
    let selector = pick(
        rng,
        &[
            (6, json!({"matchLabels": {"app": app}})),
            (4, json!({})),
            (1, expression("app", "NotIn")),
            (1, expression("absent", "NotIn")),
            (1, Value::Null),
        ],
    );
    let mut spec = json!({"selector": selector});
    let amount =
        pick(rng, &[(1, json!(0)), (5, json!(1)), (2, json!(2)), (1, json!("34%")), (1, json!("100%"))]);
    if let Some(form) = pick(rng, &[(12, Some("minAvailable")), (6, Some("maxUnavailable")), (1, None)]) {
        spec[form] = amount;
    }
    spec["unhealthyPodEvictionPolicy"] =
        pick(rng, &[(3, Value::Null), (1, json!("IfHealthyBudget")), (2, json!("AlwaysAllow"))]);
    json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": format!("b{index}")}, "spec": spec})
}

/// What pods run.
pub struct Images {
    pub idle: String,
    pub etcd: String,
}

impl Workload {
    /// Its controller, or else its one pod.
    pub fn manifest(&self, case: &str, images: &Images) -> Value {
        let (image, command) = match self.life {
            Life::Pending => ("quorate.test/absent:1", None),
            Life::Succeeded => (images.etcd.as_str(), Some(["/usr/local/bin/etcd", "--version"])),
            Life::Failed => (images.etcd.as_str(), Some(["/usr/local/bin/etcd", "--no-such-flag"])),
            _ => (images.idle.as_str(), None),
        };
        let labels = json!({"case": case, "app": self.name});
        let restarts = matches!(self.owner, Owner::Real(kind) if kind != "Job");
        let mut spec = json!({
            "containers": [{"name": "c", "image": image, "command": command, "imagePullPolicy": "Never"}],
            "restartPolicy": if restarts { "Always" } else { "Never" },
            // How long a kubelet takes over a pod that never started is not for preflight to predict.
            "terminationGracePeriodSeconds": u8::from(self.life != Life::Pending),
            "automountServiceAccountToken": false,
            // Other cases keep the node cordoned.
            "tolerations": [{"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}],
        });
        if !matches!(self.owner, Owner::Mirror | Owner::Real("DaemonSet")) {
            spec["nodeSelector"] = json!({case: "open"});
        }
        if let Some(medium) = self.empty_dir {
            spec["volumes"] = json!([{"name": "scratch", "emptyDir": {"medium": medium}}]);
        }
        if self.life == Life::Unready {
            spec["readinessGates"] = json!([{"conditionType": "quorate.test/never"}]);
        }

        let mut metadata = json!({"name": self.name, "namespace": case, "labels": labels});
        let reference = |version: &str, kind: &str, controller: bool| json!([{"apiVersion": version, "kind": kind, "name": "gone", "uid": "0", "controller": controller}]);
        match self.owner {
            Owner::Real(kind) => {
                let mut spec = json!({"template": {"metadata": {"labels": labels}, "spec": spec}});
                if kind != "Job" {
                    spec["selector"] = json!({"matchLabels": labels});
                }
                if !["Job", "DaemonSet"].contains(&kind) {
                    spec["replicas"] = json!(self.pods);
                }
                if kind == "StatefulSet" {
                    spec["podManagementPolicy"] = json!("Parallel");
                }
                let version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
                return json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec});
            }
            Owner::Missing(version, kind) => metadata["ownerReferences"] = reference(version, kind, true),
            Owner::NotAController => metadata["ownerReferences"] = reference("v1", "ConfigMap", false),
            Owner::Nobody | Owner::Mirror => {}
        }
        if self.finalizer {
            metadata["finalizers"] = json!([FINALIZER]);
        }
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    }
}
