//! What quorate adds to a user's kind file.

use quorate_plan::Timings;
use serde_json::{Value, json};

use crate::cluster::{AUDIT_LOG, RELAY_PORT};

pub(super) const AUDIT_POLICY_FILE: &str = "/etc/kubernetes/audit/policy.yaml";

/// Who changed what. No bodies, so no Secret's content.
pub(super) const AUDIT_POLICY: &str = "\
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    resources:
      - {group: coordination.k8s.io}
      - {group: events.k8s.io}
      - {group: authentication.k8s.io}
      - {group: authorization.k8s.io}
      - {group: '', resources: [events]}
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
";

/// Where a node image differs from the stock one, as its labels say.
#[derive(Debug, Clone, Default)]
pub(super) struct Quirks {
    pub etcd_tag: Option<String>,
    pub proxy_mode: Option<String>,
}

/// The pod and Service ranges, with kind's defaults.
pub(super) fn ranges(config: &Value) -> [&str; 2] {
    let networking = &config["networking"];
    [
        networking["podSubnet"].as_str().unwrap_or("10.244.0.0/16"),
        networking["serviceSubnet"].as_str().unwrap_or("10.96.0.0/16"),
    ]
}

/// Prints `NAME=VALUE` for each setting of [`defaults`] that a control plane has, whoever gave it.
pub(super) const LIST_TIMINGS: &str = r"
grep -ohE '(node-monitor-(grace-)?period|node-eviction-rate|default-[a-z-]*-toleration-seconds)=.*' /etc/kubernetes/manifests/* || true
sed -nE '/ 0s$/d; s/^(nodeLeaseDurationSeconds|nodeStatusUpdateFrequency|syncFrequency): */\1=/p' /var/lib/kubelet/config.yaml
";

/// The patches that go before the user's, and so yield to them.
fn defaults(timings: Timings) -> Vec<Value> {
    // Without these a reboot cannot be graceful. They do nothing until a node shuts down.
    let mut kubelet = json!({
        "kind": "KubeletConfiguration", "shutdownGracePeriod": "20s", "shutdownGracePeriodCriticalPods": "5s",
    });
    // At the default rate the controllers take 5 s to fetch their tokens, and no worker can join meanwhile.
    let start_up = json!({
        "kind": "ClusterConfiguration",
        "controllerManager": {"extraArgs": {"kube-api-burst": "300"}},
    });
    if timings == Timings::Stock {
        return vec![kubelet, start_up];
    }
    // Six renewals fit into the grace period, so that a busy machine does not lose nodes by itself.
    kubelet["nodeLeaseDurationSeconds"] = json!(8);
    // These two decide how soon a kubelet mounts a volume, and notices that one has grown.
    (kubelet["nodeStatusUpdateFrequency"], kubelet["syncFrequency"]) = (json!("4s"), json!("10s"));
    let cluster = json!({
        "kind": "ClusterConfiguration",
        "controllerManager": {"extraArgs": {
            "node-monitor-grace-period": "12s", "node-monitor-period": "1s",
            // Not 1: the limiter that stops evictions reports that rate too, and would never be swapped back.
            "node-eviction-rate": "2",
        }},
        "apiServer": {"extraArgs": {
            "default-not-ready-toleration-seconds": "10", "default-unreachable-toleration-seconds": "10",
        }},
    });
    vec![kubelet, start_up, cluster]
}

/// A lone control plane has no rival. Its controllers would still exit when a busy machine lets their lease lapse,
/// and replace no pod for a minute.
fn no_elections(config: &Value) -> Option<Value> {
    let nodes = config["nodes"].as_array().into_iter().flatten();
    let off = json!({"extraArgs": {"leader-elect": "false"}});
    (nodes.filter(|node| node["role"] != "worker").count() == 1)
        .then(|| json!({"kind": "ClusterConfiguration", "controllerManager": off, "scheduler": off}))
}

