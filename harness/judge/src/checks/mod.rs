//! The checks: each is a function from a [`Timeline`] to a [`Finding`], and a line in [`examine`].

mod agree;
mod atomic;
mod available;
mod budget_free;
mod capacity;
mod converges;
mod copies;
mod drain_ends;
mod durable;
mod end_state;
mod floor;
mod gate_true;
mod leases;
mod linearizable;
mod membership;
mod no_self_harm;
mod node_returns;
mod one_budget;
mod one_cluster;
mod operator_stable;
mod placement;
mod quorum;
mod reconciles;
mod responsive;
mod restored;
mod service;
mod status_true;
mod undisturbed;
mod updates;
mod watches;

use quorate_evidence::{Check, Environment, Event, Planned, Record};

use crate::fallout;
use crate::span::{Span, seconds};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::{CheckReport, Excuse, Finding, RunReport, Verdict};

fn examine(check: Check, timeline: &Timeline<'_>) -> Finding {
    match check {
        Check::Quorum => quorum::check(timeline),
        Check::Durable => durable::check(timeline),
        Check::Restored => restored::check(timeline),
        Check::Updates => updates::check(timeline),
        Check::Atomic => atomic::check(timeline),
        Check::Watches => watches::check(timeline),
        Check::Leases => leases::check(timeline),
        Check::Agree => agree::check(timeline),
        Check::Available => available::check(timeline),
        Check::Converges => converges::check(timeline),
        Check::DrainEnds => drain_ends::check(timeline),
        Check::QuorumFloor => floor::quorum_floor(timeline),
        Check::OneAtATime => floor::one_at_a_time(timeline),
        Check::Membership => membership::check(timeline),
        Check::OneCluster => one_cluster::check(timeline),
        Check::StatusTrue => status_true::check(timeline),
        Check::Linearizable => linearizable::check(timeline),
        Check::OneBudget => one_budget::check(timeline),
        Check::NoSelfHarm => no_self_harm::check(timeline),
        Check::NodeReturns => node_returns::check(timeline),
        Check::BudgetFree => budget_free::check(timeline),
        Check::GateTrue => gate_true::check(timeline),
        Check::Capacity => capacity::check(timeline),
        Check::Undisturbed => undisturbed::check(timeline),
        Check::EndState => end_state::check(timeline),
        Check::Placement => placement::check(timeline),
        Check::Responsive => responsive::check(timeline),
        Check::Service => service::check(timeline),
        Check::Reconciles => reconciles::check(timeline),
        Check::OperatorStable => operator_stable::check(timeline),
    }
}

/// Whether the store and the nodes have recovered in full, so that waiting longer would better no verdict.
pub fn is_settled(state: &State) -> bool {
    membership::is_settled(state) && node_returns::absences(state).is_empty()
}

/// Judges one run.
pub fn judge(record: &Record) -> RunReport {
    let timeline = Timeline::new(record);
    let header = &record.header;
    // A store that took no write has shown nothing, however healthy it looked.
    let shortfall = timeline.shortfall().or_else(|| (!timeline.has_writes()).then(|| timeline.no_writes()));
    let checks: Vec<CheckReport> =
        header.checks.iter().map(|planned| report(planned, &timeline, shortfall.as_deref())).collect();
    let unfinished = (header.skipped.is_none() && shortfall.is_some()).then_some(Verdict::Error);
    let mut run = RunReport {
        turn: header.turn,
        kubernetes: header.kubernetes.clone(),
        outage_seconds: available::longest_gap(&timeline).map(seconds),
        recovery_seconds: converges::recovery(&timeline).map(seconds),
        excused: timeline.workload.map(|workload| excuses(&timeline, workload)),
        scenario: header.scenario.clone(),
        operator: header.operator.clone(),
        started: header.started.clone(),
        seconds: seconds(timeline.end),
        load_seconds: timeline.workload.map(|workload| seconds(workload.length())),
        failed_before: header.attempts.iter().any(|failed| !failed.is_empty()),
        verdict: Verdict::of(checks.iter().map(|check| check.verdict).chain(unfinished)),
        checks,
        notes: notes(&timeline),
        seed: header.seed,
        rerun: header.rerun.clone(),
        environment: environment(&timeline),
    };
    header.known.iter().for_each(|(check, reason)| run.excuse(check.name(), reason));
    run.verdict = run.verdict.max(unfinished.unwrap_or(Verdict::Skipped));
    run
}

