use rstest::rstest;

use super::Action::{Create, Member as On, RemoveStray, StartOver};
use super::Start::{Fork, Found, Join, Resume};
use super::Step::{Add, DeletePod, Label, MoveLeader, Prepare, Promote, Record, Remove, Start as Run};
use super::{Action, decide};
use crate::Defect;
use crate::fixtures::{cluster, memory, no_quorum, peers};
use crate::resources::Phase;
use crate::view::View;

#[rstest]
#[case("", vec![Create])]
#[case("created", vec![On(0, Prepare(Phase::Voter))])]
#[case("gone", vec![On(0, Run(Found))])]
#[case("restarting", vec![])]
#[case("ended", vec![On(0, DeletePod)])]
fn founding(#[case] members: &str, #[case] actions: Vec<Action>) {
    assert_eq!(decide(&View { cluster_id: None, ..no_quorum(cluster(3, members)) }), actions);
}

#[rstest]
#[case("up", vec![Create])]
#[case("up created", vec![On(1, Prepare(Phase::New))])]
#[case("up prepared", vec![On(1, Add)])]
#[case("up added", vec![On(1, Run(Join(peers(2))))])]
#[case("up pending", vec![])]
#[case("up outdated", vec![On(1, DeletePod)])]
#[case("up announced", vec![On(1, Record(Phase::Started))])]
#[case("up learner", vec![On(1, Promote { label_first: true })])]
#[case("up up learner", vec![On(2, Promote { label_first: false })])]
#[case("up up unlabelled", vec![On(2, Label(true))])]
#[case("up up promoted", vec![On(2, Record(Phase::Voter))])]
#[case("up up up", vec![])]
fn growing(#[case] members: &str, #[case] actions: Vec<Action>) {
    assert_eq!(decide(&cluster(3, members)), actions);
    assert_eq!(decide(&memory(cluster(3, members))), actions);
}

#[rstest]
#[case("up up gone", vec![On(2, Run(Resume))], vec![On(2, Remove)])]
#[case("up up ended", vec![On(2, DeletePod)], vec![On(2, Remove)])]
#[case("up up learner-gone", vec![On(2, Run(Resume))], vec![On(2, Remove)])]
#[case("up up crashing", vec![On(2, Remove)], vec![On(2, Remove)])]
#[case("up up removed", vec![On(2, Remove)], vec![On(2, Remove)])]
#[case("up up stray", vec![RemoveStray(102)], vec![RemoveStray(102)])]
#[case("up stray added", vec![RemoveStray(101)], vec![RemoveStray(101)])]
#[case("up silent stray", vec![Create], vec![Create])]
#[case("up up leaving", vec![], vec![])]
#[case("up up silent", vec![], vec![])]
fn repairing(#[case] members: &str, #[case] persistent: Vec<Action>, #[case] in_memory: Vec<Action>) {
    assert_eq!(decide(&cluster(3, members)), persistent);
    assert_eq!(decide(&memory(cluster(3, members))), in_memory);
}

#[test]
fn a_pending_replacement_does_not_hold_up_a_removal() {
    assert_eq!(decide(&memory(cluster(5, "up up up gone pending"))), [On(3, Remove)]);
}

#[rstest]
#[case("gone gone gone", vec![On(0, Run(Resume)), On(1, Run(Resume)), On(2, Run(Resume))])]
#[case::promoted_but_not_recorded("up learner-gone", vec![On(1, Run(Resume))])]
#[case("silent added", vec![])]
#[case("up crashing crashing", vec![])]
#[case::never_founded_twice("", vec![])]
fn without_a_quorum(#[case] members: &str, #[case] persistent: Vec<Action>) {
    assert_eq!(decide(&no_quorum(cluster(3, members))), persistent);
    assert_eq!(decide(&no_quorum(memory(cluster(3, members)))), []);
}

#[rstest]
#[case("up up up up up", vec![On(4, Remove)])]
#[case("up up up up leader", vec![On(4, MoveLeader(100))])]
#[case("up up up pending", vec![On(3, Remove)])]
#[case("up up up created", vec![On(3, Remove)])]
#[case("up up up gone", vec![On(3, Remove)])]
#[case("up silent up up up", vec![On(4, Remove)])]
#[case("up silent leaving up up", vec![])]
fn shrinking(#[case] members: &str, #[case] actions: Vec<Action>) {
    assert_eq!(decide(&cluster(3, members)), actions);
}

#[rstest]
#[case(Defect::NoReplacement, cluster(3, "up up gone"), vec![])]
#[case(Defect::NoReplacement, memory(cluster(3, "up up gone")), vec![])]
#[case(Defect::NoReplacement, cluster(3, "up added"), vec![On(1, Run(Join(peers(2))))])]
#[case(Defect::ForkOnRestart, cluster(3, "up up gone"), vec![On(2, Run(Fork))])]
#[case(Defect::ForkOnRestart, memory(cluster(3, "up up gone")), vec![On(2, Run(Fork))])]
#[case(Defect::ForkOnRestart, cluster(3, "up up silent"), vec![])]
#[case(Defect::Rebootstrap, no_quorum(cluster(3, "gone gone gone")), vec![StartOver])]
#[case(Defect::Rebootstrap, no_quorum(cluster(3, "restarting gone silent")), vec![StartOver])]
#[case(Defect::Rebootstrap, no_quorum(cluster(3, "gone silent silent")), vec![On(0, Run(Resume))])]
#[case(Defect::Rebootstrap, no_quorum(cluster(3, "restarting pending")), vec![])]
#[case(Defect::None, cluster(3, "old old up"), vec![On(1, DeletePod)])]
#[case(Defect::None, cluster(3, "old old silent"), vec![])]
#[case(Defect::ParallelRollout, cluster(3, "old old up"), vec![On(1, DeletePod), On(0, DeletePod)])]
#[case(Defect::StaleMemberList, cluster(3, "up outdated"), vec![])]
#[case(Defect::StaleMemberList, cluster(3, "up up crashing"), vec![])]
#[case(Defect::GhostMember, cluster(3, "up up stray"), vec![Create])]
#[case(Defect::LateVoterLabel, cluster(3, "up unlabelled"), vec![Create])]
#[case(Defect::LateVoterLabel, cluster(3, "up up unlabelled"), vec![On(2, Label(true))])]
fn defects(#[case] defect: Defect, #[case] view: View, #[case] actions: Vec<Action>) {
    assert_eq!(decide(&View { defect, ..view }), actions);
}

#[rstest]
#[case("cannot fetch cluster info from peer urls", true)]
#[case("error validating peerURLs {ClusterID:cb9baa2f8a861d0d}: member count is unequal", true)]
#[case("member b85bdc1a62efcf71 has already been bootstrapped", true)]
#[case("go.etcd.io/etcd/raft/v3.(*raftLog).commitTo", true)]
#[case("walpb: crc mismatch", false)]
fn wipe_only_repair_replaces_every_wiped_member(#[case] last_words: &str, #[case] is_replaced: bool) {
    let mut view = View { defect: Defect::WipeOnlyRepair, ..cluster(3, "up up crashing") };
    view.members[2].pod.as_mut().unwrap().last_end = format!("Error: {last_words}");
    assert_eq!(decide(&view), Vec::from_iter(is_replaced.then_some(On(2, Remove))));
}