pub(super) fn complete(config: &Value, quirks: &Quirks, timings: Timings) -> Value {
    let mut config = config.clone();
    let users = config["kubeadmConfigPatches"].as_array().cloned().unwrap_or_default();
    let ours = defaults(timings).into_iter().chain(no_elections(&config));
    let patches = ours.map(|patch| Value::from(patch.to_string())).chain(users);
    config["kubeadmConfigPatches"] = patches.collect();
    let mut cluster = json!({
        "kind": "ClusterConfiguration",
        "apiServer": {
            "extraArgs": {"audit-policy-file": AUDIT_POLICY_FILE, "audit-log-path": AUDIT_LOG, "audit-log-maxsize": "4096"},
            "extraVolumes": [volume("audit-policy", AUDIT_POLICY_FILE), volume("audit-log", AUDIT_LOG)],
        },
    });
    if let Some(tag) = &quirks.etcd_tag {
        cluster["etcd"] = json!({"local": {"imageTag": tag}});
    }
    push(&mut config, "kubeadmConfigPatches", cluster.to_string().into());
    if let Some(mode) = &quirks.proxy_mode {
        set(&mut config, "networking", "kubeProxyMode", mode);
    }

    let nodes = config.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten();
    for (index, node) in nodes.filter(|node| node["role"] != "worker").enumerate() {
        // Left out of the node controller's count of unhealthy nodes, as a managed control plane is.
        set(node, "labels", "node.kubernetes.io/exclude-disruption", "true");
        if index == 0 {
            set(node, "labels", "quorate.test/first", "true");
            // With no host port, kind picks a free one.
            let mapping = json!({"containerPort": RELAY_PORT, "listenAddress": "127.0.0.1"});
            push(node, "extraPortMappings", mapping);
        }
    }
    config
}

/// The folder of `file`, from the node and not from the host, which quorate may not share with the engine.
fn volume(name: &str, file: &str) -> Value {
    let folder = file.rsplit_once('/').map_or(file, |(folder, _)| folder);
    json!({"name": name, "hostPath": folder, "mountPath": folder, "pathType": "DirectoryOrCreate"})
}

fn push(parent: &mut Value, list: &str, item: Value) {
    let mut items = parent[list].as_array().cloned().unwrap_or_default();
    items.push(item);
    parent.as_object_mut().map(|fields| fields.insert(list.to_owned(), items.into()));
}

fn set(parent: &mut Value, map: &str, key: &str, value: &str) {
    let mut entries = parent[map].as_object().cloned().unwrap_or_default();
    entries.insert(key.to_owned(), value.into());
    parent.as_object_mut().map(|fields| fields.insert(map.to_owned(), entries.into()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_settings_stay_and_the_relay_is_published_on_loopback_once() {
        let file = json!({
            "kubeadmConfigPatches": ["kind: KubeletConfiguration"],
            "nodes": [{"role": "worker"}, {"labels": {"a": "b"}}, {"role": "control-plane"}],
        });
        let config = complete(&file, &Quirks::default(), Timings::Stock);
        assert_eq!(config["kubeadmConfigPatches"][2], "kind: KubeletConfiguration", "later patches win");
        assert!(!config.to_string().contains("toleration"));
        assert_eq!(config["nodes"][0], json!({"role": "worker"}));
        assert_eq!(
            config["nodes"][1]["labels"],
            json!({"a": "b", "node.kubernetes.io/exclude-disruption": "true", "quorate.test/first": "true"})
        );
        assert_eq!(config["nodes"][1]["extraPortMappings"][0]["listenAddress"], "127.0.0.1");
        assert!(config["nodes"][2]["extraPortMappings"].is_null());
    }

    #[test]
    fn only_several_control_planes_elect_a_leader() {
        let elects = |nodes: Value| {
            !complete(&json!({"nodes": nodes}), &Quirks::default(), Timings::Stock)
                .to_string()
                .contains("leader-elect")
        };
        assert!(!elects(json!([{}, {"role": "worker"}])));
        assert!(elects(json!([{}, {"role": "control-plane"}])));
    }

    #[test]
    fn the_stock_image_keeps_its_own_etcd_and_proxy_mode() {
        let config = complete(&json!({"nodes": [{}]}), &Quirks::default(), Timings::Stock).to_string();
        assert!(!config.contains("imageTag") && !config.contains("kubeProxyMode"), "{config}");
    }
}
