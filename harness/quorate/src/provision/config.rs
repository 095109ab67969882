//! What quorate adds to a user's kind file.

use quorate_evidence::input::parse_yaml;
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
    let mut kubelet = json!({
        "kind": "KubeletConfiguration",
        // Without these a reboot cannot be graceful. They do nothing until a node shuts down.
        "shutdownGracePeriod": "20s", "shutdownGracePeriodCriticalPods": "5s",
        // From 1.35 on, a kubelet would refuse such a host.
        "failCgroupV1": false,
    });
    // At the default rate the controllers take 5 s to fetch their tokens, and no worker can join meanwhile.
    let start_up = json!({
        "kind": "ClusterConfiguration",
        "controllerManager": {"extraArgs": {"kube-api-burst": "300"}},
        // Kubernetes' own data need not outlive the host, and its syncs would slow the store's on the same disk.
        "etcd": {"local": {"extraArgs": {"unsafe-no-fsync": "true"}}},
    });
    // The folder is made by `derived-images/lean`.
    let lean = json!({"kind": "InitConfiguration", "patches": {"directory": "/kind/lean"}});
    if timings == Timings::Stock {
        return vec![kubelet, start_up, lean];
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
    vec![kubelet, start_up, lean, cluster]
}

/// A lone control plane has no rival. Its controllers would still exit when a busy machine lets their lease lapse,
/// and replace no pod for a minute.
fn no_elections(config: &Value) -> Option<Value> {
    let nodes = config["nodes"].as_array().into_iter().flatten();
    let off = json!({"extraArgs": {"leader-elect": "false"}});
    (nodes.filter(|node| node["role"] != "worker").count() == 1)
        .then(|| json!({"kind": "ClusterConfiguration", "controllerManager": off, "scheduler": off}))
}

/// `images` has one for each node. `etcd_tag` is for a node image that lacks the etcd which kubeadm asks for.
pub(super) fn complete(config: &Value, images: &[&str], etcd_tag: Option<&str>, timings: Timings) -> Value {
    let mut config = config.clone();
    keep_audit_volumes(&mut config);
    let users = config["kubeadmConfigPatches"].as_array().cloned().unwrap_or_default();
    let volumes = json!({"kind": "ClusterConfiguration", "apiServer": {"extraVolumes": audit_volumes()}});
    let ours = defaults(timings).into_iter().chain(no_elections(&config)).chain([volumes]);
    let patches = ours.map(|patch| Value::from(patch.to_string())).chain(users);
    config["kubeadmConfigPatches"] = patches.collect();
    let audit = json!({"audit-policy-file": AUDIT_POLICY_FILE, "audit-log-path": AUDIT_LOG, "audit-log-maxsize": "4096"});
    let mut cluster = json!({"kind": "ClusterConfiguration", "apiServer": {"extraArgs": audit}});
    if let Some(tag) = etcd_tag {
        cluster["etcd"] = json!({"local": {"imageTag": tag}});
    }
    push(&mut config, "kubeadmConfigPatches", cluster.to_string().into());

    for (node, image) in items(&mut config, "nodes").zip(images) {
        node["image"] = json!(image);
        keep_audit_volumes(node);
    }
    let nodes = items(&mut config, "nodes");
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

/// From the node and not from the host, which quorate may not share with the engine.
fn audit_volumes() -> [Value; 2] {
    [("quorate-audit-policy", AUDIT_POLICY_FILE), ("quorate-audit-log", AUDIT_LOG)].map(|(name, file)| {
        let folder = file.rsplit_once('/').map_or(file, |(folder, _)| folder);
        json!({"name": name, "hostPath": folder, "mountPath": folder, "pathType": "DirectoryOrCreate"})
    })
}

/// A patch replaces a whole list, so each patch of a cluster or a node that sets the API server's volumes gets ours too.
fn keep_audit_volumes(patched: &mut Value) {
    const VOLUMES: &str = "/apiServer/extraVolumes";
    fn join(volumes: Option<&mut Value>) {
        let Some(volumes) = volumes.and_then(Value::as_array_mut) else { return };
        for ours in audit_volumes() {
            // A pod may mount a folder only once.
            volumes.retain(|it| {
                it["mountPath"].as_str().map(|path| path.trim_end_matches('/')) != ours["mountPath"].as_str()
            });
            volumes.push(ours);
        }
    }
    // One that does not parse is left for kind to refuse.
    let edit = |patch: &mut Value, change: fn(&mut Value)| {
        let text = patch.as_str().filter(|text| text.contains("extraVolumes"));
        let Some(mut documents) = text.and_then(|text| parse_yaml(text).ok()) else { return };
        documents.iter_mut().for_each(change);
        *patch = documents.iter().map(Value::to_string).collect::<Vec<_>>().join("\n---\n").into();
    };
    for patch in items(patched, "kubeadmConfigPatches") {
        edit(patch, |document| join(document.pointer_mut(VOLUMES)));
    }
    for patch in items(patched, "kubeadmConfigPatchesJSON6902").filter_map(|it| it.get_mut("patch")) {
        edit(patch, |operations| {
            let operations = operations.as_array_mut().into_iter().flatten();
            operations.filter(|it| it["path"] == VOLUMES).for_each(|it| join(it.get_mut("value")));
        });
    }
}

fn items<'a>(parent: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    parent.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
}

