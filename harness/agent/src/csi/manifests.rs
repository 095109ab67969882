//! The objects that install the driver.

use serde_json::{Value, json};

use super::DRIVER;
use super::device::TOOLS;
use super::disks::FOLDER;
use super::node::KUBELET;

const NAME: &str = "quorate-disks";
/// Where each node has the driver's programs, with their `loader`, so that faults can use them too.
pub const TOOLS_ON_NODE: &str = "/var/lib/quorate-tools";
/// The parameters of a class, of which only the presence counts.
pub(super) const OFFLINE: &str = "offline";
pub(super) const PINNED: &str = "pinned";

/// The storage classes: one grows online, one only while unmounted, one not at all, and one stays on its node.
pub const CLASSES: [&str; 4] = ["quorate-online", "quorate-offline", FIXED, "quorate-pinned"];
/// The one of them whose volumes cannot grow.
pub const FIXED: &str = "quorate-fixed";

/// For `kube-system`. `agent` is the image of quorate, and `tools` that of the programs in `/pack`.
pub fn manifests(agent: &str, tools: &str) -> Vec<Value> {
    let object = |version: &str, kind: &str, name: &str, mut rest: Value| {
        (rest["apiVersion"], rest["kind"], rest["metadata"]) =
            (json!(version), json!(kind), json!({"name": name}));
        rest
    };
    let class = |name: &str, grows: bool, parameters: Value| {
        let class = json!({
            "provisioner": DRIVER, "volumeBindingMode": "WaitForFirstConsumer",
            "allowVolumeExpansion": grows, "parameters": parameters,
        });
        object("storage.k8s.io/v1", "StorageClass", name, class)
    };
    let daemons = |role: &str, placement: &str, host: &str, propagation: &str| {
        let labels = json!({"app": format!("{NAME}-{role}")});
        let control_plane = json!({"key": "node-role.kubernetes.io/control-plane", "operator": placement});
        let mut terms = vec![control_plane];
        // With several control planes, one keeps the files.
        terms.extend(
            (role == "controller").then(|| json!({"key": "quorate.test/first", "operator": "Exists"})),
        );
        let tools_mount = json!({"name": "tools", "mountPath": TOOLS});
        let pod = json!({
            "serviceAccountName": NAME,
            "automountServiceAccountToken": role == "controller",
            "hostNetwork": true,
            "priorityClassName": "system-node-critical",
            "terminationGracePeriodSeconds": 1,
            "tolerations": [{"operator": "Exists"}],
            "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
                "nodeSelectorTerms": [{"matchExpressions": terms}],
            }}},
            "initContainers": [{
                "name": "tools", "image": tools, "imagePullPolicy": "Never", "volumeMounts": [tools_mount],
                "command": ["/pack/loader", "--library-path", "/pack", "/pack/cp", "-r", "/pack/.", TOOLS],
            }],
            "containers": [{
                "name": role, "image": agent, "imagePullPolicy": "Never", "args": [format!("disk-{role}")],
                "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
                "securityContext": {"privileged": true, "runAsUser": 0, "runAsGroup": 0},
                "volumeMounts": [tools_mount, {"name": "host", "mountPath": host, "mountPropagation": propagation}],
            }],
            "volumes": [
                {"name": "tools", "hostPath": {"path": TOOLS_ON_NODE, "type": "DirectoryOrCreate"}},
                {"name": "host", "hostPath": {"path": host, "type": "DirectoryOrCreate"}},
            ],
        });
        let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
        object("apps/v1", "DaemonSet", &format!("{NAME}-{role}"), json!({"spec": spec}))
    };
    let rbac = "rbac.authorization.k8s.io";
    let rules = json!([
        {"apiGroups": [""], "resources": ["persistentvolumes", "persistentvolumeclaims", "persistentvolumeclaims/status"], "verbs": ["*"]},
        {"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create", "patch"]},
        {"apiGroups": ["storage.k8s.io"], "resources": ["storageclasses", "volumeattachments", "volumeattachments/status"], "verbs": ["*"]},
    ]);
    let binding = json!({
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": NAME},
        "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": "kube-system"}],
    });
    let driver = json!({"spec": {"attachRequired": true, "fsGroupPolicy": "File"}});
    let [online, offline, fixed, pinned] = CLASSES;
    vec![
        object("v1", "ServiceAccount", NAME, json!({})),
        object(&format!("{rbac}/v1"), "ClusterRole", NAME, json!({"rules": rules})),
        object(&format!("{rbac}/v1"), "ClusterRoleBinding", NAME, binding),
        object("storage.k8s.io/v1", "CSIDriver", DRIVER, driver),
        class(online, true, json!({})),
        class(offline, true, json!({OFFLINE: "true"})),
        class(fixed, false, json!({})),
        class(pinned, true, json!({PINNED: "true"})),
        daemons("controller", "Exists", FOLDER, "None"),
        daemons("node", "DoesNotExist", KUBELET, "Bidirectional"),
    ]
}
