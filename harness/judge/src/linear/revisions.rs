//! The check of a run's workload, where no value is written twice and every answer has a revision.
//!
//! Revisions put the answered operations in order, and values say which unanswered writes took effect and
//! between which two answers. Nothing is left to search for: what remains is to verify that order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use quorate_evidence::Nanos;
use rustc_hash::FxHashMap;

use super::Decision;
use super::history::{ABSENT, Call, History, Name, Need};
use super::violation::{Earliest, Kind, shown};

/// The one call that writes each value of each key.
type Writers = FxHashMap<(Name, Name), usize>;

/// A revision's write comes before the reads at that revision, which have no order among themselves.
fn place(call: &Call) -> (u64, bool) {
    (call.revision, call.writes().is_none())
}

pub(super) fn decide(history: &History) -> Decision {
    let calls = &history.calls[..];
    let mut writers = Writers::default();
    for (index, call) in calls.iter().enumerate() {
        let Some(value) = call.writes() else { continue };
        if value == ABSENT || writers.insert((call.key, value), index).is_some() {
            let (value, key) = (shown(history, value), shown(history, call.key));
            return Decision::Open(format!("the workload wrote {value} to {key}, which is no new value"));
        }
    }
    let mut order: Vec<usize> = (0..calls.len()).filter(|&index| calls[index].is_ok()).collect();
    order.sort_by_cached_key(|&index| (place(&calls[index]), calls[index].end));
    let writes: Vec<usize> = order.iter().copied().filter(|&index| calls[index].writes().is_some()).collect();
    let past = Past::new(calls, &order);

    let mut earliest = Earliest::new(history);
    for &index in &order {
        let newest = past.newest_before(calls[index].start);
        if let Some(newest) = newest.filter(|&newest| place(&calls[newest]) > place(&calls[index])) {
            earliest.offer(Kind::Backwards, [newest, index]);
        }
    }
    for pair in writes.windows(2).filter(|pair| calls[pair[0]].revision == calls[pair[1]].revision) {
        earliest.offer(Kind::SharedRevision, pair.iter().copied());
    }
    let seen = replay(calls, &order, &writers, &past, &mut earliest);
    seat(calls, seen, &writes, &mut earliest);
    earliest.found.map_or(Decision::Linearizable, Decision::Violated)
}

/// The time of each answer, with the call furthest on in the store's order among those answered by then.
struct Past(Vec<(Nanos, usize)>);

impl Past {
    fn new(calls: &[Call], answered: &[usize]) -> Self {
        let mut answers: Vec<(Nanos, usize)> =
            answered.iter().map(|&index| (calls[index].end, index)).collect();
        answers.sort_unstable();
        for next in 1..answers.len() {
            if place(&calls[answers[next - 1].1]) >= place(&calls[answers[next].1]) {
                answers[next].1 = answers[next - 1].1;
            }
        }
        Self(answers)
    }

    fn newest_before(&self, time: Nanos) -> Option<usize> {
        self.0[..self.0.partition_point(|&(end, _)| end < time)].last().map(|&(_, index)| index)
    }
}

/// An unanswered write that took effect, at a revision from `first` to that of `observer`.
#[derive(Debug, Clone, Copy)]
struct Seen {
    write: usize,
    first: u64,
    /// The answer that rules out earlier revisions.
    after: Option<usize>,
    observer: usize,
}

/// Follows each key's value through the answers, and returns the unanswered writes that this takes.
fn replay(
    calls: &[Call],
    order: &[usize],
    writers: &Writers,
    past: &Past,
    earliest: &mut Earliest<'_>,
) -> Vec<Seen> {
    let mut keys: FxHashMap<Name, (Name, Option<usize>)> = FxHashMap::default();
    let mut observers: FxHashMap<usize, usize> = FxHashMap::default();
    let mut seen = Vec::new();
    for &index in order {
        let call = &calls[index];
        let (held, last) = keys.entry(call.key).or_insert((ABSENT, None));
        // An unanswered cas that took effect vouches in turn for the value that it expected.
        let (mut need, mut chain) = (call.needs(), Vec::new());
        while let Need::Is(value) = need
            && value != *held
        {
            match writers.get(&(call.key, value)).copied() {
                Some(write) if !calls[write].is_ok() && !observers.contains_key(&write) => {
                    observers.insert(write, index);
                    chain.push(write);
                    need = calls[write].needs();
                }
                None if value != ABSENT => {
                    earliest.offer(Kind::Unwritten(value), chain.drain(..).chain([index]));
                    break;
                }
                write => {
                    let observer = write.and_then(|write| observers.get(&write).copied());
                    let others = [write, observer, *last, Some(index)].into_iter().flatten();
                    earliest.offer(Kind::AgainstRevisions, chain.drain(..).chain(others));
                    break;
                }
            }
        }
        let mut after = *last;
        for write in chain.into_iter().rev() {
            let bounds = past.newest_before(calls[write].start).into_iter().chain(after);
            after = bounds.max_by_key(|&bound| calls[bound].revision);
            let first = after.map_or(0, |bound| calls[bound].revision) + 1;
            seen.push(Seen { write, first, after, observer: index });
        }
        *held = match (call.writes(), call.needs()) {
            (Some(value), _) | (None, Need::Is(value)) => value,
            _ => *held,
        };
        *last = Some(index);
    }
    seen
}

/// Gives each seen write a revision that no other write has, the most urgent first, which succeeds if anything does.
///
/// The writes of one chain have the same last revision and ascending first ones, so their seats can always be
/// exchanged into the chain's order.
fn seat(calls: &[Call], mut seen: Vec<Seen>, acknowledged: &[usize], earliest: &mut Earliest<'_>) {
    seen.sort_by_key(|it| it.first);
    let mut taken = acknowledged.iter().copied().peekable();
    let mut waiting = BinaryHeap::new();
    // The calls that account for every revision since nothing was waiting.
    let mut crowd: Vec<usize> = Vec::new();
    let (mut next, mut revision) = (0, 0);
    while next < seen.len() || !waiting.is_empty() {
        if waiting.is_empty() {
            revision = revision.max(seen[next].first);
            crowd.clear();
        }
        while let Some(it) = seen.get(next).filter(|it| it.first <= revision) {
            waiting.push(Reverse((calls[it.observer].revision, next)));
            next += 1;
        }
        while taken.next_if(|&write| calls[write].revision < revision).is_some() {}
        let Some(&Reverse((last, urgent))) = waiting.peek() else { break };
        let Seen { write, after, observer, .. } = seen[urgent];
        let involved = [write, observer].into_iter().chain(after);
        if last < revision {
            return earliest.offer(Kind::NoRevisionLeft, crowd.into_iter().chain(involved));
        } else if let Some(owner) = taken.next_if(|&write| calls[write].revision == revision) {
            crowd.push(owner);
        } else {
            crowd.extend(involved);
            waiting.pop();
        }
        revision += 1;
    }
}
