//! A schedule: rounds of faults, each begun on a healthy store. And which schedules it is fair to hold a store to.

use quorate_evidence::Effect;
use quorate_judge::{SECOND, STEADY_NS, back_off};
use quorate_plan::action::{FaultSpec, Space};
use quorate_plan::{Role, Storage};

use super::fault::{PlannedFault, spare};

/// Faults that overlap, how long they are held, and then a heal.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Round {
    /// At least one.
    pub faults: Vec<PlannedFault>,
    /// In seconds.
    pub hold: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Schedule {
    pub workers: u32,
    /// The size at the start.
    pub members: u32,
    pub storage: Storage,
    pub rounds: Vec<Round>,
}

impl Schedule {
    pub fn with(&self, rounds: Vec<Round>) -> Self {
        Self { rounds, ..*self }
    }

    pub fn faults(&self) -> impl Iterator<Item = &PlannedFault> {
        self.rounds.iter().flat_map(|round| &round.faults)
    }

    /// Each round, with the size that its faults meet.
    pub fn sized(&self) -> impl Iterator<Item = (&Round, u32)> {
        self.rounds.iter().scan(self.members, |size, round| {
            *size = round.faults.first().and_then(PlannedFault::new_size).unwrap_or(*size);
            Some((round, *size))
        })
    }

    /// Whether a sound operator that keeps the promises in [`Schedule::needs`] survives it.
    pub fn is_fair(&self) -> bool {
        let count = |test: &dyn Fn(&PlannedFault) -> bool| self.faults().filter(|it| test(it)).count();
        let sizes: Vec<u32> = [self.members].into_iter().chain(self.sized().map(|(_, size)| size)).collect();
        let scalings = count(&|it| it.new_size().is_some());
        let renewals = scalings + count(&|it| it.loses_data(self.storage) || it.has(Effect::KillsProcesses));
        let expansions = count(&|it| it.has(Effect::Expands));
        let lost_nodes = count(&|it| it.has(Effect::LosesNodes));

        // A scaling comes first in its round, and changes the size.
        sizes.windows(2).filter(|pair| pair[0] != pair[1]).count() == scalings
            // `capacity` compares each volume with itself as it was.
            && (expansions == 0 || (expansions == 1 && renewals == 0))
            // The checks that an offline expansion waives would be blind to all else.
            && (count(&PlannedFault::expands_offline) == 0 || self.faults().count() == 1)
            && match self.storage {
                Storage::Memory => count(&PlannedFault::needs_disks) == 0,
                // A volume may be pinned to its node.
                Storage::Persistent => lost_nodes == 0,
            }
            // A kubelet rollout takes the workers in their order, lost or not.
            && !self.faults().skip_while(|it| !it.has(Effect::LosesNodes)).any(|it| matches!(it.spec, FaultSpec::KubeletRollout(_)))
            // A member that joined later would replay the filler from etcd's log, but not the defragmentation.
            && !self.rounds.iter().rev().skip(1).flat_map(|round| &round.faults).any(|fault| fault.fills(Space::Quota))
            // Every member must find a node among those that are left.
            && sizes.iter().all(|size| *size as usize + lost_nodes <= self.workers as usize)
            && self.sized().all(|(round, size)| round.is_fair(size, self.storage))
    }

    /// The promises that it counts on. What a profile must be able to do follows from the steps.
    pub fn needs(&self) -> Vec<&'static str> {
        let budget = self.sized().any(|(round, size)| round.counts_on_a_budget(size));
        let repair = self.faults().any(|it| it.loses_data(self.storage));
        [("budget", budget), ("repair", repair)].into_iter().filter_map(|(it, is)| is.then_some(it)).collect()
    }
}

impl Round {
    /// The faults that take members.
    pub fn losses(&self) -> impl Iterator<Item = &PlannedFault> {
        self.faults.iter().filter(|fault| fault.role.is_some())
    }

    pub fn is_held(&self) -> bool {
        self.faults.iter().any(|fault| fault.has(Effect::Held))
    }

    /// The seconds that must pass, once the store is healthy again, before the round is over.
    pub fn rest(&self) -> Option<u64> {
        // Or the excuse for the lost quorum would cover the next round too.
        let excuse = STEADY_NS / SECOND + 1;
        // Health does not show a dead link between followers. A cut lasts a few seconds longer than its hold.
        let reconnected = back_off((self.hold + 5) * SECOND) / SECOND;
        let is_cut = |fault: &PlannedFault| fault.has(Effect::CutsPeers);
        let rests = |fault: &PlannedFault| {
            [fault.takes_quorum().then_some(excuse), is_cut(fault).then_some(reconnected)]
        };
        self.faults.iter().flat_map(rests).flatten().max()
    }

    fn counts_on_a_budget(&self, size: u32) -> bool {
        self.losses().all(|fault| !fault.takes_quorum())
            && self.losses().map(|fault| fault.victims(size)).sum::<u32>() > spare(size)
    }

    fn is_fair(&self, size: u32, storage: Storage) -> bool {
        let mut gone = 0;
        for (index, fault) in self.faults.iter().enumerate() {
            let before = &self.faults[..index];
            let lost_only_to = |allowed: fn(&PlannedFault) -> bool| {
                spare(size) > 0
                    && before.iter().all(|it| it.role.is_none() || (allowed(it) && !it.takes_quorum()))
            };
            gone += fault.victims(size);
            // No fault takes hold on a silent node, and only these roles are sure to pass over its member.
            let may_miss = before.iter().any(|it| it.has(Effect::SilencesNodes))
                && !matches!(fault.role, None | Some(Role::Follower | Role::Minority));
            let is_fair = match &fault.spec {
                _ if may_miss || (size == 1 && fault.has(Effect::CutsPeers)) => false,
                FaultSpec::Network(_) if size == 1 => false,
                // It needs a member that answers. What follows must take hold with no help from Kubernetes.
                _ if fault.halts_repairs() => index == 0,
                _ if before.iter().any(PlannedFault::halts_repairs) && !needs_no_help(fault) => false,
                FaultSpec::KubeletRollout(_) | FaultSpec::NodeReplace(_) => lost_only_to(|_| false),
                FaultSpec::Scale(_) | FaultSpec::Expand(_) => index == 0,
                // It is under way until the heal, so nothing can follow it.
                FaultSpec::Rollout(_) => index + 1 == self.faults.len() && lost_only_to(silences_a_member),
                // A PodDisruptionBudget knows at once of a pod that has gone, but of a sick member only in time.
                FaultSpec::Drain(_) => lost_only_to(|it| it.has(Effect::Drains) || it.has(Effect::KillsPods)),
                // The rules for every other fault follow from the members that it takes.
                _ if fault.role.is_none() => !before.contains(fault),
                _ if fault.takes_quorum() => storage == Storage::Persistent && self.losses().count() == 1,
                _ => gone <= spare(size),
            };
            if !is_fair {
                return false;
            }
        }
        !self.faults.is_empty()
    }
}

/// Whether an operator can see at once that the member is out, although its pod stays.
fn silences_a_member(fault: &PlannedFault) -> bool {
    matches!(&fault.spec, FaultSpec::MemberStall(_))
        || matches!(&fault.spec, FaultSpec::Partition(it) if it.member.is_some() && it.direction.is_none())
}

/// Whether a fault takes hold, and is seen to, while no kubelet or operator can act.
fn needs_no_help(fault: &PlannedFault) -> bool {
    silences_a_member(fault) || fault.has(Effect::KillsPods)
}
