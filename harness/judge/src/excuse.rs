//! Excused windows: the times in which the scenario asked for more than a well-placed store survives.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Event, Fault, Nanos, Record};

use crate::span::{Span, millis};
use crate::state::{STEADY_NS, State, majority};

#[derive(Debug, PartialEq, Eq)]
enum Cause<'a> {
    Fault(u32),
    Declared(&'a str),
    Paused,
}

#[derive(Debug)]
pub(crate) struct Window<'a> {
    pub span: Span,
    pub reason: String,
    /// The members may serve, but Kubernetes calls none of them Ready. That excuses the Service alone.
    pub only_service: bool,
    cause: Cause<'a>,
    healed: Option<Nanos>,
}

/// The faults that can account for a member's absence: those held, and those from which the store may still recover.
#[derive(Default)]
struct Asked<'a> {
    held: BTreeMap<u32, &'a Fault>,
    /// With the time from the heal to the recovery deadline.
    healed: Vec<(&'a Fault, Span)>,
}

impl Asked<'_> {
    fn members(&self) -> usize {
        let healed = self.healed.iter().map(|(fault, _)| fault);
        self.held.values().chain(healed).map(|it| it.members_asked()).sum()
    }

    /// The live voters that no held fault has taken.
    fn spared(&self, state: &State) -> usize {
        let struck =
            |uid: &str| self.held.values().flat_map(|it| &it.victims).any(|victim| victim.uid == uid);
        state.live_voters().filter(|(pod, _)| !struck(&pod.uid)).count()
    }

    fn has_majority(&self, state: &State) -> bool {
        self.spared(state) >= majority(state.voters().len())
    }

    /// How many members are away at the scenario's wish, if that is more than the store's size can spare.
    fn too_many(&self, state: &State) -> Option<usize> {
        let size = state.size();
        let away = size.saturating_sub(self.spared(state)).min(self.members());
        (!self.has_majority(state) && away > size.saturating_sub(majority(size))).then_some(away)
    }
}

/// A window opens when a fault takes the majority and would take it from a well-placed store too, or when the scenario
/// declares an outage. It closes a recovery deadline after the heal, or sooner once the store has recovered in full: from
/// then on it would only hide a second outage.
pub(crate) fn windows(record: &Record) -> Vec<Window<'_>> {
    let unconfirmed: Vec<u32> = unconfirmed(record).map(|fault| fault.id).collect();
    let (mut state, mut asked) = (State::new(record.header.members), Asked::default());
    let (mut windows, mut ready_since) = (Vec::<Window<'_>>::new(), None);

    for stamped in &record.events {
        let given_up = given_up(&stamped.event, &asked.held).filter(|_| asked.has_majority(&state));
        state.apply(stamped);
        let now = stamped.at_ns;
        let deadline =
            || now.saturating_add(millis(record.header.limits.recovery_ms)).saturating_add(state.back_off());
        asked
            .healed
            .retain(|(_, time)| now <= time.to && state.healthy_since().is_none_or(|it| it <= time.from));
        let open = |cause, reason, only_service| Window {
            span: Span { from: now, to: Nanos::MAX },
            reason,
            only_service,
            cause,
            healed: None,
        };
        let by_fault = |fault: &Fault, away: usize, only_service: bool| {
            let Fault { id, kind, step, .. } = fault;
            let verb = if only_service { "to be gone or not Ready" } else { "to be gone" };
            let reason = format!(
                "with the {kind} of step {step}, the scenario asked for {away} of {} members {verb}",
                state.size()
            );
            open(Cause::Fault(*id), reason, only_service)
        };
        let mut healed = None;
        // Such a pod serves on until its kubelet is back, and then stops with all the others.
        windows.extend(given_up.and_then(|fault| Some(by_fault(fault, asked.too_many(&state)?, false))));
        match &stamped.event {
            Event::FaultStarted(fault) => {
                // A majority that evictions had already taken is not this fault's doing.
                let is_its_doing = asked.has_majority(&state)
                    || windows.iter().any(|window| !window.only_service && window.span.contains(now));
                asked.held.insert(fault.id, fault);
                match asked.too_many(&state).filter(|_| is_its_doing && !fault.victims.is_empty()) {
                    Some(away) => windows.push(by_fault(fault, away, false)),
                    None if asked.members() >= state.size() && takes_every_member(&state, &asked, fault) => {
                        windows.push(by_fault(fault, state.size(), true));
                    }
                    None => {}
                }
                // The run passes nothing then, but what the fault may have done is not the operator's failure.
                healed = unconfirmed.contains(&fault.id).then_some(Cause::Fault(fault.id));
            }
            Event::FaultHealed(id) => {
                asked.healed.extend(asked.held.remove(id).map(|it| (it, Span { from: now, to: deadline() })));
                healed = Some(Cause::Fault(*id));
            }
            Event::OutageStarted { step, reason } => {
                let reason = format!("step {step} declares an outage: {reason}");
                windows.push(open(Cause::Declared(step), reason, false));
            }
            Event::OutageEnded { step } => healed = Some(Cause::Declared(step)),
            Event::Resized(0) => {
                windows.push(open(Cause::Paused, "the scenario scaled the store to zero".to_owned(), false));
            }
            Event::Resized(_) => healed = Some(Cause::Paused),
            _ => {}
        }
        let is_ready = state.healthy_since().is_some() && state.live_voters().all(|(pod, _)| pod.ready);
        ready_since = is_ready.then(|| ready_since.unwrap_or(now));
        for window in &mut windows {
            if window.healed.is_none() && healed.as_ref() == Some(&window.cause) {
                (window.healed, window.span.to) = (Some(now), deadline());
            }
            let recovered = if window.only_service { ready_since } else { state.healthy_since() };
            if let (Some(healed), Some(since)) = (window.healed, recovered)
                && now - since.max(healed) >= STEADY_NS
            {
                window.span.to = window.span.to.min(since.max(healed));
            }
        }
    }
    windows
}

/// Whether, with this fault, each live voter is a victim or is on a node that Kubernetes will lose.
fn takes_every_member(state: &State, asked: &Asked<'_>, fault: &Fault) -> bool {
    let held = || asked.held.values();
    (!fault.victims.is_empty() || !fault.nodes.is_empty())
        && state.live_voters().all(|(pod, _)| {
            held().flat_map(|it| &it.victims).any(|victim| victim.uid == pod.uid)
                || held().flat_map(|it| &it.nodes).any(|node| pod.node.as_ref() == Some(node))
        })
}

/// The held fault on whose account Kubernetes deletes a member's pod in this event.
fn given_up<'a>(event: &Event, held: &BTreeMap<u32, &'a Fault>) -> Option<&'a Fault> {
    let Event::Pod(pod) = event else { return None };
    let node = pod.node.as_ref().filter(|_| pod.member && pod.is_taint_evicted())?;
    held.values().copied().find(|fault| fault.nodes.contains(node))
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