pub(super) fn push(parent: &mut Value, list: &str, item: Value) {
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
        let config = complete(&file, &["a", "b", "c"], None, Timings::Stock);
        assert_eq!(config["kubeadmConfigPatches"][4], "kind: KubeletConfiguration", "later patches win");
        assert!(!config.to_string().contains("toleration"));
        assert_eq!(config["nodes"][0], json!({"role": "worker", "image": "a"}));
        assert_eq!(
            config["nodes"][1]["labels"],
            json!({"a": "b", "node.kubernetes.io/exclude-disruption": "true", "quorate.test/first": "true"})
        );
        assert_eq!(config["nodes"][1]["extraPortMappings"][0]["listenAddress"], "127.0.0.1");
        assert!(config["nodes"][2]["extraPortMappings"].is_null());
    }

    #[test]
    fn a_patch_that_sets_the_api_servers_volumes_keeps_its_own_and_gets_ours() {
        let patch = "kind: ClusterConfiguration\napiServer:\n  extraVolumes:\n    - {name: mine, mountPath: /mine}\n    \
                     - {name: logs, mountPath: /var/log/kubernetes/}";
        let operations = "- {op: add, path: /apiServer/extraVolumes, value: [{name: mine}]}";
        let file = json!({
            "kubeadmConfigPatches": [patch],
            "kubeadmConfigPatchesJSON6902": [{"patch": operations}],
            "nodes": [{"kubeadmConfigPatches": [patch]}],
        });
        let config = complete(&file, &["a"], None, Timings::Stock);
        let names = |patch: &Value, list: &str| {
            let list = parse_yaml(patch.as_str()?).unwrap()[0].pointer(list)?.clone();
            Some(
                Vec::from_iter(list.as_array()?.iter().map(|it| it["name"].as_str().unwrap().to_owned()))
                    .join(" "),
            )
        };
        let last = |patched: &Value| {
            let patches = patched["kubeadmConfigPatches"].as_array().unwrap();
            patches.iter().rev().find_map(|patch| names(patch, "/apiServer/extraVolumes"))
        };
        let by_operation = names(&config["kubeadmConfigPatchesJSON6902"][0]["patch"], "/0/value");
        for volumes in [last(&config), last(&config["nodes"][0]), by_operation] {
            assert_eq!(volumes.unwrap(), "mine quorate-audit-policy quorate-audit-log");
        }
    }

    #[test]
    fn only_several_control_planes_elect_a_leader() {
        let elects = |nodes: Value| {
            !complete(&json!({"nodes": nodes}), &[], None, Timings::Stock)
                .to_string()
                .contains("leader-elect")
        };
        assert!(!elects(json!([{}, {"role": "worker"}])));
        assert!(elects(json!([{}, {"role": "control-plane"}])));
    }

    #[test]
    fn the_stock_image_keeps_its_own_etcd() {
        let config = complete(&json!({"nodes": [{}]}), &[], None, Timings::Stock).to_string();
        assert!(!config.contains("imageTag"), "{config}");
    }
}
