//! Views for tests, written as one word for each member.

use std::net::IpAddr;

use crate::Defect;
use crate::resources::{ClusterSpec, EtcdCluster, Phase, Storage};
use crate::view::{Answer, Member, PEER_PORT, Pod, PodState, Roster, Seat, View, url};

const CLUSTER_ID: u64 = 7;

/// A cluster resource with a defect.
pub fn resource(defect: Defect) -> EtcdCluster {
    EtcdCluster::new(
        "c",
        ClusterSpec {
            members: 3,
            image: "etcd".into(),
            storage: Storage::Persistent,
            volume_size: None,
            storage_class: None,
            quota: None,
            one_at_a_time: false,
            zone_spread: false,
            revision: String::new(),
            restore_from: None,
            defragmentation: String::new(),
            defect,
        },
    )
}

/// The `--initial-cluster` of the first few members.
pub fn peers(members: u8) -> String {
    (0..members).map(|n| format!("c-{n}=http://10.96.0.{n}:2380")).collect::<Vec<_>>().join(",")
}

/// A persistent cluster with a quorum. Member n has ID 100 + n, and the first leads unless another does.
pub fn cluster(declared: usize, words: &str) -> View {
    let (mut members, mut seats) = (Vec::new(), Vec::new());
    for (n, word) in (0..).zip(words.split_whitespace()) {
        let (member, seat) = member(n, word);
        members.extend((word != "stray").then_some(member));
        seats.extend(seat);
    }
    let roster = Some(Roster { source: [10, 244, 0, 0].into(), seats });
    View { declared, defect: Defect::None, cluster_id: Some(CLUSTER_ID), members, roster }
}

fn member(n: u8, word: &str) -> (Member, Option<Seat>) {
    use {Phase::*, PodState::*};
    // The recorded phase, how far etcd's list says it has come, its pod, and whether it answers.
    let (phase, listed, state, answers) = match word {
        "up" | "old" | "leader" | "unlabelled" | "stray" => (Voter, Some(Voter), Some(Running), true),
        "silent" => (Voter, Some(Voter), Some(Running), false),
        "leaving" => (Voter, Some(Voter), Some(Terminating), true),
        "restarting" => (Voter, Some(Voter), Some(Pending), false),
        "crashing" => (Voter, Some(Voter), Some(CrashLooping), false),
        "ended" => (Voter, Some(Voter), Some(Ended), false),
        "gone" => (Voter, Some(Voter), None, false),
        "removed" => (Voter, None, Some(Running), false),
        "created" | "prepared" => (New, None, None, false),
        "added" => (New, Some(New), None, false),
        "pending" | "outdated" => (New, Some(New), Some(Pending), false),
        "announced" => (New, Some(Started), Some(Running), true),
        "learner" => (Started, Some(Started), Some(Running), true),
        "learner-gone" => (Started, Some(Started), None, false),
        "promoted" => (Started, Some(Voter), Some(Running), true),
        other => unreachable!("no such member: {other}"),
    };
    let (id, address) = (100 + u64::from(n), IpAddr::from([10, 96, 0, n]));
    let learner = listed != Some(Voter);
    let leader = Some(if word == "leader" { id } else { 100 });
    let member = Member {
        name: format!("c-{n}"),
        uid: format!("member-{n}"),
        storage: Storage::Persistent,
        phase,
        ordinal: n.into(),
        starting: false,
        address: (word != "created").then_some(address),
        pod: state.map(|state| Pod {
            uid: format!("pod-{n}"),
            ip: Some([10, 244, 0, n].into()),
            state,
            ready: answers,
            current: word != "old",
            labelled: !learner && word != "unlabelled",
            last_end: String::new(),
            peers: peers(if word == "outdated" { n + 2 } else { n + 1 }),
        }),
        lost_claim: false,
        answer: answers.then_some(Answer { cluster_id: CLUSTER_ID, id, leader, learner }),
    };
    let seat =
        listed.map(|listed| Seat { id, peer_url: url(address, PEER_PORT), learner, started: listed > New });
    (member, seat)
}

/// The same with memory-backed members.
pub fn memory(mut view: View) -> View {
    view.members.iter_mut().for_each(|member| member.storage = Storage::Memory);
    view
}

/// The same with no leader.
pub fn no_quorum(mut view: View) -> View {
    view.members.iter_mut().filter_map(|member| member.answer.as_mut()).for_each(|it| it.leader = None);
    View { roster: None, ..view }
}
