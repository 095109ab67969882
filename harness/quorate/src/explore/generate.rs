//! Random schedules. The candidates are taken in a shuffled order, so that each comes up before any comes up often.

use quorate_evidence::Effect;
use quorate_plan::Storage;
use quorate_plan::action::FaultSpec;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::fault::Candidate;
use super::schedule::{Round, Schedule};

/// Enough that a new store's set-up is the lesser part of a trial.
const ROUNDS: usize = 5;
/// How many rounds are drawn for a candidate before it is passed over.
const DRAWS: usize = 8;
/// Longer than short timings take to evict a silent node's pods.
const PAST_EVICTION: u64 = 30;

pub(super) struct ScheduleGenerator {
    /// A named algorithm, so that a seed means the same on every machine.
    random: Xoshiro256PlusPlus,
    candidates: Vec<Candidate>,
    left: Vec<Candidate>,
    /// A hold in which an outage would break the limits.
    long_hold: u64,
}

impl ScheduleGenerator {
    pub fn new(seed: u64, candidates: Vec<Candidate>, long_hold: u64) -> Self {
        Self { random: Xoshiro256PlusPlus::seed_from_u64(seed), candidates, left: Vec::new(), long_hold }
    }

    /// A fair schedule for the store of `idle` that is `wanted`, unless none can be found.
    pub fn generate(&mut self, idle: &Schedule, wanted: &dyn Fn(&Schedule) -> bool) -> Option<Schedule> {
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

    /// The candidates that have found no place yet stay in front.
    fn refill(&mut self) {
        let mut fresh: Vec<Candidate> =
            self.candidates.iter().filter(|it| !self.left.contains(it)).cloned().collect();
        fresh.shuffle(&mut self.random);
        self.left.extend(fresh);
    }

    /// Adds a round with the first candidate that fits.
    fn extend(&mut self, schedule: &Schedule, wanted: &dyn Fn(&Schedule) -> bool) -> Option<Schedule> {
        for index in 0..self.left.len() {
            for _ in 0..DRAWS {
                let round = self.round(index)?;
                let longer = schedule.with([schedule.rounds.clone(), vec![round]].concat());
                if longer.is_fair() && wanted(&longer) {
                    self.left.remove(index);
                    return Some(longer);
                }
            }
        }
        None
    }

    /// The candidate at this place, and up to two more faults on top of it.
    fn round(&mut self, index: usize) -> Option<Round> {
        let mut faults = vec![self.left[index].choose(&mut self.random)?.clone()];
        for _ in 0..self.random.random_range(0..=2) {
            // An operator's bugs show most when it has to act while another fault is held.
            let likely: [fn(&FaultSpec) -> bool; 4] = [
                |it| matches!(it, FaultSpec::Drain(_)),
                |it| matches!(it, FaultSpec::OperatorKill(_)),
                |it| matches!(it, FaultSpec::Rollout(_)),
                |_| true,
            ];
            let wanted = likely.choose(&mut self.random)?;
            let fitting: Vec<&Candidate> =
                self.candidates.iter().filter(|it| it.iter().any(|it| wanted(&it.spec))).collect();
            faults
                .extend(fitting.choose(&mut self.random).and_then(|it| it.choose(&mut self.random)).cloned());
        }
        let silences = faults.iter().any(|it| it.has(Effect::SilencesNodes));
        let longest = if silences { PAST_EVICTION } else { self.long_hold };
        let hold = *[0, 3, self.long_hold, longest].choose(&mut self.random)?;
        let round = Round { faults, hold };
        Some(Round { hold: if round.is_held() { hold } else { 0 }, ..round })
    }
}
