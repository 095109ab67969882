//! The words with which a step names nodes, members and states.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Label;

/// A state to wait for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Settled {
    /// The declared number of members is healthy.
    Healthy,
    /// There is a leader.
    Leader,
    /// The voters listed are the voters that answer.
    Membership,
    /// A member pod waits to be scheduled.
    Replacement,
    /// The disruption budget's status has caught up with the pods.
    Budget,
    /// No member leads.
    NoLeader,
    /// The member list has a learner.
    Learner,
    /// The member list has more members, learners included, than the store was deployed with.
    Grown,
    /// A member pod is being deleted.
    Terminating,
    /// No member pod is Ready.
    Unready,
    /// At most one member pod is left.
    Shrunk,
    /// A node is not Ready.
    NodeLost,
    /// A member's volume has grown, and its file system has yet to.
    Resizing,
    /// Every member pod from before the first step is gone.
    AllReplaced,
    /// Each member that does not serve is not Ready, or its readiness probe has had the time to notice.
    Probed,
}

/// A choice of nodes.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NodeTarget {
    /// The nodes on which these members run.
    Hosting(Role),
    /// A worker by its number, counted from 1.
    Worker(u32),
    /// This many workers that host no member and are not cordoned.
    Spare(u32),
    /// The workers in the zone of this name.
    Zone(String),
    /// The workers in the zones in which these members run.
    ZoneOf(Role),
}

/// A choice of members, made when the step starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The leader.
    Leader,
    /// One follower.
    Follower,
    /// The voter with the oldest name.
    First,
    /// The voter with the next oldest name.
    Second,
    /// The voter with the newest name.
    Last,
    /// One member, chosen by the run's seed.
    Random,
    /// The member whose pod appeared last, since the clients started.
    Replaced,
    /// The member whose pod has this name.
    Name(Label),
    /// As many members as the store can lose.
    Minority,
    /// Just enough members to cost the store its quorum.
    Majority,
    /// Every member.
    All,
}

impl fmt::Display for NodeTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hosting(role @ (Role::Minority | Role::Majority | Role::All)) => {
                write!(f, "the nodes hosting {role}")
            }
            Self::Hosting(role) => write!(f, "the node hosting {role}"),
            Self::Worker(number) => write!(f, "worker {number}"),
            Self::Zone(name) => write!(f, "the nodes of zone {name}"),
            Self::ZoneOf(role) => write!(f, "the nodes in the zone of {role}"),
            Self::Spare(1) => f.write_str("a spare worker"),
            Self::Spare(count) => write!(f, "{count} spare workers"),
        }
    }
}

/// A phrase, such as "the leader" or "a majority".
impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Leader => "the leader",
            Self::Follower => "a follower",
            Self::First => "the first member",
            Self::Second => "the second member",
            Self::Last => "the last member",
            Self::Random => "a random member",
            Self::Replaced => "the member that was just replaced",
            Self::Name(name) => name.as_str(),
            Self::Minority => "a minority",
            Self::Majority => "a majority",
            Self::All => "all members",
        })
    }
}
