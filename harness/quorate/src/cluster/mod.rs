//! A running cluster, and the means to reach into its nodes.

mod node;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{Node as KubeNode, Pod};
use kube::api::DeleteParams;
use kube::{Api, Client};
use quorate_agent::relay::Relay;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

pub use self::node::{Node, Priority};
use crate::k8s::{self, Locator};

pub const RELAY_PORT: u16 = 7979;
/// The namespace and the name of the API proxy's pod, in a cluster that has one.
pub const API_PROXY: (&str, &str) = ("kube-system", "quorate-api-proxy");
pub const AUDIT_LOG: &str = "/var/log/kubernetes/audit.log";
pub const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
/// Its presence in a cluster's folder says that no later scenario may use the cluster.
pub const RETIRED: &str = "retired";
/// The file that names the image of a cluster's tunnel, if its kubeconfig works only through one.
pub const TUNNELLED: &str = "tunnelled";

/// The task that leads from ports on loopback into a cluster. It ends with the last copy of this.
pub type Tunnel = Arc<AbortOnDropHandle<()>>;

/// What must be remembered to use a cluster from another process.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    pub relay_token: String,
    /// The name of quorate's own image in the nodes.
    #[serde(skip)]
    pub agent: String,
    /// The namespaces that the operator's installation uses.
    pub operator_namespaces: Vec<String>,
    pub versions: BTreeMap<String, String>,
    pub timings: BTreeMap<String, String>,
}

impl Facts {
    /// The longest time between two looks of a kubelet at a pod: its `syncFrequency`, and up to half as much jitter.
    pub fn longest_sync(&self) -> Duration {
        let set = self.timings.get("syncFrequency").and_then(|text| humantime::parse_duration(text).ok());
        set.unwrap_or(Duration::from_secs(60)) * 3 / 2
    }
}

/// A running cluster. The pool owns it, and this is the means to use it.
#[derive(Clone)]
pub struct Cluster {
    pub name: String,
    /// Its private folder.
    pub dir: PathBuf,
    pub kubeconfig: PathBuf,
    pub client: Client,
    pub relay: Relay,
    pub control_planes: Vec<Node>,
    pub workers: Vec<Node>,
    /// The zone of each worker that has one, by its name.
    pub zones: BTreeMap<String, String>,
    pub facts: Facts,
    /// Where its ports are not published on this machine's loopback.
    pub tunnel: Option<Tunnel>,
}

impl Cluster {
    /// Whether quorate made it, and so may do anything to it.
    pub fn is_own(&self) -> bool {
        !self.control_planes.is_empty()
    }

    /// Refuses, on someone else's cluster, an object that would not go with the scenario's namespace.
    pub async fn require_inside(&self, locator: &Locator, namespace: &str) -> Result<(), k8s::Error> {
        if self.is_own()
            || locator.api(&self.client).await?.resource_url().contains(&format!("/namespaces/{namespace}/"))
        {
            return Ok(());
        }
        Err(k8s::Error::Outside(locator.to_string()))
    }

    pub async fn delete_node(&self, node: &Node) -> Result<(), k8s::Error> {
        let deleted =
            Api::<KubeNode>::all(self.client.clone()).delete(&node.0, &DeleteParams::default()).await;
        k8s::unless_gone(deleted, format!("delete the node {}", node.0))
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.control_planes.iter().chain(&self.workers)
    }
}

/// A command for a person who wants to look inside a cluster.
pub fn how_to_reach(kubeconfig: &std::path::Path) -> String {
    let folder = kubeconfig.parent().filter(|folder| folder.join(TUNNELLED).exists());
    let node =
        folder.and_then(std::path::Path::file_name).map(|name| format!("{}-control-plane", name.display()));
    let (prefix, kubeconfig) = match &node {
        Some(node) => (vec!["docker", "exec", node], "/etc/kubernetes/admin.conf".into()),
        None => (Vec::new(), kubeconfig.to_string_lossy()),
    };
    shell_words::join(
        [prefix, vec!["kubectl", "--kubeconfig", &kubeconfig, "get", "pods", "--all-namespaces"]].concat(),
    )
}

/// Confines a pod to the control plane, which faults leave alone.
pub fn place_on_control_plane(pod_spec: &mut Value) {
    let Some(spec) = pod_spec.as_object_mut() else { return };
    let mut selector = spec.get("nodeSelector").and_then(Value::as_object).cloned().unwrap_or_default();
    selector.insert(CONTROL_PLANE.to_owned(), json!(""));
    let mut tolerations = spec.get("tolerations").and_then(Value::as_array).cloned().unwrap_or_default();
    if !tolerations.iter().any(|toleration| toleration["key"] == CONTROL_PLANE) {
        tolerations.push(json!({"key": CONTROL_PLANE, "operator": "Exists", "effect": "NoSchedule"}));
    }
    spec.insert("nodeSelector".to_owned(), selector.into());
    spec.insert("tolerations".to_owned(), tolerations.into());
}

/// The name of each container of a pod that runs, with its node and its ID there.
pub fn running(pod: &Pod) -> impl Iterator<Item = (&str, (Node, String))> {
    let statuses = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    statuses.filter_map(|status| {
        let id = status.container_id.as_ref()?.strip_prefix("containerd://")?;
        status.state.as_ref()?.running.as_ref()?;
        Some((status.name.as_str(), (Node(pod.spec.as_ref()?.node_name.clone()?), id.to_owned())))
    })
}
