//! Putting the API proxy before every pod of the control plane, where the operator is about to be installed.

use futures::future::try_join_all;
use quorate_agent::api_proxy::{CONTROL_PORT, FILES, PORT};
use serde_json::{Value, json};

use super::relay::start_agent;
use super::{Cluster, Error, START_UP};
use crate::cluster::API_PROXY;
use crate::image::Image;
use crate::k8s::{self, Locator};

/// Ahead of kube-proxy's rule for the same Service, which the proxy itself still takes.
const DIVERT: &str = r#"
nft "add table ip quorate-api-proxy
  add chain ip quorate-api-proxy divert { type nat hook prerouting priority dstnat - 10; }
  add rule ip quorate-api-proxy divert ip saddr != $2 ip daddr $1 tcp dport 443 dnat to $2:$3"
"#;

/// `spec` has the fields that say where it runs.
pub(super) async fn start(cluster: &Cluster, agent: &Image, mut spec: Value) -> Result<(), Error> {
    let name = |file: &str| file.replace('.', "-");
    spec["volumes"] = json!(
        FILES.map(|it| json!({"name": name(it), "hostPath": {"path": format!("/etc/kubernetes/pki/{it}")}}))
    );
    let container = json!({
        "name": "proxy", "args": ["api-proxy", "/pki"],
        "volumeMounts": FILES.map(|it| json!({"name": name(it), "mountPath": format!("/pki/{it}"), "readOnly": true})),
        // Only root may read the key.
        "securityContext": {"runAsNonRoot": false, "runAsUser": 0},
    });
    let pod = start_agent(cluster, API_PROXY, agent, (spec, container), CONTROL_PORT).await?;
    let service = Locator::new("v1", "Service", "kubernetes", "default");
    let service = k8s::wait(&cluster.client, &service, START_UP, |_| None).await?;
    let [from, to] =
        [&service["spec"]["clusterIP"], &pod["status"]["podIP"]].map(|it| it.as_str().unwrap_or_default());
    let divert = cluster
        .control_planes
        .iter()
        .map(|node| node.script(DIVERT).args([from, to, &PORT.to_string()]).run());
    Ok(try_join_all(divert.collect::<Vec<_>>()).await.map(drop)?)
}
