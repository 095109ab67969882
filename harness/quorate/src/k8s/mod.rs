//! The Kubernetes API for objects of any kind: applying them, and waiting on them.

mod snapshot;
mod startup;
pub mod views;

use std::fmt::Debug;
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use backon::Retryable;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::StreamExt;
use k8s_openapi::api::core::v1::{ContainerStatus, PodStatus};
use kube::api::{DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::core::GroupVersion;
use kube::discovery::{Scope, pinned_kind};
use kube::runtime::watcher::watch_object;
use kube::{Api, Client, Config};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

pub use self::snapshot::snapshot;
pub use self::startup::{abort_on_pod_failure, log_tail};
use crate::util::{chain, polling};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the kubeconfig: {}", chain(.0))]
    Kubeconfig(#[from] KubeconfigError),
    #[error("cannot {doing}: {}", explain(.cause))]
    Call { doing: String, cause: Box<kube::Error> },
    #[error("`{0}` is not an API version")]
    Version(String),
    #[error("{0} lies outside the scenario's namespace, which `--context` never leaves")]
    Outside(String),
    #[error("{object} was not ready within {}: {lacking}", crate::util::span(*.within))]
    NotReady { object: String, within: Duration, lacking: String },
    #[error("pod {pod} cannot start: {reason}")]
    CannotStart { pod: String, reason: String },
    #[error("cannot tell which pods to evict: {0}")]
    Snapshot(#[from] quorate_preflight::Error),
}

/// Wraps a client's error with what was being done.
pub fn during(doing: impl Into<String>) -> impl FnOnce(kube::Error) -> Error {
    move |cause| Error::Call { doing: doing.into(), cause: Box::new(cause) }
}

/// The server's own words, without kube's dump of the whole status.
pub fn explain(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        other => chain(other),
    }
}

pub fn is_not_found(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == 404)
}

/// The result of a call for which it is just as well that the object is gone.
pub fn unless_gone<T>(result: kube::Result<T>, doing: impl Into<String>) -> Result<(), Error> {
    match result {
        Err(error) if !is_not_found(&error) => Err(during(doing)(error)),
        _ => Ok(()),
    }
}

/// A client for someone else's cluster, through the proxy that its kubeconfig or the environment names.
pub async fn connect(kubeconfig: &Path) -> Result<Client, Error> {
    client(
        Config::from_custom_kubeconfig(Kubeconfig::read_from(kubeconfig)?, &KubeConfigOptions::default())
            .await?,
    )
}

/// A client for a cluster of quorate's own, which is on loopback. kube's loader would fail on a `NO_PROXY` that
/// other programs accept.
pub fn connect_directly(kubeconfig: &Path) -> Result<Client, Error> {
    let read = |mut file: Kubeconfig| {
        let cluster = file.clusters.pop()?.cluster?;
        let authority = STANDARD.decode(cluster.certificate_authority_data?).ok()?;
        let mut config = Config::new(cluster.server?.parse().ok()?);
        config.root_cert = Some(vec![CertificateDer::from_pem_slice(&authority).ok()?.to_vec()]);
        (config.auth_info, config.tls_server_name) =
            (file.auth_infos.pop()?.auth_info?, cluster.tls_server_name);
        Some(config)
    };
    client(read(Kubeconfig::read_from(kubeconfig)?).ok_or(KubeconfigError::MissingClusterUrl)?)
}

fn client(mut config: Config) -> Result<Client, Error> {
    // kube would retry a 429 by itself, and so hide a budget's refusals from the record.
    config.default_retry = false;
    Client::try_from(config).map_err(during("set up a client"))
}

/// The name and place of an object.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Locator {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    /// Ignored for kinds that have none.
    pub namespace: String,
}

impl Locator {
    pub fn new(api_version: &str, kind: &str, name: &str, namespace: &str) -> Self {
        let [api_version, kind, name, namespace] = [api_version, kind, name, namespace].map(str::to_owned);
        Self { api_version, kind, name, namespace }
    }

    /// Where `object` is, taking `namespace` if it names none.
    pub fn of(object: &Value, namespace: &str) -> Self {
        let text = |pointer: &str| object.pointer(pointer).and_then(Value::as_str);
        let [api_version, kind, name] =
            ["/apiVersion", "/kind", "/metadata/name"].map(|it| text(it).unwrap_or_default());
        Self::new(api_version, kind, name, text("/metadata/namespace").unwrap_or(namespace))
    }

    /// The API for its kind, once the server has that kind.
    pub async fn api(&self, client: &Client) -> Result<Api<DynamicObject>, Error> {
        let version: GroupVersion =
            self.api_version.parse().map_err(|_| Error::Version(self.api_version.clone()))?;
        let kind: GroupVersionKind = version.with_kind(&self.kind);
        let unknown = |error: &kube::Error| is_not_found(error) || matches!(error, kube::Error::Discovery(_));
        let (resource, abilities) = once_served(|| pinned_kind(client, &kind), unknown)
            .await
            .map_err(during(format!("find the kind {} in {}", self.kind, self.api_version)))?;
        Ok(match abilities.scope {
            Scope::Cluster => Api::all_with(client.clone(), &resource),
            Scope::Namespaced => Api::namespaced_with(client.clone(), &self.namespace, &resource),
        })
    }
}

