//! Random schedules. Faults are dealt from a shuffled deck, so that each comes up before any comes up often.

use quorate_plan::Storage;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::blow::{Blow, Kind};
use super::schedule::{Round, Schedule};

/// Enough that a new store's set-up is the lesser part of a trial.
const ROUNDS: usize = 5;
/// How often a round is drawn round a card before the card is passed over.
const DRAWS: usize = 8;
/// Longer than short timings take to evict a silent node's pods.
const PAST_EVICTION: u64 = 30;

/// What operators meet most often is in it more than once.
pub(super) fn deck(workers: u32) -> Vec<Kind> {
    use Kind::*;
    let common = [Kill, Kill, Kill, Drain, Drain, Drain, Stall, Cut, Cut, Rollout, Rollout, KillOperator];
    let rare = [
        CutInbound,
        CutOutbound,
        Wipe,
        WipeAndDelete,
        FillDisk,
        FillQuota,
        Replace,
        PowerCut,
        Reboot,
        LoseNode,
        Freeze,
        HangAtStart,
        KubeletRollout,
        CutFromApi,
        ExpandOnline,
        ExpandOffline,
    ];
    common.into_iter().chain(rare).chain((1..=workers.min(9)).step_by(2).map(Scale)).collect()
}

pub(super) struct Dealer {
    /// A named algorithm, so that a seed means the same on every machine.
    random: Xoshiro256PlusPlus,
    deck: Vec<Kind>,
    left: Vec<Kind>,
    /// A hold in which an outage would break the limits.
    long_hold: u64,
}

impl Dealer {
    pub fn new(seed: u64, deck: Vec<Kind>, long_hold: u64) -> Self {
        Self { random: Xoshiro256PlusPlus::seed_from_u64(seed), deck, left: Vec::new(), long_hold }
    }

    /// A fair schedule for the store of `idle` that is `wanted`, unless none can be found.
    pub fn deal(&mut self, idle: &Schedule, wanted: &dyn Fn(&Schedule) -> bool) -> Option<Schedule> {
        let mut storages = [Storage::Persistent, Storage::Memory];
        if self.random.random_ratio(1, 3) {
            storages.reverse();
        }
        storages.into_iter().find_map(|storage| {
            let mut schedule = Schedule { storage, ..idle.clone() };
            if !wanted(&schedule) {
                return None;
            }
            for _ in 0..ROUNDS {
                let longer = self.extend(&schedule, wanted).or_else(|| {
                    self.refill();
                    self.extend(&schedule, wanted)
                });
                let Some(longer) = longer else { break };
                schedule = longer;
            }
            (!schedule.rounds.is_empty()).then_some(schedule)
        })
    }

    /// The cards that have found no place yet stay on top.
    fn refill(&mut self) {
        let mut fresh: Vec<Kind> = self.deck.iter().copied().filter(|it| !self.left.contains(it)).collect();
        fresh.shuffle(&mut self.random);
        self.left.extend(fresh);
    }

    /// Plays the first card that fits.
    fn extend(&mut self, schedule: &Schedule, wanted: &dyn Fn(&Schedule) -> bool) -> Option<Schedule> {
        for index in 0..self.left.len() {
            for _ in 0..DRAWS {
                let round = self.round(self.left[index])?;
                let longer = schedule.with([schedule.rounds.clone(), vec![round]].concat());
                if longer.is_fair() && wanted(&longer) {
                    self.left.remove(index);
                    return Some(longer);
                }
            }
        }
        None
    }

    /// The card, and up to two more faults on top of it.
    fn round(&mut self, card: Kind) -> Option<Round> {
        let mut kinds = vec![card];
        for _ in 0..self.random.random_range(0..=2) {
            let likely =
                [Kind::Drain, Kind::KillOperator, Kind::Rollout, *self.deck.choose(&mut self.random)?];
            kinds.extend(likely.choose(&mut self.random).filter(|it| self.deck.contains(it)));
        }
        let longest =
            if kinds.iter().any(|it| it.silences_a_node()) { PAST_EVICTION } else { self.long_hold };
        let hold = *[0, 3, self.long_hold, longest].choose(&mut self.random)?;
        let aim = |kind: Kind| Some(Blow { kind, role: *kind.roles().choose(&mut self.random)? });
        let round = Round { blows: kinds.into_iter().map(aim).collect::<Option<_>>()?, hold };
        Some(Round { hold: if round.is_held() { hold } else { 0 }, ..round })
    }
}
