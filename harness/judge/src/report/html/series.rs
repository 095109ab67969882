//! A record reduced to a fixed number of time slots, so that a report's size does not grow with the run.
//! A slot keeps the worst that happened in it: a blip is widened, never lost.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Event, Fault, Nanos, NodeView, Outcome, PodView, Record};

use super::fallout::Rows;
use crate::fallout::Fallout;
use crate::span::Span;
use crate::state::{State, majority};

pub(super) const SLOTS: usize = 480;

/// What a lane shows in a slot, from the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Look {
    Ready,
    Follower,
    Leader,
    Learner,
    Waiting,
    Cordoned,
    Fault,
    Leaderless,
    Stranger,
    Down,
}

/// For each slot, a look and the words for it.
pub(super) type Lane = Vec<Option<(Look, String)>>;
pub(super) type Line = Vec<Option<u64>>;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Traffic {
    pub ok: u32,
    pub unknown: u32,
    pub refused: u32,
    /// Of the answered operations.
    pub slowest: Nanos,
}

#[derive(Debug)]
pub(super) struct Series {
    pub span: Span,
    pub faults: Vec<(String, Lane)>,
    pub members: Vec<(String, Lane)>,
    pub operator: Vec<(String, Lane)>,
    pub nodes: Vec<(String, Lane)>,
    pub live_voters: Line,
    /// A majority of the member list, which is what Raft needs.
    pub raft_quorum: Line,
    /// A majority of the declared size.
    pub floor: Line,
    pub allowance: Line,
    pub traffic: Vec<Traffic>,
    /// Only where the scenario takes nodes.
    pub fallout: Option<Rows>,
}

impl Series {
    pub fn of(record: &Record, span: Span) -> Self {
        let line = || vec![None; SLOTS];
        let mut series = Self {
            span,
            faults: Vec::new(),
            members: Vec::new(),
            operator: Vec::new(),
            nodes: Vec::new(),
            live_voters: line(),
            raft_quorum: line(),
            floor: line(),
            allowance: line(),
            traffic: vec![Traffic::default(); SLOTS],
            fallout: Fallout::is_in(record).then(Rows::new),
        };
        let (mut state, mut fallout) = (State::new(record.header.members), Fallout::default());
        let (mut held, mut nodes) = (BTreeMap::new(), BTreeSet::new());
        let mut phase = None;
        for (index, stamped) in record.events.iter().enumerate() {
            state.apply(stamped);
            fallout.apply(&state, &stamped.event);
            match &stamped.event {
                Event::FaultStarted(fault) => drop(held.insert(fault.id, fault)),
                Event::FaultHealed(id) => drop(held.remove(id)),
                Event::Node(node) => drop(nodes.insert(node.name.as_str())),
                Event::Status(status) => phase = status["phase"].as_str(),
                _ => {}
            }
            let until = record.events.get(index + 1).map_or(stamped.at_ns, |next| next.at_ns);
            if until >= span.from && stamped.at_ns <= span.to {
                for slot in series.slot(stamped.at_ns)..=series.slot(until) {
                    series.note(slot, &state, &held, &nodes);
                    series.note_operator(slot, &state, phase, record.header.promises.gate.as_deref());
                    series.fallout.iter_mut().for_each(|rows| rows.note(slot, &state, &fallout));
                }
            }
        }
        for op in record.history.iter().filter(|op| span.contains(op.start_ns)) {
            let slot = series.slot(op.start_ns);
            let traffic = &mut series.traffic[slot];
            match op.outcome {
                Outcome::Ok => {
                    traffic.ok += 1;
                    traffic.slowest = traffic.slowest.max(op.end_ns.saturating_sub(op.start_ns));
                }
                Outcome::Unknown => traffic.unknown += 1,
                Outcome::Refused => traffic.refused += 1,
            }
        }
        series
    }

    /// Where a time lies, from 0 at the start to 1 at the end.
    pub fn share(&self, at: Nanos) -> f64 {
        (at.saturating_sub(self.span.from) as f64 / self.span.length().max(1) as f64).min(1.0)
    }

    fn slot(&self, at: Nanos) -> usize {
        ((self.share(at) * SLOTS as f64) as usize).min(SLOTS - 1)
    }

