//! What the store's members said of themselves.

use serde::{Deserialize, Serialize};

use crate::{Data, Nanos};

/// A pod. Names and addresses are reused; the UID is not.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PodRef {
    /// Its name.
    pub name: String,
    /// Its identity.
    pub uid: String,
}

/// One question to one member, recorded when it is answered or given up.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    /// Who was asked.
    pub pod: PodRef,
    /// When.
    pub asked_ns: Nanos,
    /// The answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view: Option<MemberView>,
    /// Why there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A member's own view of its cluster.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MemberView {
    /// Its cluster's identity.
    pub cluster: String,
    /// Its own identity.
    pub id: String,
    /// The member that it takes for the leader.
    pub leader: Option<String>,
    /// Its Raft term, or 0 if the store tells none.
    pub term: u64,
    /// The last index that it knows to be committed.
    pub committed: u64,
    /// The last index that it has applied.
    pub applied: u64,
    /// The voters in its member list.
    pub voters: Vec<String>,
    /// The learners in its member list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub learners: Vec<String>,
    /// Whether it answered a read that needs consensus.
    pub serving: bool,
    /// Whether that read found the sentinel key.
    #[serde(default)]
    pub sentinel: bool,
    /// Whether that read may have been stale, so that a missing sentinel proves nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_lag: bool,
    /// The alarms that it reports.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alarms: Vec<String>,
    /// The server's version.
    pub version: String,
}

impl MemberView {
    /// Whether it counts itself a voter.
    pub fn is_voter(&self) -> bool {
        self.voters.contains(&self.id)
    }

    /// Whether it counts itself a learner.
    pub fn is_learner(&self) -> bool {
        self.learners.contains(&self.id)
    }

    /// Whether it has told its member list. A learner of etcd does not, and one that cannot log anyone in may not
    /// even tell its cluster.
    pub fn has_list(&self) -> bool {
        !self.voters.is_empty() || !(self.is_learner() || self.cluster.is_empty())
    }

    /// Whether it claims to lead. A deposed leader may still do so.
    pub fn claims_lead(&self) -> bool {
        self.leader.as_ref() == Some(&self.id)
    }
}

/// The reading of one member's own data after the writes have stopped.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FinalCopy {
    /// Whose it is.
    pub pod: PodRef,
    /// Its view at the time, if it answered.
    pub view: Option<MemberView>,
    /// How many keys its file in `copies/` holds.
    pub keys: u64,
    /// For a store that can search: the updated keys that it found, each with the value by which it was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<Data>,
    /// Why it could not be read. There is then no file.
    pub error: Option<String>,
}
