//! Decides what to do about a [`View`]. Pure.
//!
//! A pass makes at most one change of membership, and only with a member list that a quorum has confirmed.
//! Upkeep of pods needs no quorum, since it is how a lost one comes back.

use crate::Defect;
use crate::resources::{Phase, Storage};
use crate::view::{Member, PodState, Roster, Seat, View, majority};

#[cfg(test)]
mod tests;

/// How an etcd without data dies: its list names no peer, is outdated or is right, or the leader reaches it first.
const LAST_WORDS_OF_THE_WIPED: [&str; 4] =
    ["cannot fetch cluster info", "error validating peerURLs", "has already been bootstrapped", "commitTo"];

/// Something to do. The actions of one pass do not depend on each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Create a member resource under the next name.
    Create,
    /// Do something about the member at this index of the view.
    Member(usize, Step),
    /// Remove the etcd member with this ID, which no resource accounts for.
    RemoveStray(u64),
    /// Delete every member, and forget that the cluster was founded.
    StartOver,
}

/// Something to do about one member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Create its Service and claim, and record its address with this phase.
    Prepare(Phase),
    /// Add it to etcd as a learner.
    Add,
    /// Create its pod.
    Start(Start),
    /// Delete its pod, for a later pass to create another.
    DeletePod,
    /// Record how far it has come.
    Record(Phase),
    /// Give its pod the voter label, or take it away.
    Label(bool),
    /// Make it a voter, and label it.
    Promote {
        /// Whether the label goes on before the promotion as well.
        label_first: bool,
    },
    /// Hand its leadership to the member with this ID.
    MoveLeader(u64),
    /// Remove it from etcd if it is listed, and delete it with its data.
    Remove,
}

/// How a pod's etcd starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// As the first member of a new cluster.
    Found,
    /// As a learner that may have no data, with this member list.
    Join(String),
    /// From the data on its claim.
    Resume,
    /// As a second cluster, for [`Defect::ForkOnRestart`].
    Fork,
}

/// What this pass should do.
pub fn decide(view: &View) -> Vec<Action> {
    if view.declared == 0 {
        return pause(view);
    } else if view.cluster_id.is_none() {
        return found(view).into_iter().collect();
    }
    // DEFECT: takes an outage for the end of the cluster.
    if view.defect == Defect::Rebootstrap && looks_dead(view) {
        return vec![Action::StartOver];
    }
    // DEFECT: waits only for the members that it has restarted itself.
    let has_served = |member: &Member| {
        member.pod.as_ref().is_some_and(|pod| pod.state == PodState::Running && (pod.ready || !pod.current))
    };
    if view.settled() || (view.defect == Defect::EagerRollout && view.members.iter().all(has_served)) {
        let restarts = roll_out(view);
        if !restarts.is_empty() {
            return restarts;
        }
    }
    let change = view.roster.as_ref().and_then(|roster| change_membership(view, roster));
    let upkeep = view
        .members
        .iter()
        .enumerate()
        .filter(|(index, _)| !matches!(&change, Some(Action::Member(subject, _)) if subject == index))
        .filter_map(|(index, member)| Some(Action::Member(index, upkeep(view, member)?)));
    upkeep.chain(change.clone()).collect()
}

/// Stops every member. They keep their claims and their seats, and so come back as after any loss of their pods.
fn pause(view: &View) -> Vec<Action> {
    // DEFECT: takes zero for the end of the cluster.
    if view.defect == Defect::ForgetfulPause && view.cluster_id.is_some() {
        return vec![Action::StartOver];
    }
    let runs = |(_, it): &(usize, &Member)| it.state().is_some_and(|state| state != PodState::Terminating);
    view.members
        .iter()
        .enumerate()
        .filter(runs)
        .map(|(index, _)| Action::Member(index, Step::DeletePod))
        .collect()
}

