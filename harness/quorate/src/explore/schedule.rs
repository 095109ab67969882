//! A schedule: rounds of faults, each begun on a healthy store. And which schedules it is fair to hold a store to.

use std::time::Duration;

use quorate_judge::STEADY_NS;
use quorate_plan::{Role, Storage};

use super::blow::{Blow, Kind, spare};

/// Faults that overlap, how long they are held, and then a heal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Round {
    /// At least one.
    pub blows: Vec<Blow>,
    /// In seconds.
    pub hold: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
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

    pub fn kinds(&self) -> impl Iterator<Item = Kind> + '_ {
        self.rounds.iter().flat_map(|round| &round.blows).map(|blow| blow.kind)
    }

    /// Each round, with the size that its faults meet.
    pub fn sized(&self) -> impl Iterator<Item = (&Round, u32)> {
        self.rounds.iter().scan(self.members, |size, round| {
            if let Some(Blow { kind: Kind::Scale(members), .. }) = round.blows.first() {
                *size = *members;
            }
            Some((round, *size))
        })
    }

    /// Whether a sound operator that keeps the promises in [`Schedule::needs`] survives it.
    pub fn is_fair(&self) -> bool {
        let count = |test: &dyn Fn(Kind) -> bool| self.kinds().filter(|kind| test(*kind)).count();
        let sizes: Vec<u32> = [self.members].into_iter().chain(self.sized().map(|(_, size)| size)).collect();
        let scalings = count(&|kind| matches!(kind, Kind::Scale(_)));
        let renewals = scalings + count(&|kind| kind.loses_data(self.storage));
        let expansions = count(&Kind::expands);

        // A scaling comes first in its round, and changes the size.
        sizes.windows(2).filter(|pair| pair[0] != pair[1]).count() == scalings
            // `capacity` compares each volume with itself as it was.
            && (expansions == 0 || (expansions == 1 && renewals == 0))
            // The checks that an offline expansion waives would be blind to all else.
            && (count(&|kind| kind == Kind::ExpandOffline) == 0 || self.kinds().count() == 1)
            && match self.storage {
                Storage::Memory => count(&Kind::needs_disks) == 0,
                // A volume may be pinned to its node.
                Storage::Persistent => count(&|kind| kind == Kind::LoseNode) == 0,
            }
            // A kubelet rollout takes the workers in their order, lost or not.
            && !self.kinds().skip_while(|kind| *kind != Kind::LoseNode).any(|kind| kind == Kind::KubeletRollout)
            // A member that joined later would replay the filler from etcd's log, but not the defragmentation.
            && !self.rounds.iter().rev().skip(1).flat_map(|round| &round.blows).any(|blow| blow.kind == Kind::FillQuota)
            // Every member must find a node among those that are left.
            && sizes.iter().all(|size| *size as usize + count(&|kind| kind == Kind::LoseNode) <= self.workers as usize)
            && self.sized().all(|(round, size)| round.is_fair(size, self.storage))
    }

    /// The promises that it counts on. What a profile must be able to do follows from the steps.
    pub fn needs(&self) -> Vec<&'static str> {
        let budget = self.sized().any(|(round, size)| round.counts_on_a_budget(size));
        let repair = self.kinds().any(|kind| kind.loses_data(self.storage));
        [("budget", budget), ("repair", repair)].into_iter().filter_map(|(it, is)| is.then_some(it)).collect()
    }
}

impl Round {
    /// The blows that take members.
    pub fn losses(&self) -> impl Iterator<Item = &Blow> {
        self.blows.iter().filter(|blow| !blow.kind.spares_members())
    }

    pub fn is_held(&self) -> bool {
        self.blows.iter().any(|blow| blow.kind.is_held())
    }

    /// The seconds that must pass, once the store is healthy again, before the round is over.
    pub fn rest(&self) -> Option<u64> {
        // Or the excuse for the lost quorum would cover the next round too.
        let excuse = Duration::from_nanos(STEADY_NS).as_secs() + 1;
        // TCP backs off for as long again as it was cut, and health does not show a dead link between followers.
        let back_off = self.hold + 5;
        let is_cut = |blow: &Blow| matches!(blow.kind, Kind::Cut | Kind::CutInbound | Kind::CutOutbound);
        let rests = |blow: &Blow| [blow.takes_quorum().then_some(excuse), is_cut(blow).then_some(back_off)];
        self.blows.iter().flat_map(rests).flatten().max()
    }

    fn counts_on_a_budget(&self, size: u32) -> bool {
        self.losses().all(|blow| !blow.takes_quorum())
            && self.losses().map(|blow| blow.victims(size)).sum::<u32>() > spare(size)
    }

    fn is_fair(&self, size: u32, storage: Storage) -> bool {
        let mut gone = 0;
        for (index, blow) in self.blows.iter().enumerate() {
            let before = &self.blows[..index];
            let lost_only_to = |kinds: &[Kind]| {
                before
                    .iter()
                    .all(|it| it.kind.spares_members() || (kinds.contains(&it.kind) && !it.takes_quorum()))
            };
            gone += blow.victims(size);
            // No fault takes hold on a silent node, and only these roles are sure to pass over its member.
            let may_miss = before.iter().any(|it| it.kind.silences_a_node())
                && !matches!(blow.role, Role::Follower | Role::Minority);
            let is_fair = match blow.kind {
                _ if may_miss && !blow.kind.spares_members() => false,
                Kind::Cut if size == 1 => false,
                Kind::KubeletRollout => spare(size) > 0 && lost_only_to(&[]),
                Kind::KillOperator => !before.contains(blow),
                Kind::Scale(_) | Kind::ExpandOnline | Kind::ExpandOffline => index == 0,
                // It is under way until the heal, so nothing can follow it.
                Kind::Rollout => {
                    spare(size) > 0
                        && index + 1 == self.blows.len()
                        && lost_only_to(&[Kind::Stall, Kind::Cut])
                }
                // A budget knows of a pod that has gone at once, and of a member that ails only in time.
                Kind::Drain => spare(size) > 0 && lost_only_to(&[Kind::Drain, Kind::Kill]),
                Kind::Replace => spare(size) > 0 && lost_only_to(&[]),
                _ if blow.takes_quorum() => storage == Storage::Persistent && self.losses().count() == 1,
                _ => gone <= spare(size),
            };
            if !is_fair {
                return false;
            }
        }
        !self.blows.is_empty()
    }
}
