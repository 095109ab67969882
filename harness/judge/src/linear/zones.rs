//! The check of one key on which no value is written twice, from values and real time alone.
//!
//! A put, the swaps that build on it and the reads of their values form a *run*, which nothing can interrupt.
//! The key is linearizable if each run's own order fits real time, and no two runs must each precede the
//! other. This is the zone test of Gibbons and Korach, extended to compare-and-swap.

use quorate_evidence::Nanos;
use rustc_hash::FxHashMap;

use super::history::{ABSENT, Name, Need, Step};
use super::violation::{Earliest, Kind};

/// Offers the violations that it finds, and returns whether there can be no others.
///
/// It leaves out a cas that did not swap and does not say what it found, and a key whose values repeat.
pub(super) fn examine(steps: &[Step], earliest: &mut Earliest<'_>) -> bool {
    let mut writers = FxHashMap::default();
    for (index, step) in steps.iter().enumerate() {
        if step.writes.is_some_and(|value| value == ABSENT || writers.insert(value, index).is_some()) {
            return false;
        }
    }
    let mut key = Key { steps, writers, proof: vec![None; steps.len()] };
    let successors = key.link(earliest);
    let members = key.runs(&successors, earliest);
    let runs: Vec<&[Member]> = members.chunk_by(|a, b| a.root == b.root).collect();
    runs.iter().for_each(|run| key.within(run, earliest));
    key.between(&runs, earliest);
    !steps.iter().any(|step| matches!(step.needs, Need::Not(_)))
}

struct Key<'a> {
    steps: &'a [Step],
    writers: FxHashMap<Name, usize>,
    /// For each step that took effect: the answered step that proves it, which may be itself.
    proof: Vec<Option<usize>>,
}

/// A step in a run. The order of the fields is that of the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    /// The run's first value.
    root: Name,
    /// How many swaps lead from there to the value that this step leaves.
    depth: u32,
    reads: bool,
    start: Nanos,
    step: usize,
}

/// A run's first answer and last start. The run of the absent key has begun before any answer.
#[derive(Clone, Copy)]
struct Zone<'a> {
    run: &'a [Member],
    first_end: Option<(Nanos, usize)>,
    last_start: Nanos,
}

impl Zone<'_> {
    fn precedes(&self, start: Nanos) -> bool {
        self.first_end.is_none_or(|(end, _)| end < start)
    }
}