    /// What the operator says, below what the members do.
    fn note_operator(&mut self, slot: usize, state: &State, phase: Option<&str>, gate: Option<&str>) {
        if let Some(phase) = phase {
            paint(&mut self.operator, "phase", slot, (Look::Ready, phase));
        }
        let Some(gate) = gate else { return };
        for pod in by_seniority(state) {
            let is_open = pod.has_condition(gate);
            let cell = if is_open { (Look::Ready, "gate true") } else { (Look::Cordoned, "gate false") };
            paint(&mut self.operator, &pod.name, slot, cell);
        }
    }

    fn note(&mut self, slot: usize, state: &State, held: &BTreeMap<u32, &Fault>, nodes: &BTreeSet<&str>) {
        // Faults of one kind that overlap get a lane each.
        let mut taken: BTreeMap<&str, usize> = BTreeMap::new();
        for fault in held.values() {
            let rank = *taken.entry(&fault.kind).and_modify(|rank| *rank += 1).or_insert(1);
            let name = if rank == 1 { fault.kind.clone() } else { format!("{} ({rank})", fault.kind) };
            paint(&mut self.faults, &name, slot, (Look::Fault, &fault.target));
        }
        for pod in by_seniority(state) {
            paint(&mut self.members, &pod.name, slot, role(state, pod));
        }
        for name in nodes {
            paint(&mut self.nodes, name, slot, condition(state.node(name)));
        }
        let least = |line: &mut Line, value: usize| keep(line, slot, value, u64::min);
        least(&mut self.live_voters, state.live_voters().count());
        least(&mut self.raft_quorum, majority(state.voters().len()));
        least(&mut self.floor, majority(state.smaller_size()));
        if let Some(allowed) = state.budgets().map(|budget| budget.allowed).min() {
            least(&mut self.allowance, usize::try_from(allowed).unwrap_or(0));
        }
    }
}

fn by_seniority(state: &State) -> Vec<&PodView> {
    let mut pods: Vec<&PodView> = state.member_pods().collect();
    pods.sort_by_key(|pod| state.seniority(&pod.name));
    pods
}

/// Puts a value into a slot, unless that holds a `worse` one.
pub(super) fn keep(line: &mut Line, slot: usize, value: usize, worse: fn(u64, u64) -> u64) {
    line[slot] = Some(line[slot].map_or(value as u64, |held| worse(held, value as u64)));
}

pub(super) fn paint(lanes: &mut Vec<(String, Lane)>, name: &str, slot: usize, (look, words): (Look, &str)) {
    let index = lanes.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
        lanes.push((name.to_owned(), vec![None; SLOTS]));
        lanes.len() - 1
    });
    let cell = &mut lanes[index].1[slot];
    if cell.as_ref().is_none_or(|(before, _)| look > *before) {
        *cell = Some((look, words.to_owned()));
    }
}

fn role(state: &State, pod: &PodView) -> (Look, &'static str) {
    match state.answering().find(|(other, _)| other.uid == pod.uid) {
        Some((_, view)) if pod.terminating && view.serving => {
            (Look::Leaderless, "terminating, still serving")
        }
        _ if pod.terminating => (Look::Down, "terminating"),
        None if pod.node.is_none() => (Look::Waiting, "waiting for a node"),
        None if state.last_answer(&pod.uid).is_none() && pod.restarts == 0 => (Look::Waiting, "starting"),
        None => (Look::Down, "not answering"),
        Some((_, view)) if view.is_learner() || (view.has_list() && !view.is_voter()) => {
            (Look::Learner, "learner")
        }
        Some((_, view)) if view.serving && !state.has_vote(view) && view.voters.len() == 1 => {
            (Look::Stranger, "on its own")
        }
        Some((_, view)) if !view.serving => (Look::Leaderless, "not serving"),
        Some((_, view)) if view.claims_lead() => (Look::Leader, "leader"),
        Some(_) => (Look::Follower, "follower"),
    }
}

fn condition(node: Option<&NodeView>) -> (Look, &'static str) {
    match node {
        None => (Look::Down, "deleted"),
        Some(node) if node.ready != "True" => (Look::Down, "not ready"),
        Some(node) if node.unschedulable => (Look::Cordoned, "cordoned"),
        Some(_) => (Look::Ready, "ready"),
    }
}
