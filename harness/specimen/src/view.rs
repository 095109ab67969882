//! What one pass knows about a cluster: plain data, so that decisions can be tested without one.

use std::net::{IpAddr, SocketAddr};

use crate::Defect;
use crate::resources::{Phase, Storage};

/// Where etcd serves clients.
pub const CLIENT_PORT: u16 = 2379;
/// Where etcd serves its peers.
pub const PEER_PORT: u16 = 2380;

/// The URL of a port at an address of either family.
pub fn url(address: IpAddr, port: u16) -> String {
    format!("http://{}", SocketAddr::new(address, port))
}

/// The fewest voters that make a quorum.
pub fn majority(voters: usize) -> usize {
    voters / 2 + 1
}

/// A cluster at one moment.
#[derive(Clone, Debug)]
pub struct View {
    /// The size that the spec asks for.
    pub declared: usize,
    /// The planted defect.
    pub defect: Defect,
    /// etcd's ID for the cluster, once it has been founded.
    pub cluster_id: Option<u64>,
    /// The member resources, oldest first.
    pub members: Vec<Member>,
    /// etcd's member list. It is present only if a quorum has just confirmed it.
    pub roster: Option<Roster>,
}

/// A member resource, with its pod and what its etcd says.
#[derive(Clone, Debug)]
pub struct Member {
    /// Also the name of its pod, claim and Service.
    pub name: String,
    /// The resource's UID, for what it owns.
    pub uid: String,
    /// Where it keeps its data.
    pub storage: Storage,
    /// As recorded, which may be one step behind etcd.
    pub phase: Phase,
    /// The number in its name.
    pub ordinal: i32,
    /// The mark of [`Defect::UnstartedMember`].
    pub starting: bool,
    /// Its Service's cluster IP, once the Service and the claim exist.
    pub address: Option<IpAddr>,
    /// Whether the claim that it had is gone.
    pub lost_claim: bool,
    /// Its pod, if there is one.
    pub pod: Option<Pod>,
    /// Absent if it is silent, or speaks for another cluster or member.
    pub answer: Option<Answer>,
}

/// A member's pod.
#[derive(Clone, Debug)]
pub struct Pod {
    /// Tells it from a successor of the same name.
    pub uid: String,
    /// Where it can be asked.
    pub ip: Option<IpAddr>,
    /// Where it is in its life.
    pub state: PodState,
    /// Its Ready condition.
    pub ready: bool,
    /// Whether it was created from the present revision of the spec.
    pub current: bool,
    /// Whether it has the voter label.
    pub labelled: bool,
    /// The `--initial-cluster` that it was created with.
    pub peers: String,
    /// Why its container last ended, in Kubernetes' words and then in its own.
    pub last_end: String,
}

/// Where a pod is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodState {
    /// Not yet scheduled or started.
    Pending,
    /// Started, as far as its kubelet last said.
    Running,
    /// It has failed so often that another restart will not help.
    CrashLooping,
    /// Being deleted. Behind a hung kubelet it may go on serving.
    Terminating,
    /// Failed or Succeeded: it will not run again.
    Ended,
}

/// What an etcd says of itself.
#[derive(Clone, Copy, Debug)]
pub struct Answer {
    /// The cluster it belongs to.
    pub cluster_id: u64,
    /// Its own ID.
    pub id: u64,
    /// Whom it follows.
    pub leader: Option<u64>,
    /// Whether it lacks a vote.
    pub learner: bool,
}

/// etcd's member list.
#[derive(Clone, Debug)]
pub struct Roster {
    /// The pod that gave it, which is also asked to change it.
    pub source: IpAddr,
    /// Its entries.
    pub seats: Vec<Seat>,
}

/// An entry in etcd's member list.
#[derive(Clone, Debug)]
pub struct Seat {
    /// etcd's ID for the member.
    pub id: u64,
    /// The only thing that identifies a member before it has started.
    pub peer_url: String,
    /// Whether it lacks a vote.
    pub learner: bool,
    /// Whether it has ever announced itself.
    pub started: bool,
}

impl View {
    /// A member's entry, if the list is known and has one.
    pub fn seat(&self, member: &Member) -> Option<&Seat> {
        self.roster.as_ref()?.seat(member)
    }

    /// Whether a member votes: etcd's word where there is one, else the record.
    pub fn votes(&self, member: &Member) -> bool {
        match &self.roster {
            Some(roster) => roster.seat(member).is_some_and(|seat| !seat.learner),
            None => member.phase == Phase::Voter,
        }
    }

    /// The members that vote.
    pub fn voting(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| self.votes(member))
    }

    /// How many voters there are, with or without a resource.
    pub fn voters(&self) -> usize {
        match &self.roster {
            Some(roster) => roster.seats.iter().filter(|seat| !seat.learner).count(),
            None => self.voting().count(),
        }
    }

    /// How many voters are serving, and seen as such by the budget.
    pub fn ready(&self) -> usize {
        let counted = |member: &&Member| member.pod.as_ref().is_some_and(|pod| pod.ready && pod.labelled);
        self.voting().filter(|member| member.serves()).filter(counted).count()
    }

    /// Whether the cluster is as declared, with nothing left to do.
    pub fn settled(&self) -> bool {
        self.roster.is_some()
            && [self.members.len(), self.voters(), self.ready()].iter().all(|&count| count == self.declared)
    }
}

impl Roster {
    /// A member's entry.
    pub fn seat(&self, member: &Member) -> Option<&Seat> {
        let peer_url = member.peer_url()?;
        self.seats.iter().find(|seat| seat.peer_url == peer_url)
    }
}

impl Member {
    /// Where its peers reach it.
    pub fn peer_url(&self) -> Option<String> {
        self.address.map(|address| url(address, PEER_PORT))
    }

    /// Its pod's address.
    pub fn ip(&self) -> Option<IpAddr> {
        self.pod.as_ref()?.ip
    }

    /// Its pod's state.
    pub fn state(&self) -> Option<PodState> {
        self.pod.as_ref().map(|pod| pod.state)
    }

    /// Whether it has no pod that could run again.
    pub fn lost_pod(&self) -> bool {
        matches!(self.state(), None | Some(PodState::Ended))
    }

    /// Whether it follows a leader or leads, and is not about to stop.
    pub fn serves(&self) -> bool {
        self.answer.is_some_and(|answer| answer.leader.is_some())
            && self.state() != Some(PodState::Terminating)
    }

    /// Whether it claims to lead.
    pub fn leads(&self) -> bool {
        self.answer.is_some_and(|answer| answer.leader == Some(answer.id))
    }
}
