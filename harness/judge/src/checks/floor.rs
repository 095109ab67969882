//! `quorum-floor` and `one-at-a-time`: no voluntary removal of a live voter leaves too few.
//!
//! No window excuses them. A declared recovery, once the quorum is lost, is no such removal.

use quorate_evidence::{Answer, Event, Measure};

use crate::departure::{Departure, UNSEEN};
use crate::report::arithmetic;
use crate::size::Size;
use crate::span::seconds;
use crate::state::{State, majority};
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn quorum_floor(timeline: &Timeline<'_>) -> Finding {
    check(timeline, majority, "a majority")
}

pub(super) fn one_at_a_time(timeline: &Timeline<'_>) -> Finding {
    if !timeline.record.header.promises.one_at_a_time {
        return Finding::skipped("the profile does not promise it");
    }
    check(timeline, |size| size.saturating_sub(1), "all but one")
}

fn check(timeline: &Timeline<'_>, floor: fn(usize) -> usize, words: &str) -> Finding {
    let Some(workload) = timeline.workload else { return Finding::error("the workload never started") };
    let all: Vec<&Departure> = timeline.departures().iter().filter(|it| !it.is_recovery).collect();
    let mut doubt = None;
    for departure in all.iter().filter(|it| it.remaining.len() < floor(it.size)) {
        let message = format!(
            "the removal of {} left {} live voters, fewer than {words} of the declared {} ({}), {}",
            departure.pod.name,
            departure.remaining.len(),
            departure.size,
            floor(departure.size),
            timeline.when(departure.at)
        );
        if departure.is_surely_below(floor(departure.size), &timeline.blind) {
            let is_sure = |it: &&&Departure| it.is_surely_below(floor(it.size), &timeline.blind);
            let fewest = all.iter().filter(is_sure).map(|it| it.remaining.len()).min().unwrap_or(0);
            let size = Size::of(Measure::VotersLeft, fewest);
            return Finding::fail(size, message, departure.at).with(ledger(timeline));
        }
        doubt.get_or_insert(format!("{message}; but the harness could not see every member then"));
    }
    let blind = timeline.blindness(workload, UNSEEN);
    match (doubt.or(blind), all.iter().min_by_key(|it| it.remaining.len().saturating_sub(floor(it.size)))) {
        (Some(doubt), _) => Finding::error(doubt),
        (None, None) => Finding::skipped("no live voter was removed voluntarily"),
        (None, Some(closest)) => Finding::pass(format!(
            "voluntary removals: {}; the closest left {} live voters of {} (floor {})",
            all.len(),
            closest.remaining.len(),
            closest.size,
            floor(closest.size)
        )),
    }
}

/// Each removal with what the budgets made of it, and the first refusal for each pod.
fn ledger(timeline: &Timeline<'_>) -> Vec<String> {
    const LINES: usize = 24;
    let (mut state, departures) = (State::new(timeline.record.header.members), timeline.departures());
    let (mut lines, mut told) = (Vec::new(), Vec::new());
    for stamped in &timeline.record.events {
        state.apply(stamped);
        let Event::Eviction(eviction) = &stamped.event else { continue };
        let accepted = eviction.answer == Answer::Accepted;
        let departure = departures.iter().find(|it| it.pod.uid == eviction.pod.uid);
        if told.contains(&(&eviction.pod.uid, accepted))
            || (eviction.budgets.is_empty() && departure.is_none())
        {
            continue;
        }
        told.push((&eviction.pod.uid, accepted));
        let budgets: Vec<String> = eviction.budgets.iter().map(arithmetic).collect();
        let budgets = if budgets.is_empty() { "no budget".to_owned() } else { budgets.join(" and ") };
        let live = match departure.filter(|_| accepted) {
            Some(it) => format!("{} -> {}", it.remaining.len() + 1, it.remaining.len()),
            None => state.live_voters().count().to_string(),
        };
        let what = if accepted { "evicted" } else { "not evicted" };
        let line = format!("{} {what} under {budgets}; live voters {live}", eviction.pod.name);
        lines.push((stamped.at_ns, line));
    }
    for other in departures.iter().filter(|it| !told.contains(&(&it.pod.uid, true))) {
        let left = other.remaining.len();
        let line =
            format!("{} removed without an eviction; live voters {} -> {left}", other.pod.name, left + 1);
        lines.push((other.at, line));
    }
    lines.sort();
    lines.into_iter().take(LINES).map(|(at, line)| format!("+{:.1}s {line}", seconds(at))).collect()
}
