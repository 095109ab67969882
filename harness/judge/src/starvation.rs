//! A missed deadline is the operator's failure only if Kubernetes gave it a fair chance.

use quorate_evidence::{Check, Event, Growth, Nanos};

use crate::span::{Span, length, millis};
use crate::timeline::Timeline;
use crate::verdict::{Finding, Verdict};

/// The share of the time allowed that the API server may have been slow for.
const FAIR_PERCENT: u64 = 20;

/// Turns a failure to be in time into an error if the API server was slow for much of that time.
pub(crate) fn discount(check: Check, finding: Finding, timeline: &Timeline<'_>) -> Finding {
    let late = finding.at.filter(|_| finding.verdict == Verdict::Fail);
    let Some(allowed) =
        late.and_then(|at| Some(Span { from: at.saturating_sub(limit(check, at, timeline)?), to: at }))
    else {
        return finding;
    };
    match starved(allowed, timeline) {
        Some(how) => Finding::error(format!("{how}: {}", finding.message)),
        None => finding,
    }
}

/// How slow the API server was, if that took an unfair share of the time allowed.
pub(crate) fn starved(allowed: Span, timeline: &Timeline<'_>) -> Option<String> {
    let slow = |(at, event): (Nanos, &Event)| match event {
        Event::Sluggish(ms) => Some(Span { from: at.saturating_sub(millis(*ms)), to: at }),
        _ => None,
    };
    let lost = allowed.covered_by(&timeline.events().filter_map(slow).collect::<Vec<_>>());
    (lost > allowed.length() / 100 * FAIR_PERCENT).then(|| {
        let (lost, allowed) = (length(lost), length(allowed.length()));
        format!("the API server was slow for {lost} of the {allowed} allowed, as on an overloaded machine")
    })
}

/// The time that ran out at `at`, if the check failed by a deadline.
fn limit(check: Check, at: Nanos, timeline: &Timeline<'_>) -> Option<Nanos> {
    let limits = &timeline.record.header.limits;
    // A finding is dated by the event in which its step ended.
    let mut then = timeline.events().filter(|(time, _)| *time == at).map(|(_, event)| event);
    let limit = match check {
        Check::Converges | Check::Membership | Check::NodeReturns => Some(limits.recovery_ms),
        Check::StatusTrue | Check::GateTrue => Some(limits.status_lag_ms),
        Check::DrainEnds => then.find_map(|event| match event {
            Event::DrainEnded(drain) if drain.outcome() == "waits" => Some(drain.timeout_ms),
            _ => None,
        }),
        Check::Capacity => then.find_map(|event| match event {
            Event::ExpansionEnded(it) if matches!(it.answer, Growth::Unfinished(_)) => Some(it.timeout_ms),
            _ => None,
        }),
        _ => None,
    };
    limit.map(millis)
}
