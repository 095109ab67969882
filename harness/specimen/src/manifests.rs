//! The objects that make up a member, apart from its pod, and the clients' Service.

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Service};
use kube::{Resource, ResourceExt};
use serde_json::{Value, from_value, json};

use crate::resources::{CLUSTER_LABEL, EtcdCluster, EtcdMember, MEMBER_LABEL, MemberSpec, VOTER_LABEL};
use crate::view::{CLIENT_PORT, Member, PEER_PORT};
use crate::{Defect, Error};

/// The member resource with this number.
pub fn member(cluster: &EtcdCluster, ordinal: i32) -> EtcdMember {
    let spec = MemberSpec { replicas: 1, ordinal, storage: cluster.spec.storage };
    let mut member = EtcdMember::new(&format!("{}-{ordinal}", cluster.name_any()), spec);
    member.labels_mut().insert(CLUSTER_LABEL.to_owned(), cluster.name_any());
    member.owner_references_mut().extend(cluster.controller_owner_ref(&()));
    member
}

/// That of each object that a member owns.
pub fn metadata(cluster: &EtcdCluster, member: &Member) -> Value {
    json!({
        "name": member.name,
        "labels": {CLUSTER_LABEL: cluster.name_any(), MEMBER_LABEL: member.name},
        "ownerReferences": [{
            "apiVersion": EtcdMember::api_version(&()),
            "kind": EtcdMember::kind(&()),
            "name": member.name,
            "uid": member.uid,
            "controller": true,
        }],
    })
}

/// Gives a member an address that outlives its pods. A DNS name would lag up to 30 s behind each of them.
pub fn service(cluster: &EtcdCluster, member: &Member) -> Result<Service, Error> {
    Ok(from_value(json!({
        "metadata": metadata(cluster, member),
        "spec": {
            "selector": {MEMBER_LABEL: member.name},
            // Readiness needs a quorum, which needs the peers to reach each other first.
            "publishNotReadyAddresses": true,
            "ports": [{"name": "client", "port": CLIENT_PORT}, {"name": "peer", "port": PEER_PORT}],
        },
    }))?)
}

/// The Service through which applications reach the voters that are Ready.
pub fn client_service(cluster: &EtcdCluster) -> Result<Service, Error> {
    let (name, defect) = (cluster.name_any(), cluster.spec.defect);
    // DEFECT: no pod has the label with this value.
    let voter = if defect == Defect::DeadService { "yes" } else { "true" };
    Ok(from_value(json!({
        "metadata": {"name": format!("{name}-client"), "ownerReferences": Vec::from_iter(cluster.controller_owner_ref(&()))},
        "spec": {
            "selector": {CLUSTER_LABEL: name, VOTER_LABEL: voter},
            // DEFECT: copied from the members' own Services.
            "publishNotReadyAddresses": defect == Defect::UnreadyEndpoints,
            "ports": [{"name": "client", "port": CLIENT_PORT}],
        },
    }))?)
}

/// A persistent member's claim.
pub fn claim(cluster: &EtcdCluster, member: &Member) -> Result<PersistentVolumeClaim, Error> {
    Ok(from_value(json!({
        "metadata": metadata(cluster, member),
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": cluster.spec.storage_class,
            "resources": {"requests": {"storage": cluster.spec.volume_size.as_deref().unwrap_or("1Gi")}},
        },
    }))?)
}
