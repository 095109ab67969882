//! A history in compact form: every text is held once, and stands as a number.

use quorate_evidence::{HistoryLine, Nanos, Op, Operation, Outcome};
use rustc_hash::FxHashMap;

/// A key, a value, a client or a member.
pub(super) type Name = u32;

/// The value of an absent key, and the name of a client or member that has none.
pub(super) const ABSENT: Name = 0;

/// What an operation asked, and what it was told.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Act {
    Get(Name),
    Put(Name),
    /// A cas that swapped, or whose outcome is not `ok`.
    Swap {
        expect: Name,
        value: Name,
    },
    /// A cas that did not swap.
    Miss {
        expect: Name,
        value: Name,
        found: Option<Name>,
    },
}

/// What the key must hold for an operation to take effect as recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Any,
    Is(Name),
    Not(Name),
}

impl Need {
    pub fn value(self) -> Option<Name> {
        if let Self::Is(value) = self { Some(value) } else { None }
    }

    pub fn met_by(self, held: Name) -> bool {
        match self {
            Self::Any => true,
            Self::Is(value) => held == value,
            Self::Not(value) => held != value,
        }
    }
}

/// One operation.
#[derive(Debug, Clone, Copy)]
pub(super) struct Call {
    pub key: Name,
    pub act: Act,
    pub outcome: Outcome,
    pub start: Nanos,
    /// Meaningless unless the outcome is `ok`.
    pub end: Nanos,
    /// 0 where there is none.
    pub revision: u64,
    pub client: Name,
    pub member: Name,
    /// 0 in a run's record.
    pub line: usize,
}

impl Call {
    pub fn is_ok(&self) -> bool {
        self.outcome == Outcome::Ok
    }

    pub fn needs(&self) -> Need {
        match self.act {
            Act::Put(_) => Need::Any,
            Act::Get(value) | Act::Swap { expect: value, .. } | Act::Miss { found: Some(value), .. } => {
                Need::Is(value)
            }
            Act::Miss { expect, found: None, .. } => Need::Not(expect),
        }
    }

    /// What it wrote, or may have.
    pub fn writes(&self) -> Option<Name> {
        match self.act {
            Act::Put(value) | Act::Swap { value, .. } if self.outcome != Outcome::Refused => Some(value),
            _ => None,
        }
    }
}

/// An operation as the methods for one key see it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    /// Its place in [`History::calls`].
    pub call: usize,
    pub needs: Need,
    pub writes: Option<Name>,
    pub start: Nanos,
    /// `None` if it may take effect at any later time, or never.
    pub end: Option<Nanos>,
}

impl Step {
    /// This step, were its answer lost. Nothing is then left of a read.
    pub fn unanswered(self) -> Option<Self> {
        self.writes.map(|_| Self { end: None, ..self })
    }
}

#[derive(Debug, Default)]
pub(super) struct History {
    pub calls: Vec<Call>,
    names: FxHashMap<Box<str>, Name>,
}

impl History {
    pub fn add_line(&mut self, line: &HistoryLine<'_>) {
        let found = line.found.as_deref().map(Some);
        let call = Call {
            key: self.name(Some(&line.key)),
            act: self.act(line.op, line.value.as_deref(), line.expect.as_deref(), line.swapped, found),
            outcome: line.outcome,
            start: line.start_ns,
            end: line.end_ns.unwrap_or(Nanos::MAX),
            revision: 0,
            client: self.name(line.client.as_deref()),
            member: self.name(line.member.as_deref()),
            line: line.number,
        };
        self.calls.push(call);
    }

    /// Adds an operation of a run, unless it lacks what the workload always records.
    pub fn add_recorded(&mut self, op: &Operation) -> Result<(), &'static str> {
        let ok = op.outcome == Outcome::Ok;
        let revision = op.revision.filter(|_| ok).and_then(|it| u64::try_from(it).ok()).unwrap_or(0);
        if !matches!(op.op, Op::Get | Op::Put | Op::Cas) {
            return Err("is of a kind that this judge does not know");
        } else if ok && revision == 0 {
            return Err("was answered without a revision");
        } else if ok && op.end_ns < op.start_ns {
            return Err("ends before it starts");
        } else if ok && op.op == Op::Cas && op.swapped.is_none() {
            return Err("does not say whether it swapped");
        }
        let (swapped, found) = (op.swapped.filter(|_| ok), Some(op.found.as_deref()));
        let call = Call {
            key: self.name(Some(&op.key)),
            act: self.act(op.op, op.value.as_deref(), op.expect.as_deref(), swapped, found),
            outcome: op.outcome,
            start: op.start_ns,
            end: op.end_ns,
            revision,
            client: ABSENT,
            member: self.name(Some(&op.pod.name)),
            line: 0,
        };
        self.calls.push(call);
        Ok(())
    }

    fn act(
        &mut self,
        op: Op,
        value: Option<&str>,
        expect: Option<&str>,
        swapped: Option<bool>,
        found: Option<Option<&str>>,
    ) -> Act {
        let (value, expect) = (self.name(value), self.name(expect));
        match (op, swapped) {
            (Op::Get, _) => Act::Get(value),
            (Op::Cas, Some(false)) => Act::Miss { expect, value, found: found.map(|it| self.name(it)) },
            (Op::Cas, _) => Act::Swap { expect, value },
            _ => Act::Put(value),
        }
    }

    fn name(&mut self, text: Option<&str>) -> Name {
        let Some(text) = text else { return ABSENT };
        if let Some(&name) = self.names.get(text) {
            return name;
        }
        let name = self.names.len() as Name + 1;
        self.names.insert(text.into(), name);
        name
    }

    /// The text of a name. It takes a pass over all of them, which only a failure's few lines need.
    pub fn text(&self, name: Name) -> Option<&str> {
        self.names.iter().find(|(_, it)| **it == name).map(|(text, _)| &**text)
    }

    pub fn answered(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.is_ok())
    }

    /// `None` for a call that neither had an effect nor saw one.
    pub fn step(&self, index: usize) -> Option<Step> {
        let call = &self.calls[index];
        let (needs, writes) = (call.needs(), call.writes());
        let step = Step { call: index, needs, writes, start: call.start, end: Some(call.end) };
        if call.is_ok() { Some(step) } else { step.unanswered() }
    }
}
