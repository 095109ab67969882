//! Finding outages in a series of signs of life, for `quorum` and `available`.

use quorate_evidence::{Event, Nanos, Op};

use crate::size::Size;
use crate::span::{Span, length, millis, total};
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// The gaps in a series, by who is to blame.
#[derive(Debug, Default)]
pub(crate) struct Outages {
    /// Gaps at or over the limit that are the store's own, in time order.
    pub proven: Vec<Span>,
    /// The first such gap that the harness may have caused, and how.
    pub doubted: Option<Finding>,
    /// The longest gap outside excused windows.
    longest: Nanos,
    /// The longest gap of all.
    longest_excused: Nanos,
}

impl Outages {
    pub fn find(timeline: &Timeline<'_>, workload: Span, signs: &[Nanos], limit: Nanos) -> Self {
        let mut outages = Self::default();
        for gap in workload.gaps(signs) {
            outages.longest_excused = outages.longest_excused.max(gap.length());
            for piece in gap.without(&timeline.excused) {
                outages.longest = outages.longest.max(piece.length());
                if piece.length() < limit {
                    continue;
                }
                match doubt(timeline, piece, limit).or_else(|| unfair_deadline(timeline, gap, piece)) {
                    None => outages.proven.push(piece),
                    Some(doubt) => {
                        let (time, when) = (length(piece.length()), timeline.when(piece.from));
                        let message = format!("a gap of {time} {when}, but {doubt}");
                        outages.doubted.get_or_insert_with(|| Finding::error(message));
                    }
                }
            }
        }
        outages
    }

    /// Such as `the longest gap was 120 ms (limit 5 s)`.
    pub fn describe_longest(&self, limit: Nanos) -> String {
        let mut text = format!("the longest gap was {} (limit {})", length(self.longest), length(limit));
        if self.longest_excused > self.longest {
            text += &format!(", apart from an excused one of {}", length(self.longest_excused));
        }
        text
    }

    /// The finding for `outage`, which is one of the proven ones.
    pub fn failure(&self, timeline: &Timeline<'_>, outage: Span, what: &str, limit: Nanos) -> Finding {
        let middle = outage.from + outage.length() / 2;
        let message = format!(
            "{what} for {} (limit {}), starting {}: {}",
            length(outage.length()),
            length(limit),
            timeline.when(outage.from),
            timeline.state_at(middle).describe_health()
        );
        let mut detail = timeline.story_until(middle);
        if self.proven.len() > 1 {
            detail.push(format!("{} outages in all; {}", self.proven.len(), self.describe_longest(limit)));
        }
        Finding::fail(Size::seconds(total(&self.proven)), message, outage.from).with(detail)
    }
}

/// Why a gap may be the harness's doing, or the machine's.
fn doubt(timeline: &Timeline<'_>, gap: Span, limit: Nanos) -> Option<String> {
    let blind = gap.covered_by(&timeline.blind);
    if gap.length() - blind < limit {
        return Some(format!("for {} of it the harness could not see the members either", length(blind)));
    }
    let lost = gap.covered_by(&[timeline.blind.as_slice(), &timeline.starvation.machine].concat());
    if gap.length() - lost < limit {
        return Some(format!("for {} of it the machine was starved", length(lost)));
    }
    // The write that ends a gap starts inside it, so only its first part shows whether the writers were at work.
    let early = Span { from: gap.from.saturating_add(1), to: gap.from.saturating_add(limit / 2) };
    let tried = timeline.record.history.iter().any(|op| op.op == Op::Put && early.contains(op.start_ns));
    let answered = |event: &Event| matches!(event, Event::Sample(it) if it.view.is_some() && early.contains(it.asked_ns));
    (!tried && timeline.first(answered).is_some())
        .then(|| "no write was tried although a member answered".to_owned())
}

/// A gap that has outlasted its excuse is a missed recovery deadline, and is discounted as one.
fn unfair_deadline(timeline: &Timeline<'_>, gap: Span, piece: Span) -> Option<String> {
    let recovery = millis(timeline.record.header.limits.recovery_ms);
    let allowed = Span { from: piece.from.saturating_sub(recovery), to: piece.from };
    (piece.from > gap.from).then(|| timeline.starvation.explains_delay(allowed)).flatten()
}
