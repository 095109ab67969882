//! A member's pod.

use std::net::IpAddr;

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::{Value, from_value, json};

use crate::decide::Start;
use crate::manifests::metadata;
use crate::resources::{
    CLUSTER_LABEL, EtcdCluster, PEERS_ANNOTATION, REVISION_ANNOTATION, Storage, VOTER_LABEL,
};
use crate::view::{CLIENT_PORT, Member, PEER_PORT, url};
use crate::{Defect, Error};

const METRICS_PORT: u16 = 2381;
const USER: u32 = 65532;
const HOSTNAME: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

/// A member's pod.
pub fn pod(cluster: &EtcdCluster, member: &Member, start: &Start, voter: bool) -> Result<Pod, Error> {
    let address = member
        .address
        .ok_or_else(|| Error::Unusable { name: member.name.clone(), problem: "has no address yet" })?;
    let mut metadata = metadata(cluster, member);
    if voter {
        metadata["labels"][VOTER_LABEL] = json!("true");
    }
    metadata["annotations"] = json!({REVISION_ANNOTATION: cluster.spec.pod_revision()});
    if let Start::Join(peers) = start {
        metadata["annotations"][PEERS_ANNOTATION] = json!(peers);
    }

    let probe = match cluster.spec.defect {
        // DEFECT: knows nothing of quorum.
        Defect::BlindProbe => json!({"tcpSocket": {"port": METRICS_PORT}, "periodSeconds": 1}),
        _ => json!({"httpGet": {"path": "/health", "port": METRICS_PORT}, "periodSeconds": 1}),
    };
    let volume = match member.storage {
        Storage::Persistent => json!({"name": "data", "persistentVolumeClaim": {"claimName": member.name}}),
        Storage::Memory => json!({"name": "data", "emptyDir": {"medium": "Memory"}}),
    };
    let (affinity, spread) = placement(cluster);
    let command = command(cluster, member, address, start);
    // DEFECT: founds an empty cluster.
    let restores = *start == Start::Found && cluster.spec.defect != Defect::EmptyRestore;
    let snapshot = cluster.spec.restore_from.as_ref().filter(|_| restores);
    let backups =
        snapshot.map(|it| json!({"name": "backups", "persistentVolumeClaim": {"claimName": it.claim}}));
    Ok(from_value(json!({
        "metadata": metadata,
        "spec": {
            // The founding flags must never run twice: on an emptied volume they would found a twin.
            "restartPolicy": if *start == Start::Found { "Never" } else { "Always" },
            "terminationGracePeriodSeconds": 10,
            "enableServiceLinks": false,
            "automountServiceAccountToken": false,
            "securityContext": {
                "runAsNonRoot": true,
                "runAsUser": USER,
                "runAsGroup": USER,
                "fsGroup": USER,
                "fsGroupChangePolicy": "OnRootMismatch",
            },
            "affinity": affinity,
            "topologySpreadConstraints": spread,
            "initContainers": Vec::from_iter(snapshot.map(|it| restore(cluster, &it.file, &command))),
            "containers": [{
                "name": "etcd",
                "image": cluster.spec.image,
                "imagePullPolicy": "IfNotPresent",
                "command": command,
                // With so small a heap and so light a load, Go's defaults waste much of its processor time.
                "env": [{"name": "GOGC", "value": "400"}, {"name": "GOMAXPROCS", "value": "1"}],
                "readinessProbe": probe,
                "terminationMessagePolicy": "FallbackToLogsOnError",
                // Without a request it is the first to starve on a busy machine, and calls elections.
                "resources": {"requests": {"cpu": "100m"}},
                "volumeMounts": [{"name": "data", "mountPath": "/data"}],
            }],
            "volumes": Vec::from_iter([volume].into_iter().chain(backups)),
        },
    }))?)
}

/// Fills the data folder of the member that `etcd` starts from a snapshot.
fn restore(cluster: &EtcdCluster, file: &str, etcd: &[String]) -> Value {
    let shared = [
        "--name=",
        "--data-dir=",
        "--initial-advertise-peer-urls=",
        "--initial-cluster=",
        "--initial-cluster-token=",
    ];
    let flags = etcd.iter().filter(|flag| shared.iter().any(|it| flag.starts_with(it)));
    json!({
        "name": "restore",
        "image": cluster.spec.image,
        "imagePullPolicy": "IfNotPresent",
        "command": ["/usr/local/bin/etcdctl", "snapshot", "restore", format!("/backups/{file}")],
        "args": Vec::from_iter(flags),
        "volumeMounts": [{"name": "data", "mountPath": "/data"}, {"name": "backups", "mountPath": "/backups"}],
    })
}

/// A pod's affinity and its spread constraints.
fn placement(cluster: &EtcdCluster) -> (Value, Vec<Value>) {
    let peers = json!({"matchLabels": {CLUSTER_LABEL: cluster.name_any()}});
    let per_node = json!({"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": HOSTNAME, "labelSelector": peers}]});
    match cluster.spec.defect {
        // DEFECT: affinity, where anti-affinity was meant.
        Defect::OneNode => (json!({"podAffinity": per_node}), Vec::new()),
        // DEFECT: keeps the peers close to each other.
        Defect::OneZone => {
            let near =
                json!({"weight": 100, "podAffinityTerm": {"topologyKey": ZONE, "labelSelector": peers}});
            let near = json!({"preferredDuringSchedulingIgnoredDuringExecution": [near]});
            (json!({"podAntiAffinity": per_node, "podAffinity": near}), Vec::new())
        }
        _ => {
            let even = json!({"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": peers});
            (json!({"podAntiAffinity": per_node}), Vec::from_iter(cluster.spec.zone_spread.then_some(even)))
        }
    }
}

