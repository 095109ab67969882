//! When the machine was short of processors or its disk was slow, and what that can explain.
//!
//! It can make anything late, and have a probe or a lease give a healthy process up. It cannot lose a write, make
//! copies differ or place a pod, so the checks of those never ask.

use quorate_evidence::{Event, Nanos, Record};

use crate::span::{SECOND, Span, length, merged, millis};

/// A timer that waits for this share of its time is starved. A busy but sound machine stays under half of it.
const STARVED_PERCENT: u64 = 20;
/// Twice the time between heartbeats. A scheduler may wake the nodes' idle timers at once, and yet hold up the
/// clients and the relay, whose path the heartbeat shares.
const LATE_HEARTBEAT: Nanos = SECOND / 10;
/// The work that has piled up takes a moment to clear.
const BACKLOG: Nanos = SECOND;
/// The share of the time before a deadline that may have been starved.
const FAIR_PERCENT: u64 = 20;
/// Probes and leases give a process up after some seconds without an answer, and act on that within this time.
const REACTION: Nanos = 60 * SECOND;
const UPSETTING: Nanos = 5 * SECOND;

#[derive(Debug)]
pub(crate) struct Starvation {
    /// When a timer in some node was starved, in time order.
    pub machine: Vec<Span>,
    /// When one waited for longer than usual, or the heartbeat was late. That delays answers and endpoints.
    pub strained: Vec<Span>,
    /// The starved times, and the ones in which the API server was slow. That delays an operator, but no store.
    pub control_plane: Vec<Span>,
}

impl Starvation {
    pub fn of(record: &Record) -> Self {
        let (mut machine, mut strained, mut slow) = (Vec::new(), Vec::new(), Vec::new());
        let mut last_beat = None;
        for stamped in &record.events {
            let last = |ms: u64| Span { from: stamped.at_ns.saturating_sub(millis(ms)), to: stamped.at_ns };
            match stamped.event {
                Event::Starved { over_ms, waited_ms, .. } => {
                    let span = Span { to: stamped.at_ns.saturating_add(BACKLOG), ..last(over_ms) };
                    machine.extend((waited_ms >= over_ms / (100 / STARVED_PERCENT)).then_some(span));
                    strained.push(span);
                }
                Event::Heartbeat => {
                    let late = last_beat
                        .replace(stamped.at_ns)
                        .filter(|at| stamped.at_ns.saturating_sub(*at) > LATE_HEARTBEAT);
                    strained
                        .extend(late.map(|from| Span { from, to: stamped.at_ns.saturating_add(BACKLOG) }));
                }
                Event::ApiServerSlow(ms) => slow.push(last(ms)),
                _ => {}
            }
        }
        let control_plane = merged([machine.clone(), slow].concat());
        Self { machine: merged(machine), strained: merged(strained), control_plane }
    }

    /// Whether a member that is silent at this time may be so for lack of a processor.
    pub fn is_recent(&self, at: Nanos) -> bool {
        let next = self.machine.partition_point(|span| span.to.saturating_add(UPSETTING) < at);
        self.machine.get(next).is_some_and(|span| span.from <= at)
    }

    /// Why a deadline at the end of `allowed` was not fair, if it was not.
    pub fn explains_delay(&self, allowed: Span) -> Option<String> {
        let lost = allowed.covered_by(&self.control_plane);
        let what = match allowed.covered_by(&self.machine) {
            0 => "the API server was slow",
            _ => "the machine was starved",
        };
        is_unfair(allowed, &self.control_plane)
            .then(|| format!("{what} for {} of the {} allowed", length(lost), length(allowed.length())))
    }

    /// Why a process that was restarted or replaced at this time may have been healthy, if it may.
    pub fn explains_restart(&self, at: Nanos) -> Option<String> {
        let lost = Span { from: at.saturating_sub(REACTION), to: at }.covered_by(&self.control_plane);
        (lost >= UPSETTING)
            .then(|| format!("the machine was starved for {} of the minute before", length(lost)))
    }

    /// For the notes of a run.
    pub fn note(&self, workload: Span) -> Option<String> {
        let lost = workload.covered_by(&self.machine);
        (lost > 0)
            .then(|| format!("the machine was starved for {} of {}", length(lost), length(workload.length())))
    }
}

/// Whether too much of the time before a deadline was `lost`.
pub(crate) fn is_unfair(allowed: Span, lost: &[Span]) -> bool {
    allowed.covered_by(lost) > allowed.length() / 100 * FAIR_PERCENT
}
