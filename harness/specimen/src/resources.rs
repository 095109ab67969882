//! The custom resources of a cluster and its members, and the labels that tie pods to them.

#![allow(clippy::duplicated_attributes, reason = "it takes two columns of one type for a repetition")]

use std::net::IpAddr;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Defect;

/// The field manager of everything that the operator applies.
pub const MANAGER: &str = "specimen";
/// Names the cluster that an object belongs to.
pub const CLUSTER_LABEL: &str = "specimen.quorate.test/cluster";
/// Names the member that an object belongs to.
pub const MEMBER_LABEL: &str = "specimen.quorate.test/member";
/// Is `true` on the pods that the budget covers.
pub const VOTER_LABEL: &str = "specimen.quorate.test/voter";
/// Holds the member list that a pod was created with.
pub const PEERS_ANNOTATION: &str = "specimen.quorate.test/initial-cluster";
/// Holds the revision of the spec that a pod was created from.
pub const REVISION_ANNOTATION: &str = "specimen.quorate.test/revision";

/// An etcd cluster.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "specimen.quorate.test", version = "v1", kind = "EtcdCluster", namespaced)]
#[kube(status = "ClusterStatus", doc = "An etcd cluster")]
#[kube(scale(spec_replicas_path = ".spec.members", status_replicas_path = ".status.members"))]
#[kube(printcolumn(name = "Declared", type_ = "integer", json_path = ".spec.members"))]
#[kube(printcolumn(name = "Voters", type_ = "integer", json_path = ".status.voters"))]
#[kube(printcolumn(name = "Ready", type_ = "integer", json_path = ".status.readyMembers"))]
#[kube(printcolumn(name = "Defect", type_ = "string", json_path = ".spec.defect"))]
#[serde(rename_all = "camelCase")]
pub struct ClusterSpec {
    /// How many voters there should be. With 0, the members are stopped and keep their data.
    #[schemars(range(min = 0))]
    pub members: i32,
    /// An image with `/usr/local/bin/etcd`. A change restarts the members, one after another.
    pub image: String,
    /// Where new members keep their data.
    #[serde(default)]
    pub storage: Storage,
    /// The size of new claims. Default: 1Gi.
    pub volume_size: Option<String>,
    /// The class of new claims. Default: the cluster's.
    pub storage_class: Option<String>,
    /// etcd's quota in bytes, for pods created afterwards.
    pub quota: Option<i64>,
    /// Whether the budget gives up only one voter at a time.
    #[serde(default)]
    pub one_at_a_time: bool,
    /// Whether the members must be spread evenly over zones. Nodes that have none are then not used.
    #[serde(default)]
    pub zone_spread: bool,
    /// Any text. A change restarts the members, one after another.
    #[serde(default)]
    pub revision: String,
    /// The snapshot from which the cluster is founded.
    pub restore_from: Option<Snapshot>,
    /// Any text. A change defragments the members, one after another.
    #[serde(default)]
    pub defragmentation: String,
    /// The defect to plant.
    #[serde(default)]
    pub defect: Defect,
}

impl ClusterSpec {
    /// All that a pod must be made from to be up to date.
    pub fn pod_revision(&self) -> String {
        format!("{} {}", self.image, self.revision)
    }
}

/// A file that `etcdctl snapshot save` has written.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    /// The claim that holds it.
    pub claim: String,
    /// Its name there.
    pub file: String,
}

/// Where a member keeps its data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Storage {
    /// On a claim, which outlives the pod.
    #[default]
    Persistent,
    /// In the pod's memory, so that the member is lost with it.
    Memory,
}

/// What the last pass saw, and the two facts that must outlive every member.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterStatus {
    /// etcd's cluster ID, in hexadecimal. While it is set, no cluster is founded.
    pub cluster_id: Option<String>,
    /// The number in the next member's name.
    #[serde(default)]
    pub next_ordinal: i32,
    /// Member resources, learners included.
    #[serde(default)]
    pub members: i32,
    /// Voters in etcd's member list, or the last known ones while it cannot be read.
    #[serde(default)]
    pub voters: i32,
    /// Voters that answer and have a leader, in a pod that is Ready and labelled as a voter.
    #[serde(default)]
    pub ready_members: i32,
    /// The last `defragmentation` that was carried out.
    #[serde(default)]
    pub defragmentation: String,
    /// The `Ready` condition.
    #[serde(default)]
    pub conditions: Vec<Condition>,
}

/// A condition of a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// Always `Ready`.
    pub r#type: String,
    /// `True` or `False`.
    pub status: String,
    /// The cause, in one word.
    pub reason: String,
    /// The cause, for people.
    pub message: String,
    /// The generation of the spec that was judged.
    pub observed_generation: i64,
}

/// One member of an etcd cluster. It owns its pod, claim and Service.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "specimen.quorate.test", version = "v1", kind = "EtcdMember", namespaced)]
#[kube(status = "MemberStatus", doc = "One member of an etcd cluster")]
#[kube(scale(spec_replicas_path = ".spec.replicas", status_replicas_path = ".status.replicas"))]
#[kube(printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"))]
#[kube(printcolumn(name = "Address", type_ = "string", json_path = ".status.address"))]
pub struct MemberSpec {
    /// Always 1. The disruption controller adds these up for a `maxUnavailable` budget.
    #[schemars(range(min = 1, max = 1))]
    pub replicas: i32,
    /// The number in its name: the higher, the newer.
    pub ordinal: i32,
    /// Where it keeps its data.
    pub storage: Storage,
}

/// What is needed to restart a member while etcd cannot be asked.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct MemberStatus {
    /// For the scale subresource.
    #[serde(default)]
    pub replicas: i32,
    /// The cluster IP of its Service, by which etcd knows it.
    #[schemars(with = "Option<String>")]
    pub address: Option<IpAddr>,
    /// How far it has come.
    #[serde(default)]
    pub phase: Phase,
    /// Whether its first pod is about to be created. Only a defect sets it.
    #[serde(default)]
    pub starting: bool,
}

/// How far a member has come. It never goes back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    /// It has not been seen to run.
    #[default]
    New,
    /// It has run as a learner, and so has data. Recorded before a promotion is tried.
    Started,
    /// It founded the cluster, or was promoted.
    Voter,
}

#[cfg(test)]
mod tests {
    use kube::CustomResourceExt;
    use serde_json::{json, to_value};

    use strum::VariantArray;

    use super::*;

    #[test]
    fn the_schema_offers_every_defect_by_its_name() {
        let crd = to_value(EtcdCluster::crd()).unwrap();
        let spec = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
        let names: Vec<_> = Defect::VARIANTS.iter().map(Defect::to_string).collect();
        assert_eq!(spec["properties"]["defect"]["enum"], json!(names));
        assert_eq!(spec["properties"]["defect"]["default"], "none");
        assert_eq!(to_value(Defect::VARIANTS).unwrap(), json!(names));
    }

    #[test]
    fn both_definitions_are_plain_and_scalable() {
        for crd in [EtcdCluster::crd(), EtcdMember::crd()] {
            let text = serde_json::to_string(&crd).unwrap();
            for construct in ["oneOf", "anyOf", "allOf", "$ref"] {
                assert!(!text.contains(construct), "{construct} in {text}");
            }
            let subresources = crd.spec.versions[0].subresources.as_ref().unwrap();
            assert!(subresources.scale.is_some() && subresources.status.is_some());
        }
    }
}