/// Restarts the next member that has an earlier revision: the newest first, the leader last.
fn roll_out(view: &View) -> Vec<Action> {
    let is_outdated = |(_, it): &(usize, &Member)| it.pod.as_ref().is_some_and(|pod| !pod.current);
    let mut outdated: Vec<_> = view.members.iter().enumerate().rev().filter(is_outdated).collect();
    outdated.sort_by_key(|(_, member)| member.leads());
    outdated.truncate(match view.defect {
        // DEFECT: all of them, or none.
        Defect::ParallelRollout => usize::MAX,
        Defect::IgnoredRollout => 0,
        _ => 1,
    });
    outdated.into_iter().map(|(index, _)| Action::Member(index, Step::DeletePod)).collect()
}

/// Brings up the seed. Until it has answered there is no data, so it may be started afresh.
fn found(view: &View) -> Option<Action> {
    let Some(seed) = view.members.first() else { return Some(Action::Create) };
    let step = match seed.state() {
        _ if seed.address.is_none() => Step::Prepare(Phase::Voter),
        None => Step::Start(Start::Found),
        Some(PodState::Ended) => Step::DeletePod,
        Some(_) => return None,
    };
    Some(Action::Member(0, step))
}

/// A recreated pod is Pending for longer than a round of kills takes, so it counts as down too.
fn looks_dead(view: &View) -> bool {
    let down = view.voting().filter(|it| it.state() != Some(PodState::Running) && !it.serves()).count();
    view.members.is_empty() || down >= majority(view.voters()).max(2)
}

/// Keeps a member's pod, label and record in step with etcd.
fn upkeep(view: &View, member: &Member) -> Option<Step> {
    let seat = view.seat(member);
    if view.roster.is_some() && seat.is_none() {
        return None;
    }
    let votes = view.votes(member);
    if member.lost_pod() {
        let start = restart(view, member)?;
        return Some(if member.pod.is_some() { Step::DeletePod } else { Step::Start(start) });
    }
    let (pod, seat) = (member.pod.as_ref()?, seat?);
    let phase = match (votes, seat.started) {
        (true, _) => Phase::Voter,
        (false, true) => Phase::Started,
        (false, false) => Phase::New,
    };
    if pod.labelled != votes && !(votes && labels_late(view)) {
        Some(Step::Label(votes))
    } else if phase > member.phase {
        Some(Step::Record(phase))
    } else {
        // At its first start etcd exits unless its list matches the cluster's, and a pod's flags are fixed.
        let outdated = phase == Phase::New && peers(view).is_some_and(|peers| peers != pod.peers);
        // DEFECT: leaves the pod as it is.
        let mends = view.defect != Defect::StaleMemberList;
        (outdated && mends && pod.state != PodState::Terminating).then_some(Step::DeletePod)
    }
}

/// DEFECT: no voter is labelled while the cluster is short of its size.
pub fn labels_late(view: &View) -> bool {
    view.defect == Defect::LateVoterLabel && view.voters() < view.declared
}

/// How a member without a pod gets one, if it does.
fn restart(view: &View, member: &Member) -> Option<Start> {
    match view.defect {
        // DEFECT: the voter stays down.
        Defect::NoReplacement if view.votes(member) => None,
        // DEFECT: sees that the pod exists, and looks no further.
        Defect::StrandedPod if member.pod.is_some() => None,
        // DEFECT: the voter comes back as a cluster of its own.
        Defect::ForkOnRestart if view.votes(member) => Some(Start::Fork),
        // DEFECT: believes that the pod is on its way.
        Defect::UnstartedMember if member.starting => None,
        _ if has_run(view, member) => (member.storage == Storage::Persistent).then_some(Start::Resume),
        _ => peers(view).map(Start::Join),
    }
}

fn has_run(view: &View, member: &Member) -> bool {
    member.phase > Phase::New || view.seat(member).is_some_and(|seat| seat.started)
}

/// etcd's member list as an `--initial-cluster`, unless it is unknown or has strays.
fn peers(view: &View) -> Option<String> {
    let entry = |member: &Member| Some(format!("{}={}", member.name, view.seat(member)?.peer_url));
    let mut entries: Vec<_> = view.members.iter().filter_map(entry).collect();
    let seats = &view.roster.as_ref()?.seats;
    if view.defect == Defect::GhostMember {
        let strays = seats.iter().filter(|seat| is_stray(view, seat));
        entries.extend(strays.map(|seat| format!("{:x}={}", seat.id, seat.peer_url)));
    }
    (entries.len() == seats.len()).then(|| entries.join(","))
}

