//! The landmarks of a record, which several checks share.

use std::cell::OnceCell;

use quorate_evidence::{
    Change, Effect, Ending, Event, Expansion, Fault, Nanos, Operation, Outcome, Purpose, Record,
};

use crate::departure::{Departure, departures};
use crate::excuse::{self, Window};
use crate::lives::Lives;
use crate::report::{Narrator, loss};
use crate::size::Size;
use crate::span::{MILLISECOND, Span, length, millis, seconds};
use crate::starvation::{Starvation, is_unfair};
use crate::state::State;
use crate::verdict::Finding;

/// The relay is asked for an echo every 50 ms. A longer silence than this is the harness's own.
const HEARTBEAT_GAP: Nanos = 200 * MILLISECOND;

#[derive(Debug)]
pub(crate) struct Timeline<'a> {
    pub record: &'a Record,
    /// The time of the last event.
    pub end: Nanos,
    /// While the writers ran.
    pub workload: Option<Span>,
    /// What the scenario asked for beyond what a store survives, in time order.
    pub windows: Vec<Window<'a>>,
    /// When the members need not serve.
    pub excused: Vec<Span>,
    /// When the harness could not reach the members, or did not know who they were.
    pub blind: Vec<Span>,
    pub starvation: Starvation,
    pub lives: Lives,
    departures: OnceCell<Vec<Departure>>,
}