fn report(planned: &Planned, timeline: &Timeline<'_>, shortfall: Option<&str>) -> CheckReport {
    let finding = if let Some(reason) = &timeline.record.header.skipped {
        Finding::skipped(reason)
    } else if let Some(reason) = &planned.waived {
        Finding::skipped(format!("waived: {reason}"))
    } else {
        // A violation stands whatever came after it, if the store ever worked. So does a crash that kept it from
        // working. Anything else needs the whole scenario.
        let has_begun = timeline.has_writes() || planned.check == Check::OperatorStable;
        let stands = |finding: &Finding| finding.verdict == Verdict::Fail && has_begun;
        match (examine(planned.check, timeline), shortfall) {
            (finding, Some(shortfall)) if !stands(&finding) => Finding::error(shortfall),
            (finding, _) => finding,
        }
    };
    let step = finding.at.and_then(|at| timeline.step_at(at)).map(|(id, step, _)| (id.to_owned(), step));
    finding.report(planned.check.name(), step)
}

fn excuses(timeline: &Timeline<'_>, workload: Span) -> Vec<Excuse> {
    let mut earlier = vec![Span { from: workload.to, to: u64::MAX }];
    let mut all = Vec::new();
    for window in &timeline.windows {
        let time = window.span.length() - window.span.covered_by(&earlier);
        earlier.push(window.span);
        let scope = if window.only_service { ", which excuses the Service alone" } else { "" };
        let reason = format!("{}{scope}", window.reason);
        let at_seconds = seconds(window.span.from);
        all.extend((time > 0).then(|| Excuse { at_seconds, seconds: seconds(time), reason }));
    }
    all
}

fn notes(timeline: &Timeline<'_>) -> Vec<String> {
    let note = |(at, event): (u64, &Event)| match event {
        Event::DrainEnded(drain) if drain.forecast.outcome != drain.outcome() => Some(format!(
            "preflight predicted `{}` for the drain of {}, and the outcome was `{}` {}",
            drain.forecast.outcome,
            drain.node,
            drain.outcome(),
            timeline.when(at)
        )),
        Event::Note(note) => Some(note.clone()),
        _ => None,
    };
    let timings: Vec<String> =
        environment(timeline).timings.iter().map(|(name, value)| format!("{name} {value}")).collect();
    let timings = (!timings.is_empty())
        .then(|| format!("Kubernetes' timings were not the stock ones: {}", timings.join(", ")));
    let starved = timeline.workload.and_then(|workload| timeline.starvation.note(workload));
    let attempts =
        (1..).zip(&timeline.record.header.attempts).map(|(number, failed)| match failed.is_empty() {
            true => format!("attempt {number} had no verdict"),
            false => format!("attempt {number} failed {}", failed.join(", ")),
        });
    attempts
        .chain(timeline.events().filter_map(note))
        .chain(fallout::notes(timeline))
        .chain(timings)
        .chain(starved)
        .collect()
}

fn environment(timeline: &Timeline<'_>) -> Environment {
    let mut environment = Environment::default();
    let mut store = None;
    for (_, event) in timeline.events() {
        match event {
            Event::Environment(recorded) => environment = recorded.clone(),
            Event::Sample(sample) => store = sample.view.as_ref().or(store),
            _ => {}
        }
    }
    environment.versions.extend(store.map(|view| ("store".to_owned(), view.version.clone())));
    environment
}
