//! kind clusters: creating one, reaching into its nodes, and using it again.

mod baseline;
mod boot;
mod config;
mod create;
mod existing;
mod facts;
mod node;
mod pool;
mod relay;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use quorate_agent::relay::Relay;
use serde_json::{Value, json};
use tokio::process::Child;

pub use self::baseline::SCENARIO_LABEL;
pub use self::config::{AUDIT_LOG, RELAY_PORT};
use self::facts::Facts;
pub use self::node::Node;
pub use self::pool::{Pool, Wanted, dispose, retire};
use crate::{api, fault, lease, operator, tool};

const START_UP: Duration = Duration::from_secs(180);
const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the relay in the cluster does not answer: {0}")]
    Relay(String),
    #[error("{0} did not keep the image {1} under the ID {2}")]
    NotLoaded(String, String, String),
    #[error("{0}")]
    Drifted(String),
    #[error("{0}. It is kept for `quorate clean` to try again, or for `quorate clean --give-up` to forget")]
    Owed(Box<Error>),
    #[error(transparent)]
    Undo(#[from] fault::Error),
    #[error(transparent)]
    Operator(#[from] operator::Error),
    #[error(transparent)]
    Api(#[from] api::Error),
    #[error(transparent)]
    Lease(#[from] lease::Error),
    #[error(transparent)]
    Tool(#[from] tool::Error),
}

/// A running cluster. The [`Pool`] owns it; this is the means to use it.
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
    /// What leads to the relay of an existing cluster. It ends with the last copy of this.
    tunnel: Option<Arc<Child>>,
}

impl Cluster {
    async fn connect(lease: &lease::Lease, wanted: &Wanted<'_>, facts: Facts) -> Result<Self, Error> {
        let control_planes = Node::named(&lease.name, "control-plane", wanted.kind_file.control_planes);
        let published =
            tool::docker(["port", &format!("{}-control-plane", lease.name), &RELAY_PORT.to_string()])
                .run()
                .await?;
        let port = published.rsplit(':').next().and_then(|port| port.parse().ok());
        let port = port.ok_or_else(|| Error::Relay(format!("its port is published as `{published}`")))?;
        let workers = Node::named(&lease.name, "worker", wanted.kind_file.workers);
        let zone = |(number, node): (u32, &Node)| {
            Some((node.0.clone(), wanted.kind_file.zones.get(&number)?.clone()))
        };
        Ok(Self {
            name: lease.name.clone(),
            dir: lease.dir.clone(),
            kubeconfig: lease.kubeconfig(),
            client: api::connect(&lease.kubeconfig()).await?,
            relay: Relay::new(SocketAddr::from((Ipv4Addr::LOCALHOST, port)), facts.relay_token.clone()),
            control_planes,
            zones: (1..).zip(&workers).filter_map(zone).collect(),
            workers,
            facts,
            tunnel: None,
        })
    }

    /// Whether quorate made it, and so may do anything to it.
    pub fn is_own(&self) -> bool {
        !self.control_planes.is_empty()
    }

    /// Refuses, on someone else's cluster, an object that would not go with the scenario's namespace.
    pub async fn require_inside(&self, locator: &api::Locator, namespace: &str) -> Result<(), api::Error> {
        if self.is_own()
            || locator.api(&self.client).await?.resource_url().contains(&format!("/namespaces/{namespace}/"))
        {
            return Ok(());
        }
        Err(api::Error::Outside(locator.to_string()))
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.control_planes.iter().chain(&self.workers)
    }
}

/// A command for a person who wants to look inside a cluster.
pub fn how_to_reach(kubeconfig: &std::path::Path) -> String {
    shell_words::join([
        "kubectl",
        "--kubeconfig",
        &kubeconfig.to_string_lossy(),
        "get",
        "pods",
        "--all-namespaces",
    ])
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
