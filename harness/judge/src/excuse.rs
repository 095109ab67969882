//! Excused windows: the times in which nobody could expect the store to serve.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Event, Fault, Nanos, Record};

use crate::span::{Span, millis};
use crate::state::{STEADY_NS, State, majority};

#[derive(Debug, PartialEq, Eq)]
enum Cause<'a> {
    Fault(u32),
    Declared(&'a str),
}

#[derive(Debug)]
struct Window<'a> {
    cause: Cause<'a>,
    span: Span,
    healed: Option<Nanos>,
}

/// A window opens when a confirmed, involuntary fault takes the majority, or the scenario declares an outage.
/// It closes a recovery deadline after the heal, or sooner once the store has recovered in full: from then on
/// it would only hide a second outage.
pub(crate) fn windows(record: &Record) -> Vec<Span> {
    let unconfirmed: Vec<u32> = unconfirmed(record).map(|fault| fault.id).collect();
    let recovery = millis(record.header.limits.recovery_ms);
    let mut state = State::new(record.header.members);
    let mut held: BTreeMap<u32, &Fault> = BTreeMap::new();
    let mut windows: Vec<Window<'_>> = Vec::new();

    for stamped in &record.events {
        let given_up = given_up(&stamped.event, &held).filter(|_| has_majority(&state, &held));
        state.apply(stamped);
        let now = stamped.at_ns;
        let open = |cause| Window { cause, span: Span { from: now, to: Nanos::MAX }, healed: None };
        let mut healed = None;
        // Such a pod serves on until its kubelet is back, and then stops with all the others.
        if let Some(fault) = given_up.filter(|_| !has_majority(&state, &held)) {
            windows.push(open(Cause::Fault(fault)));
        }
        match &stamped.event {
            Event::FaultStarted(fault) if !fault.victims.is_empty() || !fault.nodes.is_empty() => {
                let had_majority = has_majority(&state, &held);
                let excused = windows.iter().any(|window| window.span.contains(now));
                held.insert(fault.id, fault);
                // A majority that evictions had already taken is not this fault's doing.
                if (had_majority || excused) && !fault.victims.is_empty() && !has_majority(&state, &held) {
                    windows.push(open(Cause::Fault(fault.id)));
                }
                // The run passes nothing then, but what the fault may have done is not the operator's failure.
                if unconfirmed.contains(&fault.id) {
                    healed = Some(Cause::Fault(fault.id));
                }
            }
            Event::FaultHealed(id) => {
                held.remove(id);
                healed = Some(Cause::Fault(*id));
            }
            Event::OutageStarted { step, .. } => windows.push(open(Cause::Declared(step))),
            Event::OutageEnded { step } => healed = Some(Cause::Declared(step)),
            _ => {}
        }
        for window in &mut windows {
            if window.healed.is_none() && healed.as_ref() == Some(&window.cause) {
                window.healed = Some(now);
                window.span.to = now.saturating_add(recovery);
            }
            if let (Some(healed), Some(since)) = (window.healed, state.healthy_since())
                && now - since.max(healed) >= STEADY_NS
            {
                window.span.to = window.span.to.min(since.max(healed));
            }
        }
    }
    windows.into_iter().map(|window| window.span).collect()
}

/// The held fault on whose account Kubernetes deletes a member's pod in this event.
fn given_up(event: &Event, held: &BTreeMap<u32, &Fault>) -> Option<u32> {
    let Event::Pod(pod) = event else { return None };
    let node = pod.node.as_ref().filter(|_| pod.member && pod.is_taint_evicted())?;
    held.values().find(|fault| fault.nodes.contains(node)).map(|fault| fault.id)
}

/// The faults that were not seen to take hold.
pub(crate) fn unconfirmed(record: &Record) -> impl Iterator<Item = &Fault> {
    let events = || record.events.iter().map(|stamped| &stamped.event);
    let confirmed: BTreeSet<u32> = events()
        .filter_map(|event| if let Event::FaultConfirmed(id) = event { Some(*id) } else { None })
        .collect();
    events().filter_map(move |event| match event {
        Event::FaultStarted(fault) if !confirmed.contains(&fault.id) => Some(fault),
        _ => None,
    })
}

/// Whether a majority of voters is live and spared by the faults now held.
fn has_majority(state: &State, held: &BTreeMap<u32, &Fault>) -> bool {
    let struck = |uid: &str| held.values().flat_map(|fault| &fault.victims).any(|victim| victim.uid == uid);
    state.live_voters().filter(|(pod, _)| !struck(&pod.uid)).count() >= majority(state.voters().len())
}
