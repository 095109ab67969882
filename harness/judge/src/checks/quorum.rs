//! `quorum`: outside excused windows a majority of voters commits, but for the election allowance.

use std::collections::BTreeMap;

use quorate_evidence::{Event, Nanos};

use crate::outage::Outages;
use crate::span::{SECOND, Span, length, millis};
use crate::state::{State, majority};
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// An index that grew between two answers dates a commit only if they are this close.
const NEIGHBOURS: Nanos = 2 * SECOND;

#[derive(Debug, Default)]
struct Commits {
    /// The times by which each of a majority of the voters of the day had been seen to commit again.
    by_majority: Vec<Nanos>,
    /// The times at which any of those voters acknowledged a write.
    acknowledged: Vec<Nanos>,
}

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let Some(workload) = timeline.workload else { return Finding::error("the workload never started") };
    let commits = commits(timeline);
    if !commits.by_majority.iter().any(|at| workload.contains(*at)) {
        return Finding::error("a majority of voters was never seen to commit");
    }
    let limit = millis(timeline.record.header.limits.election_allowance_ms);
    let mut outages = Outages::find(timeline, workload, &commits.by_majority, limit);

    // A voter acknowledges only what a majority has, so then it is the observer that missed something.
    let silent = |outage: &&Span| outage.gaps(&commits.acknowledged).iter().any(|gap| gap.length() >= limit);
    if let Some(&outage) = outages.proven.iter().find(silent) {
        return outages.failure(timeline, outage, "no majority of voters committed", limit);
    }
    if let Some(outage) = outages.proven.first() {
        return Finding::error(format!(
            "writes were acknowledged, but a majority of voters could not be observed for {}, starting {}",
            length(outage.length()),
            timeline.when(outage.from)
        ));
    }
    let summary = format!("a majority of voters kept committing; {}", outages.describe_longest(limit));
    outages.doubted.take().unwrap_or_else(|| Finding::pass(summary))
}

/// A voter commits when it acknowledges a write, or its committed index grows.
fn commits(timeline: &Timeline<'_>) -> Commits {
    let mut state = State::new(timeline.record.header.members);
    let mut writes = timeline.acknowledged().into_iter().filter(|write| !write.via_service).peekable();
    let mut latest: BTreeMap<String, Nanos> = BTreeMap::new();
    let mut commits = Commits::default();
    let mut saw = |state: &State, voter: &str, at: Nanos, commits: &mut Commits| {
        latest.entry(voter.to_owned()).and_modify(|before| *before = at.max(*before)).or_insert(at);
        let mut times: Vec<Nanos> = state.voters().iter().filter_map(|id| latest.get(id).copied()).collect();
        times.sort_unstable_by(|a, b| b.cmp(a));
        if let Some(&proof) = times.get(majority(state.voters().len()) - 1)
            && commits.by_majority.last().is_none_or(|last| proof > *last)
        {
            commits.by_majority.push(proof);
        }
    };

    for stamped in &timeline.record.events {
        while let Some(write) = writes.next_if(|write| write.end_ns <= stamped.at_ns) {
            match state.last_answer(&write.pod.uid) {
                Some((_, view)) if state.has_vote(view) => {
                    commits.acknowledged.push(write.end_ns);
                    saw(&state, &view.id, write.end_ns, &mut commits);
                }
                Some(_) => {}
                // It may be a voter: that is no proof of a majority, but it rules out calling this an outage.
                None => commits.acknowledged.push(write.end_ns),
            }
        }
        if let Event::Sample(sample) = &stamped.event
            && let Some(view) = sample.view.as_ref().filter(|view| state.has_vote(view))
            && let Some((then, before)) = state.last_answer(&sample.pod.uid)
            && view.committed > before.committed
            && sample.asked_ns.saturating_sub(then) <= NEIGHBOURS
        {
            saw(&state, &view.id, sample.asked_ns, &mut commits);
        }
        state.apply(stamped);
    }
    commits
}
