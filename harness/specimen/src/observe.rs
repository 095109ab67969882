//! Reads a cluster into a [`View`].
//!
//! Every read is live. A cache that had not yet seen a new pod would report it lost, and a memory-backed
//! member would be removed for that.

use futures::future::join_all;
use k8s_openapi::api::core::v1 as core;
use kube::api::ListParams;
use kube::{Api, Client, Resource, ResourceExt};
use tracing::debug;

use crate::etcd::Etcd;
use crate::resources::{
    CLUSTER_LABEL, EtcdCluster, EtcdMember, PEERS_ANNOTATION, REVISION_ANNOTATION, Storage, VOTER_LABEL,
};
use crate::view::{Answer, Member, Pod, PodState, Roster, View};
use crate::{Defect, Error, cache};

/// Restarts after which a container that is backing off is given up.
const HOPELESS_RESTARTS: i32 = 2;

/// Reads the members and their pods, and then asks each etcd.
pub async fn observe(client: &Client, cluster: &EtcdCluster) -> Result<View, Error> {
    let recorded = cluster.status.as_ref().and_then(|status| status.cluster_id.as_deref());
    let cluster_id = recorded
        .map(|id| u64::from_str_radix(id, 16))
        .transpose()
        .map_err(|_| Error::Unusable { name: cluster.name_any(), problem: "has a malformed clusterId" })?;

    let mut members = members(client, cluster).await?;
    let answers = join_all(members.iter().map(ask)).await;
    for (member, answer) in members.iter_mut().zip(answers) {
        member.answer = answer.filter(|answer| cluster_id.is_none_or(|id| id == answer.cluster_id));
    }
    let mut view = View {
        declared: usize::try_from(cluster.spec.members).unwrap_or_default(),
        defect: cluster.spec.defect,
        cluster_id,
        roster: roster(&members).await,
        members,
    };
    verify(&mut view);
    Ok(view)
}

/// Whether `object` belongs to this very `owner`, and not to an earlier one of the same name.
pub fn owned_by(object: &impl Resource, owner: &str) -> bool {
    object.owner_references().iter().any(|reference| reference.uid == owner)
}

async fn members(client: &Client, cluster: &EtcdCluster) -> Result<Vec<Member>, Error> {
    let namespace = cluster.namespace().unwrap_or_default();
    let ours = ListParams::default().labels(&format!("{CLUSTER_LABEL}={}", cluster.name_any()));
    let members = Api::<EtcdMember>::namespaced(client.clone(), &namespace);
    let pods = Api::<core::Pod>::namespaced(client.clone(), &namespace);
    let (members, pods) = tokio::try_join!(members.list(&ours), pods.list(&ours))?;
    let pods = if cluster.spec.defect == Defect::CachedPods { cache::pods(client).await } else { pods.items };
    // After the members, whose address is recorded only once the claim has been made.
    let claims = Api::<core::PersistentVolumeClaim>::namespaced(client.clone(), &namespace)
        .list_metadata(&ours)
        .await?;

    let owner = cluster.uid().unwrap_or_default();
    let mut members = members.items;
    members.retain(|member| owned_by(member, &owner) && member.metadata.deletion_timestamp.is_none());
    members.sort_by_key(|member| member.spec.ordinal);
    let members = members.into_iter().map(|member| {
        let (name, uid) = (member.name_any(), member.uid().unwrap_or_default());
        let status = member.status.unwrap_or_default();
        let has_claim = claims.iter().any(|claim| owned_by(claim, &uid));
        Member {
            lost_claim: member.spec.storage == Storage::Persistent && status.address.is_some() && !has_claim,
            pod: pods
                .iter()
                .find(|pod| owned_by(*pod, &uid))
                .map(|pod| summarize(pod, &cluster.spec.pod_revision())),
            name,
            uid,
            storage: member.spec.storage,
            ordinal: member.spec.ordinal,
            phase: status.phase,
            starting: status.starting,
            address: status.address,
            answer: None,
        }
    });
    Ok(members.collect())
}