impl std::fmt::Display for Locator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

/// Kubernetes has no event for "discovery lists it" or "the webhook's Service routes", so these are polled for 30 s.
async fn once_served<T, F: Future<Output = kube::Result<T>>>(
    call: impl Fn() -> F,
    early: impl Fn(&kube::Error) -> bool,
) -> kube::Result<T> {
    // A call to a webhook that does not answer takes seconds itself, so the number of tries is no limit on the time.
    let deadline = Instant::now() + Duration::from_secs(30);
    call.retry(polling(250, 120)).when(|error| early(error) && Instant::now() < deadline).await
}

/// Applies an object on the server's side. An unknown field is an error, not a setting silently dropped.
pub async fn apply(client: &Client, object: &Value, namespace: &str) -> Result<Locator, Error> {
    // Before the server can quote one in a refusal, or a pod can print one.
    crate::util::secrets::add_from_manifest(object);
    let locator = Locator::of(object, namespace);
    let api = locator.api(client).await?;
    let (params, patch) = (PatchParams::apply("quorate").force().validation_strict(), Patch::Apply(object));
    let lacks_webhook = |error: &kube::Error| explain(error).contains("failed calling webhook");
    let applied = once_served(|| api.patch(&locator.name, &params, &patch), lacks_webhook).await;
    applied.map_err(during(format!("apply {locator}")))?;
    Ok(locator)
}

/// Changes some fields of an object, and returns it as stored.
pub async fn merge(client: &Client, locator: &Locator, patch: &Value) -> Result<Value, Error> {
    let api = locator.api(client).await?;
    let stored = api.patch(&locator.name, &PatchParams::default(), &Patch::Merge(patch)).await;
    Ok(serde_json::json!(stored.map_err(during(format!("patch {locator}")))?))
}

/// Every object that an API covers. An error calls them `what`.
pub async fn list<K: Clone + DeserializeOwned + Debug>(api: &Api<K>, what: &str) -> Result<Vec<K>, Error> {
    Ok(api.list(&ListParams::default()).await.map_err(during(format!("list {what}")))?.items)
}

/// The statuses of a pod's containers, init containers first.
pub fn containers(status: &PodStatus) -> impl Iterator<Item = &ContainerStatus> {
    status.init_container_statuses.iter().chain(&status.container_statuses).flatten()
}

/// Watches an object until it exists and `lacks` finds nothing lacking in it, and returns it.
pub async fn wait(
    client: &Client,
    locator: &Locator,
    within: Duration,
    lacks: impl Fn(&Value) -> Option<String>,
) -> Result<Value, Error> {
    let mut lacking = "it does not exist".to_owned();
    let watch = async {
        let mut versions = pin!(watch_object(locator.api(client).await?, &locator.name));
        while let Some(version) = versions.next().await {
            match version.map(|object| object.and_then(|object| serde_json::to_value(object).ok())) {
                Ok(Some(object)) => match lacks(&object) {
                    Some(reason) => lacking = reason,
                    None => return Ok(Some(object)),
                },
                Ok(None) => lacking = "it does not exist".to_owned(),
                Err(error) => {
                    lacking = chain(&error);
                    sleep(Duration::from_millis(250)).await;
                }
            }
        }
        Ok::<_, Error>(None)
    };
    let found = timeout(within, watch).await.unwrap_or(Ok(None))?;
    found.ok_or_else(|| Error::NotReady { object: locator.to_string(), within, lacking })
}

/// What an object of a well-known kind still lacks to be of use. Other kinds lack nothing.
pub fn unready(kind: &str, object: &Value) -> Option<String> {
    let number = |pointer: &str| object.pointer(pointer).and_then(Value::as_i64).unwrap_or(0);
    let condition = |name: &str| {
        let mut conditions =
            object.pointer("/status/conditions").and_then(Value::as_array).into_iter().flatten();
        (!conditions.any(|it| it["type"] == name && it["status"] == "True"))
            .then(|| format!("it is not {name}"))
    };
    let rolled_out = |wanted: &str, counts: &[&str]| {
        if number("/status/observedGeneration") < number("/metadata/generation") {
            return Some("its controller has not seen it".to_owned());
        }
        let short = counts.iter().find(|count| number(&format!("/status/{count}")) != number(wanted))?;
        Some(format!("{short} is {}, not {}", number(&format!("/status/{short}")), number(wanted)))
    };
    match kind {
        "Deployment" => rolled_out("/spec/replicas", &["availableReplicas", "updatedReplicas", "replicas"]),
        "StatefulSet" => rolled_out("/spec/replicas", &["readyReplicas", "updatedReplicas"]),
        "DaemonSet" => {
            rolled_out("/status/desiredNumberScheduled", &["numberReady", "updatedNumberScheduled"])
        }
        "CustomResourceDefinition" => condition("Established"),
        "Job" => condition("Complete"),
        "Pod" | "Node" => condition("Ready"),
        _ => None,
    }
}
