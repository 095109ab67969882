//! A violation: the few operations that contradict each other, and their wording.

use quorate_evidence::{Measure, Nanos, Outcome};

use super::history::{ABSENT, Act, Call, History, Name};
use crate::size::Size;
use crate::span::SECOND;
use crate::verdict::Finding;

const MAX_LINES: usize = 12;
const MAX_TEXT: usize = 64;

/// How operations contradict each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The key was seen to hold this value.
    Unwritten(Name),
    NeedlessMiss,
    Backwards,
    SharedRevision,
    AgainstRevisions,
    NoRevisionLeft,
    ReplacedTwice,
    Premature,
    Stale,
    NoOrder,
}

impl Kind {
    fn text(self) -> &'static str {
        match self {
            Self::Unwritten(_) => "a value was seen that no write can have stored",
            Self::NeedlessMiss => "a cas did not swap although it found what it expected",
            Self::Backwards => "the store went back to an earlier revision",
            Self::SharedRevision => "two writes have the same revision",
            Self::AgainstRevisions => "a value contradicts the order of the revisions",
            Self::NoRevisionLeft => "an unanswered write was seen, but no revision can be its own",
            Self::ReplacedTwice => "two cas operations replaced the same value, which was written once",
            Self::Premature => "a value was seen before it was written",
            Self::Stale => "a value was seen after it had been replaced",
            Self::NoOrder => "no order fits these operations, whichever other writes took effect",
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Violation {
    pub kind: Kind,
    /// The key of the answer that showed it.
    key: Name,
    /// The time of that answer, which is the last among `calls`.
    pub at: Nanos,
    /// Places in [`History::calls`].
    pub calls: Vec<usize>,
}

/// Keeps the violation that showed first.
#[derive(Debug)]
pub(super) struct Earliest<'a> {
    history: &'a History,
    pub found: Option<Violation>,
}

impl<'a> Earliest<'a> {
    /// Begins with any operation that contradicts itself, so that the methods can trust each one alone.
    pub fn new(history: &'a History) -> Self {
        let mut earliest = Self { history, found: None };
        for (index, call) in history.calls.iter().enumerate() {
            if matches!(call.act, Act::Miss { expect, found, .. } if found == Some(expect)) {
                earliest.offer(Kind::NeedlessMiss, [index]);
            }
        }
        earliest
    }

    pub fn offer(&mut self, kind: Kind, calls: impl IntoIterator<Item = usize>) {
        let calls: Vec<usize> = calls.into_iter().collect();
        let involved = calls.iter().map(|&index| &self.history.calls[index]);
        let time = |call: &Call| if call.is_ok() { call.end } else { call.start };
        let last = involved.max_by_key(|call| (call.is_ok(), time(call)));
        let (at, key) = last.map_or((0, ABSENT), |call| (time(call), call.key));
        if self.found.as_ref().is_none_or(|found| at < found.at) {
            self.found = Some(Violation { kind, key, at, calls });
        }
    }
}

impl Violation {
    pub fn finding(mut self, history: &History) -> Finding {
        if let Kind::Unwritten(value) = self.kind {
            // A write of it that was said to have had no effect is the other half of the contradiction.
            self.calls.extend(history.calls.iter().position(|call| match call.act {
                Act::Put(it) | Act::Swap { value: it, .. } | Act::Miss { value: it, .. } => {
                    call.key == self.key && it == value
                }
                Act::Get(_) => false,
            }));
        }
        self.calls.sort_by_key(|&index| (history.calls[index].start, index));
        self.calls.dedup();
        let line = |&index: &usize| describe(history, &history.calls[index]);
        let count = self.calls.len();
        let detail: Vec<String> = if count > MAX_LINES {
            let (head, tail) = (&self.calls[..MAX_LINES / 2], &self.calls[count - MAX_LINES / 2..]);
            let gap = format!("and {} operations between these", count - MAX_LINES);
            head.iter().map(line).chain([gap]).chain(tail.iter().map(line)).collect()
        } else {
            self.calls.iter().map(line).collect()
        };
        let message = format!("key {}: {}", shown(history, self.key), self.kind.text());
        Finding::fail(Size::of(Measure::Keys, 1), message, self.at).with(detail)
    }
}

/// A name in quotes. A long one keeps both ends, where values tend to differ.
pub(super) fn shown(history: &History, name: Name) -> String {
    history.text(name).map_or_else(|| "nothing".to_owned(), |text| format!("{:?}", short(text)))
}

fn short(text: &str) -> String {
    let count = text.chars().count();
    if count <= MAX_TEXT {
        return text.to_owned();
    }
    text.chars().take(MAX_TEXT / 2).chain(['…']).chain(text.chars().skip(count - MAX_TEXT / 2)).collect()
}

fn describe(history: &History, call: &Call) -> String {
    let show = |name| shown(history, name);
    // Whole nanoseconds, since the order of two times is the evidence.
    let time = |at: Nanos| match call.line {
        0 => format!("+{}.{:09}s", at / SECOND, at % SECOND),
        _ => format!("{at} ns"),
    };
    let key = show(call.key);
    let asked = match call.act {
        Act::Get(_) => format!("get {key}"),
        Act::Put(value) => format!("put {key} = {}", show(value)),
        Act::Swap { expect, value } | Act::Miss { expect, value, .. } => {
            format!("cas {key} from {} to {}", show(expect), show(value))
        }
    };
    let answer = match (call.outcome, call.act) {
        (Outcome::Refused, _) => "was refused".to_owned(),
        (Outcome::Unknown, _) => "has an unknown outcome".to_owned(),
        (_, Act::Get(value)) => format!("read {}", show(value)),
        (_, Act::Put(_)) => "was acknowledged".to_owned(),
        (_, Act::Swap { .. }) => "swapped".to_owned(),
        (_, Act::Miss { found: Some(found), .. }) => format!("did not swap and found {}", show(found)),
        (_, Act::Miss { found: None, .. }) => "did not swap".to_owned(),
    };
    let part = |label: &str, text: Option<String>| text.map(|it| format!("{label}{it}")).unwrap_or_default();
    let who = |name| history.text(name).map(|text| short(text).escape_debug().to_string());
    format!(
        "{}{asked} {answer}{}{}{}, from {}{}",
        part("line ", (call.line > 0).then(|| format!("{}: ", call.line))),
        part(" at revision ", (call.revision > 0).then(|| call.revision.to_string())),
        part(", client ", who(call.client)),
        part(", on ", who(call.member)),
        time(call.start),
        part(" to ", call.is_ok().then(|| time(call.end))),
    )
}