fn summarize(pod: &core::Pod, revision: &str) -> Pod {
    let status = pod.status.clone().unwrap_or_default();
    let hopeless = status.container_statuses.iter().flatten().any(|container| {
        let waiting = container.state.as_ref().and_then(|state| state.waiting.as_ref()?.reason.as_deref());
        container.restart_count >= HOPELESS_RESTARTS && waiting == Some("CrashLoopBackOff")
    });
    let state = match status.phase.as_deref() {
        _ if pod.metadata.deletion_timestamp.is_some() => PodState::Terminating,
        Some("Failed" | "Succeeded") => PodState::Ended,
        _ if hopeless => PodState::CrashLooping,
        Some("Running") => PodState::Running,
        _ => PodState::Pending,
    };
    let states = status.container_statuses.iter().flatten().flat_map(|it| [&it.state, &it.last_state]);
    let end = states.flatten().find_map(|it| it.terminated.clone()).unwrap_or_default();
    Pod {
        last_end: [end.reason, end.message].map(Option::unwrap_or_default).join(": "),
        uid: pod.uid().unwrap_or_default(),
        // An ended pod still shows the address that it has given up.
        ip: status.pod_ip.and_then(|ip| ip.parse().ok()).filter(|_| state != PodState::Ended),
        state,
        ready: status.conditions.iter().flatten().any(|it| it.type_ == "Ready" && it.status == "True"),
        current: pod.annotations().get(REVISION_ANNOTATION).map_or("", String::as_str) == revision,
        labelled: pod.labels().contains_key(VOTER_LABEL),
        peers: pod.annotations().get(PEERS_ANNOTATION).cloned().unwrap_or_default(),
    }
}

async fn ask(member: &Member) -> Option<Answer> {
    let answer = Etcd(member.ip()?).status().await;
    answer.inspect_err(|error| debug!(member = member.name, %error, "no answer")).ok()
}

/// Asks the leader, or failing that any voter that has one. Learners do not serve the list.
async fn roster(members: &[Member]) -> Option<Roster> {
    let source = members
        .iter()
        .filter(|member| member.answer.is_some_and(|answer| answer.leader.is_some() && !answer.learner))
        .max_by_key(|member| (member.serves(), member.leads()))?;
    let roster = Etcd(source.ip()?).roster().await;
    roster.inspect_err(|error| debug!(member = source.name, %error, "no member list")).ok()
}

/// Drops what came from a stranger at a reused address, and learns the ID of a newly founded cluster.
fn verify(view: &mut View) {
    let members = &mut view.members;
    view.roster.take_if(|roster| members.iter().all(|member| roster.seat(member).is_none()));
    let Some(roster) = &view.roster else { return };
    for member in members.iter_mut() {
        let id = roster.seat(member).map(|seat| seat.id);
        member.answer.take_if(|answer| Some(answer.id) != id);
    }
    view.cluster_id = view.cluster_id.or_else(|| Some(members.first()?.answer?.cluster_id));
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, from_value, json};

    use super::*;
    use crate::fixtures::cluster;

    fn backing_off(restarts: i32) -> Value {
        json!({"phase": "Running", "containerStatuses": [{
            "restartCount": restarts, "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        }]})
    }

    #[rstest]
    #[case(json!({}), PodState::Pending)]
    #[case(json!({"phase": "Running"}), PodState::Running)]
    #[case(json!({"phase": "Succeeded"}), PodState::Ended)]
    #[case(backing_off(1), PodState::Running)]
    #[case(backing_off(3), PodState::CrashLooping)]
    fn pod_states(#[case] status: Value, #[case] state: PodState) {
        assert_eq!(
            summarize(&from_value(json!({"metadata": {}, "status": status})).unwrap(), "").state,
            state
        );
    }

    #[test]
    fn the_seeds_answer_founds_the_cluster() {
        let mut view = View { cluster_id: None, ..cluster(3, "up") };
        verify(&mut view);
        assert!(view.cluster_id.is_some());
    }

    #[test]
    fn a_strangers_list_founds_nothing() {
        let mut view = View { cluster_id: None, ..cluster(3, "up") };
        view.members[0].address = Some([10, 9, 9, 9].into());
        verify(&mut view);
        assert!(view.cluster_id.is_none() && view.roster.is_none());
    }

    #[test]
    fn one_member_cannot_answer_for_another() {
        let mut view = cluster(3, "up up up");
        view.members[2].answer = view.members[1].answer;
        verify(&mut view);
        assert_eq!(view.ready(), 2);
    }
}