impl<'a> Timeline<'a> {
    pub fn new(record: &'a Record) -> Self {
        let end = record.events.last().map_or(0, |stamped| stamped.at_ns);
        let windows = excuse::windows(record);
        let mut timeline = Self {
            record,
            end,
            workload: None,
            excused: windows.iter().filter(|it| !it.only_service).map(|it| it.span).collect(),
            windows,
            starvation: Starvation::of(record),
            lives: Lives::of(record),
            blind: Vec::new(),
            departures: OnceCell::new(),
        };
        let stopped = timeline.first(|event| matches!(event, Event::WorkloadStopped)).unwrap_or(end);
        let started = timeline.first(|event| matches!(event, Event::WorkloadStarted));
        timeline.workload = started.map(|from| Span { from, to: stopped });
        timeline.blind = timeline.blind_spans();
        timeline
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = (Nanos, &'a Event)> + use<'a> {
        self.record.events.iter().map(|stamped| (stamped.at_ns, &stamped.event))
    }

    pub fn first(&self, wanted: impl Fn(&Event) -> bool) -> Option<Nanos> {
        self.events().find(|(_, event)| wanted(event)).map(|(at, _)| at)
    }

    fn blind_spans(&self) -> Vec<Span> {
        let beats: Vec<Nanos> =
            self.events().filter(|(_, it)| **it == Event::Heartbeat).map(|(at, _)| at).collect();
        let mut blind = Span { from: 0, to: self.end }.gaps(&beats);
        // Under a tight limit, a shorter absence is enough to look like an outage.
        let limits = &self.record.header.limits;
        let tightest = millis(limits.max_gap_ms.min(limits.election_allowance_ms));
        blind.retain(|gap| gap.length() > (tightest / 2).clamp(HEARTBEAT_GAP * 3 / 8, HEARTBEAT_GAP));

        blind.extend(self.unwatched("pods"));
        blind
    }

    /// Tells of the first blindness that took at least `enough` out of `span`.
    pub fn blindness(&self, span: Span, enough: Nanos) -> Option<String> {
        let blind = self.blind.iter().find(|blind| span.covered_by(&[**blind]) >= enough)?;
        let (time, when) = (length(blind.length()), self.when(blind.from));
        Some(format!("the harness could not see the members for {time} {when}"))
    }

    /// Why a deadline at the end of `allowed` was not fair, if it was not.
    pub fn explains_delay(&self, allowed: Span) -> Option<String> {
        let withholds = |(from, fault): &(Nanos, &Fault)| {
            [Effect::StopsDns, Effect::StopsControlPlane, Effect::MisleadsOperator]
                .iter()
                .any(|it| fault.has(*it))
                && is_unfair(allowed, &[self.held(*from, fault)])
        };
        let withheld = self.faults().find(withholds);
        let cause = withheld.map(|(_, it)| format!("the {} of step {} was held meanwhile", it.kind, it.step));
        cause.or_else(|| self.starvation.explains_delay(allowed))
    }

    /// The voluntary departures of live voters, in time order.
    pub fn departures(&self) -> &[Departure] {
        self.departures.get_or_init(|| departures(self))
    }

    /// Each fault, with the time at which it began.
    pub fn faults(&self) -> impl Iterator<Item = (Nanos, &'a Fault)> + use<'a> {
        self.events()
            .filter_map(|(at, event)| if let Event::FaultStarted(it) = event { Some((at, it)) } else { None })
    }

    /// From the start of a fault to its heal, or to the end.
    pub fn held(&self, from: Nanos, fault: &Fault) -> Span {
        Span { from, to: self.first(|event| *event == Event::FaultHealed(fault.id)).unwrap_or(self.end) }
    }

    /// From the final heal to the recovery deadline.
    pub fn recovery(&self) -> Option<Span> {
        let from = self.first(|event| matches!(event, Event::Recovering))?;
        let within =
            millis(self.record.header.limits.recovery_ms).saturating_add(self.state_at(from).back_off());
        Some(Span { from, to: from.saturating_add(within) })
    }

    /// The lines of the audit log.
    pub fn changes(&self) -> impl Iterator<Item = &'a Change> + use<'a> {
        self.events()
            .filter_map(|(_, event)| if let Event::Change(change) = event { Some(change) } else { None })
    }

    /// Each expansion, with the time at which it ended.
    pub fn expansions(&self) -> Vec<(Nanos, &'a Expansion)> {
        let ended = self.events().filter_map(|(at, event)| match event {
            Event::ExpansionEnded(it) => Some((at, it)),
            _ => None,
        });
        ended.collect()
    }

    /// When the watch on these objects was not working.
    pub fn unwatched(&self, objects: &str) -> Vec<Span> {
        let (mut blind, mut since) = (Vec::new(), Some(0));
        for (at, event) in self.events() {
            match event {
                Event::Watch { of, broken: Some(_) } if of == objects => since = since.or(Some(at)),
                Event::Watch { of, broken: None } if of == objects => {
                    blind.extend(since.take().map(|from| Span { from, to: at }));
                }
                _ => {}
            }
        }
        blind.extend(since.map(|from| Span { from, to: self.end }));
        blind
    }

    /// The state as it stood at `at`.
    pub fn state_at(&self, at: Nanos) -> State {
        let mut state = State::new(self.record.header.members);
        self.record.events.iter().take_while(|it| it.at_ns <= at).for_each(|it| state.apply(it));
        state
    }

    /// The acknowledged writes, in the order of their acknowledgement.
    pub fn acknowledged(&self) -> Vec<&'a Operation> {
        let mut writes: Vec<&Operation> =
            self.record.history.iter().filter(|op| op.is_acknowledged_write()).collect();
        writes.sort_by_key(|op| op.end_ns);
        writes
    }

    /// The operations of one part of the workload, in the order of their starts.
    pub fn operations(&self, purpose: Purpose) -> Vec<&'a Operation> {
        let mut found: Vec<&Operation> =
            self.record.history.iter().filter(|op| op.purpose == purpose).collect();
        found.sort_by_key(|op| op.start_ns);
        found
    }

    pub fn has_writes(&self) -> bool {
        self.record.history.iter().any(Operation::is_acknowledged_write)
    }

    /// Why there is no acknowledged write, as far as the history tells.
    pub fn no_writes(&self) -> String {
        let failed = self.record.history.iter().filter(|op| op.outcome != Outcome::Ok);
        let last = failed.rev().find_map(|op| op.error.as_ref());
        let cause = last.map(|error| format!(" (last answer: {error})")).unwrap_or_default();
        format!("no write was acknowledged{cause}")
    }

    /// Why the run did not do all that its scenario asked.
    pub fn shortfall(&self) -> Option<String> {
        let trouble = self.events().find_map(|(_, event)| match event {
            Event::HarnessError(trouble) => Some(trouble.clone()),
            _ => None,
        });
        match self.events().next_back() {
            Some((_, Event::Ended { how: Ending::Finished, .. })) => trouble.or_else(|| {
                let Fault { kind, step, .. } = excuse::unconfirmed(self.record).next()?;
                Some(format!("the {kind} of step {step} was never confirmed to have taken hold"))
            }),
            Some((at, Event::Ended { how: Ending::Interrupted(signal), .. })) => {
                trouble.or_else(|| Some(format!("the run was interrupted by {signal} {}", self.when(at))))
            }
            None => Some("the scenario was never started".to_owned()),
            _ => trouble.or_else(|| Some(format!("the record stops short {}", self.when(self.end)))),
        }
    }

    /// The step that began last before `at`, and whether it was still running.
    pub fn step_at(&self, at: Nanos) -> Option<(&str, String, bool)> {
        let mut running: Vec<(&str, &str)> = Vec::new();
        let mut last = None;
        for (_, event) in self.events().take_while(|(time, _)| *time <= at) {
            match event {
                Event::StepStarted { step, text } => {
                    running.push((step, text));
                    last = running.last().copied();
                }
                Event::StepEnded { step } => running.retain(|(other, _)| other != step),
                _ => {}
            }
        }
        let (step, text) = running.last().copied().or(last)?;
        Some((step, format!("step {step} ({text})"), !running.is_empty()))
    }

    /// Such as `at +41.2s, during step 2 (drain the node hosting the leader)`.
    pub fn when(&self, at: Nanos) -> String {
        let place = match self.step_at(at) {
            Some((_, step, true)) => format!("during {step}"),
            Some((_, step, false)) => format!("after {step}"),
            None => "before the first step".to_owned(),
        };
        format!("at +{:.1}s, {place}", seconds(at))
    }

    /// A failure at `at`, with the story until then as its evidence.
    pub fn fail(&self, size: Size, message: String, at: Nanos) -> Finding {
        Finding::fail(size, message, at).with(self.story_until(at))
    }

    /// Every fault, eviction and loss of a member up to `at`, a line each, the last few only.
    pub fn story_until(&self, at: Nanos) -> Vec<String> {
        const LINES: usize = 12;
        let mut narrator = Narrator::default();
        let told = self.events().take_while(|(time, _)| *time <= at).filter_map(|(at, event)| match event {
            Event::FaultStarted(_)
            | Event::Eviction(_)
            | Event::Replicas { .. }
            | Event::NodesList(_)
            | Event::Status(_)
            | Event::ExpansionEnded(_)
            | Event::Disruption { .. } => Some((at, narrator.tell(event)?)),
            _ => Some((at, loss(event)?)),
        });
        // A blocked drain asks again every few seconds.
        let mut told: Vec<(Nanos, String)> = told.collect();
        told.dedup_by(|later, earlier| later.1 == earlier.1);
        let mut lines: Vec<String> =
            told.iter().map(|(at, text)| format!("+{:.1}s {text}", seconds(*at))).collect();
        lines.split_off(lines.len().saturating_sub(LINES))
    }
}