fn command(cluster: &EtcdCluster, member: &Member, address: IpAddr, start: &Start) -> Vec<String> {
    let alone = format!("{}={}", member.name, url(address, PEER_PORT));
    let (folder, state, peers) = match start {
        Start::Found => ("etcd", "new", &alone),
        Start::Join(peers) => ("etcd", "existing", peers),
        // etcd ignores the list when it has data. Should that be gone, it finds nobody to join and exits,
        // rather than vote again with no memory of its promises.
        Start::Resume => ("etcd", "existing", &alone),
        // DEFECT: ignores its data, and founds a cluster with another token and so another ID.
        Start::Fork => ("fork", "new", &alone),
    };
    let mut command = vec![
        "/usr/local/bin/etcd".to_owned(),
        format!("--name={}", member.name),
        format!("--data-dir=/data/{folder}"),
        format!("--listen-client-urls=http://0.0.0.0:{CLIENT_PORT}"),
        format!("--listen-peer-urls=http://0.0.0.0:{PEER_PORT}"),
        format!("--listen-metrics-urls=http://0.0.0.0:{METRICS_PORT}"),
        format!("--advertise-client-urls={}", url(address, CLIENT_PORT)),
        format!("--initial-advertise-peer-urls={}", url(address, PEER_PORT)),
        format!("--initial-cluster={peers}"),
        format!("--initial-cluster-state={state}"),
        format!("--initial-cluster-token={folder}-{}", member.uid),
        // It would hold each addition back for 5 s. The operator checks the quorum itself.
        "--strict-reconfig-check=false".to_owned(),
    ];
    command.extend(cluster.spec.quota.map(|bytes| format!("--quota-backend-bytes={bytes}")));
    match cluster.spec.defect {
        // DEFECT: followers refuse every candidate for this long after the leader's last heartbeat, so no
        // restart shortens the outage. The founding pod is spared, or electing itself could take as long.
        Defect::SlowElection if *start != Start::Found => command
            .extend(["--election-timeout=20000", "--initial-election-tick-advance=false"].map(String::from)),
        // DEFECT: only client writes are held against the quota, so membership and health still work.
        Defect::NoSpace => command.push("--quota-backend-bytes=1".to_owned()),
        // DEFECT: the limit applies only to what this member itself proposes.
        Defect::RefusingMember if *start == Start::Resume => command.push("--max-request-bytes=1".to_owned()),
        _ => {}
    }
    // DEFECT: the first costs two more syncs for each write, and only a power cut shows the second.
    let flags =
        [(Defect::UnbatchedCommits, "--backend-batch-limit=1"), (Defect::NoFsync, "--unsafe-no-fsync")];
    command.extend(
        flags.iter().filter(|(it, _)| cluster.spec.defect.includes(*it)).map(|(_, flag)| (*flag).to_owned()),
    );
    command
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::{cluster, resource};
    use crate::manifests::{claim, service};
    use crate::observe::owned_by;
    use crate::resources::MEMBER_LABEL;

    #[rstest]
    #[case(Defect::None, Start::Found, "--initial-cluster-state=new", true)]
    #[case(Defect::None, Start::Resume, "--initial-cluster-state=new", false)]
    #[case(Defect::None, Start::Join("a=b".into()), "--initial-cluster=a=b", true)]
    #[case(Defect::ForkOnRestart, Start::Fork, "--data-dir=/data/fork", true)]
    #[case(Defect::SlowElection, Start::Found, "--election-timeout=20000", false)]
    #[case(Defect::SlowElection, Start::Resume, "--election-timeout=20000", true)]
    #[case(Defect::NoSpace, Start::Found, "--quota-backend-bytes=1", true)]
    fn flags(#[case] defect: Defect, #[case] start: Start, #[case] flag: &str, #[case] given: bool) {
        let pod = pod(&resource(defect), &cluster(1, "up").members[0], &start, true).unwrap();
        let command = pod.spec.unwrap().containers.remove(0).command.unwrap();
        assert_eq!(command.iter().any(|argument| argument == flag), given);
    }

    #[test]
    fn a_member_owns_its_objects_and_its_service_selects_its_pod() {
        let (resource, member) = (resource(Defect::None), &cluster(1, "up").members[0]);
        let pod = pod(&resource, member, &Start::Resume, true).unwrap();
        let service = service(&resource, member).unwrap();
        assert!(owned_by(&pod, &member.uid) && owned_by(&service, &member.uid));
        assert!(owned_by(&claim(&resource, member).unwrap(), &member.uid));
        assert_eq!(pod.labels()[VOTER_LABEL], "true");
        assert_eq!(service.spec.unwrap().selector.unwrap()[MEMBER_LABEL], pod.labels()[MEMBER_LABEL]);
    }
}
