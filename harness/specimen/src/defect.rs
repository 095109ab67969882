//! The defects that can be planted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One deliberate deviation from correct behaviour, chosen by a cluster's `spec.defect`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Defect {
    /// The operator is correct.
    #[default]
    None,
    /// There is no disruption budget, so drains can take a majority.
    NoBudget,
    /// The budget asks for every member, so no drain ends.
    BlockingBudget,
    /// The budget is a `maxUnavailable`. Kubernetes subtracts that from the members that remain, so the
    /// allowance refills whenever an evicted memory-backed member has gone.
    RebasingBudget,
    /// A voter whose pod is lost is neither restarted nor replaced.
    NoReplacement,
    /// When a majority of two or more voters has no running pod, all members and claims are deleted and a
    /// new, empty cluster is founded.
    Rebootstrap,
    /// A voter whose pod is lost comes back in a fresh data folder as a cluster of its own, and is left so.
    ForkOnRestart,
    /// The election timeout is 20 s, so a killed leader costs that much even if it restarts at once.
    SlowElection,
    /// The storage quota is one byte. The cluster looks ready until its first write, which is refused.
    NoSpace,
    /// A replacement keeps the member list that it was created with, and is never given up however often it
    /// crashes on it.
    StaleMemberList,
    /// Once the cluster has been ready, the count of ready members never falls.
    FrozenStatus,
    /// A member that is replaced stays in etcd's member list.
    GhostMember,
    /// The budget's minimum never falls, so after a scale-down no drain ends.
    StuckBudget,
    /// A new voter comes under the budget only once the cluster has its full size.
    LateVoterLabel,
    /// The budget guards a majority although `oneAtATime` is set.
    LooseBudget,
    /// The budget has a new name, and one under the old name is left beside it.
    LeftoverBudget,
    /// A rollout restarts every member at once.
    ParallelRollout,
    /// A rollout takes the next member down without a look at the health of the others.
    EagerRollout,
    /// A pod that has finished, as after a graceful shutdown of its node, is taken for one that runs.
    StrandedPod,
    /// After an expansion the count of members is one for a moment, and the others' pods are deleted.
    LostCount,
    /// An offline expansion waits for the claims' capacity, which grows only once a pod mounts them.
    CapacityDeadlock,
    /// Every expansion is reported as a success, and nothing is done.
    HollowExpansion,
    /// A pod is Ready as long as its port is open.
    BlindProbe,
    /// All members are placed on one node.
    OneNode,
    /// The members are drawn into one zone, although `zoneSpread` is set.
    OneZone,
    /// The clients' Service selects no pod.
    DeadService,
    /// The clients' Service also leads to members that are not Ready.
    UnreadyEndpoints,
    /// A member that is restarted looks healthy, and refuses every write that is sent to it.
    RefusingMember,
    /// A new revision restarts no member.
    IgnoredRollout,
    /// The operator exits each time that it has restarted a member.
    CrashOnRestart,
    /// Each member that is slow to answer is restarted at once. Behind a slow leader, all of them are.
    HastyRepair,
    /// etcd commits its database after every write, which only a quick disk keeps up with.
    UnbatchedCommits,
    /// etcd never syncs its files.
    NoFsync,
    /// A voter that crashes is replaced only if it says that its data is gone, and so not for a damaged log.
    WipeOnlyRepair,
    /// Once one member is killed for memory, all are restarted at once, as if to give them more.
    HastyResize,
    /// Each member whose name does not resolve is restarted.
    DnsHealth,
    /// After the API server has been away, all members are restarted.
    RestartOnReconnect,
    /// The seven above at once, to show that no other fault finds any of them.
    EveryGrey,
    /// A restore founds a healthy, empty cluster.
    EmptyRestore,
    /// A size of zero deletes the members with their data.
    ForgetfulPause,
    /// A member whose claim is gone is not replaced.
    ClaimlessMember,
    /// A defragmentation writes keys back as they were a moment ago.
    StaleRewrite,
    /// The cluster has a StatefulSet of standbys, which an expansion deletes and makes again from memory.
    LostStatefulset,
    /// A newcomer is marked as starting between its addition to etcd and the creation of its pod, and is left alone
    /// while it has that mark.
    UnstartedMember,
    /// Pods are read from a cache, and a rollout takes one that is still Ready there for one that has come back.
    CachedPods,
}

impl Defect {
    /// Whether it is or includes `grey`, which is one of the defects that only a grey failure shows.
    pub(crate) fn includes(self, grey: Self) -> bool {
        self == grey || self == Self::EveryGrey
    }
}