impl Key<'_> {
    /// Offers these steps, with the writes of what they saw and the proofs of any that are unanswered.
    fn offer(&self, kind: Kind, steps: impl IntoIterator<Item = usize>, earliest: &mut Earliest<'_>) {
        let mut involved = Vec::new();
        for index in steps {
            involved.extend([index].into_iter().chain(self.proof[index]));
            if let Need::Is(value) = self.steps[index].needs {
                involved.extend(self.writers.get(&value));
            }
        }
        earliest.offer(kind, involved.into_iter().map(|index| self.steps[index].call));
    }

    /// Finds the steps that took effect, and returns for each value the swap that replaced it.
    fn link(&mut self, earliest: &mut Earliest<'_>) -> FxHashMap<Name, usize> {
        let mut answered: Vec<(Nanos, usize)> =
            self.steps.iter().enumerate().filter_map(|(index, step)| Some((step.end?, index))).collect();
        answered.sort_unstable();
        answered.iter().for_each(|&(_, index)| self.proof[index] = Some(index));
        let mut successors = FxHashMap::default();
        for (_, proof) in answered {
            let mut index = proof;
            while let Need::Is(value) = self.steps[index].needs {
                if self.steps[index].writes.is_some() {
                    let first = *successors.entry(value).or_insert(index);
                    if first != index {
                        self.offer(Kind::ReplacedTwice, [first, index], earliest);
                    }
                }
                match self.writers.get(&value) {
                    Some(&write) if self.proof[write].is_none() => {
                        self.proof[write] = Some(proof);
                        index = write;
                        continue;
                    }
                    None if value != ABSENT => self.offer(Kind::Unwritten(value), [index], earliest),
                    _ => {}
                }
                break;
            }
        }
        successors
    }

    /// The steps that took effect, run by run.
    fn runs(&self, successors: &FxHashMap<Name, usize>, earliest: &mut Earliest<'_>) -> Vec<Member> {
        let effective = || self.steps.iter().enumerate().filter(|&(index, _)| self.proof[index].is_some());
        let puts =
            effective().filter(|(_, step)| step.needs == Need::Any).filter_map(|(_, step)| step.writes);
        let mut places: FxHashMap<Name, (Name, u32)> = FxHashMap::default();
        for root in puts.chain([ABSENT]) {
            let next = |value: &Name| self.steps[*successors.get(value)?].writes;
            let values = std::iter::successors(Some(root), next);
            places.extend(values.zip(0..).map(|(value, depth)| (value, (root, depth))));
        }
        let (mut members, mut rootless) = (Vec::new(), Vec::new());
        for (index, step) in effective() {
            let ((Some(value), _) | (None, Need::Is(value))) = (step.writes, step.needs) else { continue };
            let (reads, start) = (step.writes.is_none(), step.start);
            match places.get(&value) {
                Some(&(root, depth)) => members.push(Member { root, depth, reads, start, step: index }),
                None if !reads => rootless.push(index),
                None => {}
            }
        }
        // Unless `link` found why, these are swaps that expect each other's values in a circle.
        if !rootless.is_empty() && earliest.found.is_none() {
            self.offer(Kind::Premature, rootless, earliest);
        }
        members.sort_unstable();
        members
    }

    fn within(&self, run: &[Member], earliest: &mut Earliest<'_>) {
        let mut latest = run[0];
        for &member in run {
            if self.steps[member.step].end.is_some_and(|end| end < latest.start) {
                let kind = if latest.reads { Kind::Stale } else { Kind::Premature };
                self.offer(kind, [latest.step, member.step], earliest);
            }
            latest = std::cmp::max_by_key(latest, member, |it| it.start);
        }
    }

    fn between(&self, runs: &[&[Member]], earliest: &mut Earliest<'_>) {
        let mut zones: Vec<Zone<'_>> = runs.iter().filter_map(|run| self.zone(run)).collect();
        zones.sort_unstable_by_key(|zone| zone.first_end);
        // For each prefix of the zones, the one that reaches furthest.
        let mut furthest: Vec<usize> = Vec::with_capacity(zones.len());
        for (index, zone) in zones.iter().enumerate() {
            let before = zones[..index].partition_point(|other| other.precedes(zone.last_start));
            let other = furthest[..before].last().map(|&other| &zones[other]);
            if let Some(other) = other.filter(|other| zone.precedes(other.last_start)) {
                let ends = [zone, other].map(|it| it.first_end.map(|(_, step)| step));
                let starts = [self.first_after(zone, other), self.first_after(other, zone)];
                return self.offer(Kind::Stale, ends.into_iter().chain(starts).flatten(), earliest);
            }
            let best = furthest.last().copied().filter(|&best| zones[best].last_start >= zone.last_start);
            furthest.push(best.unwrap_or(index));
        }
    }

    fn zone<'a>(&self, run: &'a [Member]) -> Option<Zone<'a>> {
        let first_end = run.iter().filter_map(|it| Some((self.steps[it.step].end?, it.step))).min()?;
        let last_start = run.iter().map(|it| it.start).max()?;
        Some(Zone { run, first_end: (run[0].root != ABSENT).then_some(first_end), last_start })
    }

    /// The step of `zone` that first showed it to go on after `other` had begun.
    fn first_after(&self, zone: &Zone<'_>, other: &Zone<'_>) -> Option<usize> {
        let later = zone.run.iter().filter(|it| other.precedes(it.start)).map(|it| it.step);
        later.min_by_key(|&step| self.proof[step].map(|proof| self.steps[proof].end))
    }
}