fn is_stray(view: &View, seat: &Seat) -> bool {
    view.members.iter().all(|member| member.peer_url().as_ref() != Some(&seat.peer_url))
}

/// The one change of membership that comes next: the dead go first, then the surplus, then one joins.
fn change_membership(view: &View, roster: &Roster) -> Option<Action> {
    // DEFECT: a seat is kept for good.
    let mut removable = roster.seats.iter().filter(|_| view.defect != Defect::GhostMember);
    if let Some(stray) = removable.find(|seat| is_stray(view, seat) && can_spare(view, seat)) {
        return Some(Action::RemoveStray(stray.id));
    }
    if let Some(index) = view.members.iter().position(|member| beyond_repair(view, member)) {
        return Some(Action::Member(index, Step::Remove));
    }
    if view.members.len() > view.declared {
        return Some(Action::Member(view.members.len() - 1, retire(view, view.members.last()?)?));
    }
    match view.members.iter().enumerate().find(|(_, member)| !view.votes(member)) {
        Some((index, member)) => Some(Action::Member(index, admit(view, member)?)),
        None => (view.members.len() < view.declared).then_some(Action::Create),
    }
}

/// Whether the voters that serve would still be a quorum without this seat.
fn can_spare(view: &View, seat: &Seat) -> bool {
    let stays = |member: &&Member| view.seat(member).is_some_and(|other| other.id != seat.id);
    let serving = view.voting().filter(stays).filter(|member| member.serves()).count();
    seat.learner || serving >= majority(view.voters().saturating_sub(1))
}

/// Whether a member can never serve again, so that removing it costs no vote.
fn beyond_repair(view: &View, member: &Member) -> bool {
    if view.seat(member).is_none() {
        // etcd has removed it, and never takes a member back.
        return has_run(view, member);
    }
    // DEFECT: these two keep the voter's seat, whatever has become of it.
    if matches!(view.defect, Defect::NoReplacement | Defect::ForkOnRestart) && view.votes(member) {
        return false;
    }
    let forgot = member.storage == Storage::Memory && member.lost_pod() && has_run(view, member);
    // DEFECT: its pod waits for a claim that nobody makes.
    let forgot = forgot || (member.lost_claim && view.defect != Defect::ClaimlessMember);
    let is_wiped = |end: &str| LAST_WORDS_OF_THE_WIPED.iter().any(|words| end.contains(words));
    let is_damaged = member.pod.as_ref().is_some_and(|pod| !is_wiped(&pod.last_end)) && view.votes(member);
    // DEFECT: these two wait for ever.
    let patient = view.defect == Defect::StaleMemberList
        || (view.defect.includes(Defect::WipeOnlyRepair) && is_damaged);
    forgot || (member.state() == Some(PodState::CrashLooping) && member.answer.is_none() && !patient)
}

/// The next step in taking a surplus member out.
fn retire(view: &View, member: &Member) -> Option<Step> {
    if view.seat(member).is_some_and(|seat| !can_spare(view, seat)) {
        return None;
    }
    if !member.leads() {
        return Some(Step::Remove);
    }
    let heir = view.voting().find(|other| other.name != member.name && other.serves())?;
    Some(Step::MoveLeader(view.seat(heir)?.id))
}

/// The next step in making a newcomer a voter. Its pod is left to [`upkeep`].
fn admit(view: &View, member: &Member) -> Option<Step> {
    if member.address.is_none() {
        return Some(Step::Prepare(Phase::New));
    }
    if view.seat(member).is_none() {
        return Some(Step::Add);
    }
    // Promotion and label are two calls. Below a majority of the declared size, evicting the new voter
    // between them could cost the quorum, and counting it early cannot yet allow an eviction. From there on
    // it is the other way round.
    let label_first = view.voters() < majority(view.declared) && !labels_late(view);
    // etcd serves only once it has applied its own announcement, so an answer means that it has caught up.
    (member.phase > Phase::New && member.serves()).then_some(Step::Promote { label_first })
}
