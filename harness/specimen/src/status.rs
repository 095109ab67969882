//! A cluster's status, as a function of what was just observed.

use crate::Defect;
use crate::resources::{ClusterStatus, Condition, EtcdCluster};
use crate::view::View;

/// A count as Kubernetes stores it.
pub fn count(items: usize) -> i32 {
    i32::try_from(items).unwrap_or(i32::MAX)
}

/// The status that `cluster` should have now.
pub fn of(cluster: &EtcdCluster, view: &View) -> ClusterStatus {
    let ready = Condition {
        r#type: "Ready".to_owned(),
        status: if view.settled() { "True" } else { "False" }.to_owned(),
        reason: reason(view).to_owned(),
        message: format!(
            "{} of {} voters are ready, {} declared",
            view.ready(),
            view.voters(),
            view.declared
        ),
        observed_generation: cluster.metadata.generation.unwrap_or_default(),
    };
    // DEFECT: keeps the best count that it has had.
    let counted = cluster.status.as_ref().map_or(0, |status| status.next_ordinal);
    let before = cluster.status.as_ref().filter(|_| view.defect == Defect::FrozenStatus);
    ClusterStatus {
        cluster_id: view.cluster_id.map(|id| format!("{id:x}")),
        next_ordinal: view
            .members
            .iter()
            .map(|member| member.ordinal.saturating_add(1))
            .fold(counted, i32::max),
        members: count(view.members.len()),
        voters: count(view.voters()),
        ready_members: count(view.ready()).max(before.map_or(0, |status| status.ready_members)),
        defragmentation: cluster.status.as_ref().map(|it| it.defragmentation.clone()).unwrap_or_default(),
        conditions: vec![ready],
    }
}

fn reason(view: &View) -> &'static str {
    if view.cluster_id.is_none() {
        "Founding"
    } else if view.roster.is_none() {
        "NoQuorum"
    } else if view.settled() {
        "AllMembersReady"
    } else if view.ready() < view.voters() {
        "MembersDown"
    } else {
        "Resizing"
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::{cluster, no_quorum, resource};

    #[rstest]
    #[case(cluster(3, "up up up"), 3, 3, "AllMembersReady")]
    #[case(cluster(3, "up up unlabelled"), 3, 2, "MembersDown")]
    #[case(cluster(3, "up up silent"), 3, 2, "MembersDown")]
    #[case(cluster(3, "up up leaving"), 3, 2, "MembersDown")]
    #[case(cluster(3, "up up learner"), 2, 2, "Resizing")]
    #[case(cluster(3, "up up up up"), 4, 4, "Resizing")]
    #[case(no_quorum(cluster(3, "up gone gone")), 3, 0, "NoQuorum")]
    fn follows_etcd(#[case] view: View, #[case] voters: i32, #[case] ready: i32, #[case] reason: &str) {
        let status = of(&resource(view.defect), &view);
        assert_eq!((status.voters, status.ready_members), (voters, ready));
        assert_eq!(status.conditions[0].reason, reason);
        assert_eq!(status.conditions[0].status == "True", reason == "AllMembersReady");
    }
}
