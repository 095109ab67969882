//! `reconciles`: the operator carries out each change and operation that the API server has stored.

use quorate_evidence::{Effect, Event, Measure, Nanos, Request};

use crate::size::Size;
use crate::span::{Span, length, millis};
use crate::timeline::Timeline;
use crate::verdict::{Finding, Verdict};

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let requests: Vec<(Nanos, &Request)> = timeline
        .events()
        .filter_map(|(at, event)| if let Event::RequestEnded(it) = event { Some((at, it)) } else { None })
        .collect();
    let unfinished =
        requests.iter().filter(|(_, it)| it.pending > 0).map(|(at, it)| failure(timeline, *at, it));
    match unfinished.min_by_key(|finding| finding.verdict != Verdict::Fail) {
        Some(finding) => finding,
        None if requests.is_empty() => {
            Finding::skipped("the scenario asks for no change of size or revision, and no operation")
        }
        None => Finding::pass(format!("{0} of {0} stored changes were carried out", requests.len())),
    }
}

fn failure(timeline: &Timeline<'_>, at: Nanos, request: &Request) -> Finding {
    let allowed = Span { from: at.saturating_sub(millis(request.timeout_ms)), to: at };
    let (what, when) = (&request.what, timeline.when(at));
    let lack = request.lack.clone().unwrap_or_else(|| timeline.state_at(at).describe_health());
    let message = match request.failed {
        true => format!("{what} failed {when}: {lack}"),
        false => format!(
            "the API server stored the request, but {what} had not finished after {}, {when}: {lack}",
            length(allowed.length())
        ),
    };
    let blind = timeline.unwatched("pods").iter().any(|span| span.contains(at));
    let doubt = obstacle(timeline, request, at)
        .or_else(|| blind.then(|| "the harness could not see the pods".to_owned()))
        .or_else(|| timeline.explains_delay(allowed));
    timeline.fail(Size::of(Measure::Members, request.pending as usize), message, at).unless(doubt)
}

/// A careful operator waits while a member or a node is away, and the scenario has then asked for the impossible.
fn obstacle(timeline: &Timeline<'_>, request: &Request, at: Nanos) -> Option<String> {
    let mut others = timeline.faults().filter(|(_, fault)| fault.id != request.fault);
    let (_, fault) = others.find(|(from, fault)| {
        let takes_something =
            !(fault.victims.is_empty() && fault.slowed.is_empty() && fault.nodes.is_empty())
                || fault.has(Effect::Drains);
        let held = timeline.held(*from, fault);
        takes_something && held.from < at && at <= held.to
    })?;
    Some(format!("the {} of step {} was still held", fault.kind, fault.step))
}
