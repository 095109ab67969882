//! Stretches of the run's clock.

use quorate_evidence::Nanos;

pub(crate) const MILLISECOND: Nanos = 1_000_000;
/// One second on the run's clock.
pub const SECOND: Nanos = 1_000 * MILLISECOND;

/// The time from `from` up to `to`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub from: Nanos,
    pub to: Nanos,
}

impl Span {
    pub fn length(self) -> Nanos {
        self.to.saturating_sub(self.from)
    }

    pub fn contains(self, at: Nanos) -> bool {
        (self.from..=self.to).contains(&at)
    }

    /// The pieces that none of `holes` covers. The holes may overlap, and be in any order.
    pub fn without(self, holes: &[Span]) -> Vec<Span> {
        let overlaps = |hole: &Span| hole.length() > 0 && hole.to > self.from && hole.from < self.to;
        let mut holes: Vec<Span> = holes.iter().copied().filter(overlaps).collect();
        holes.sort_unstable();
        let (mut pieces, mut from) = (Vec::new(), self.from);
        for hole in holes {
            pieces.push(Span { from, to: hole.from });
            from = from.max(hole.to);
        }
        pieces.push(Span { from, to: self.to });
        pieces.retain(|piece| piece.length() > 0);
        pieces
    }

    /// How much of it `holes` cover.
    pub fn covered_by(self, holes: &[Span]) -> Nanos {
        self.length() - self.without(holes).into_iter().map(Span::length).sum::<Nanos>()
    }

    /// The gaps between sorted `times`, with those at both ends.
    pub fn gaps(self, times: &[Nanos]) -> Vec<Span> {
        let inside = times.iter().copied().filter(|at| self.contains(*at));
        let edges: Vec<Nanos> = [self.from].into_iter().chain(inside).chain([self.to]).collect();
        edges.windows(2).map(|pair| Span { from: pair[0], to: pair[1] }).collect()
    }
}

/// Whether any of these [`merged`] spans contains a time.
pub(crate) fn is_in(spans: &[Span], at: Nanos) -> bool {
    spans.get(spans.partition_point(|it| it.to < at)).is_some_and(|it| it.from <= at)
}

/// The same times in order, with no two spans that touch.
pub(crate) fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_unstable();
    spans.dedup_by(|later, earlier| {
        let touches = later.from <= earlier.to;
        earlier.to = if touches { earlier.to.max(later.to) } else { earlier.to };
        touches
    });
    spans
}

/// Collects the times in which something held, from a look at it after each event.
#[derive(Debug, Default)]
pub(crate) struct Stretches {
    pub spans: Vec<Span>,
    is_open: bool,
}

impl Stretches {
    pub fn note(&mut self, now: Nanos, holds: bool) {
        match self.spans.last_mut().filter(|_| self.is_open) {
            Some(open) => open.to = now,
            None => self.spans.extend(holds.then_some(Span { from: now, to: now })),
        }
        self.is_open = holds;
    }
}

pub(crate) fn total(spans: &[Span]) -> Nanos {
    spans.iter().map(|span| span.length()).sum()
}

pub(crate) fn millis(count: u64) -> Nanos {
    count.saturating_mul(MILLISECOND)
}

/// A length of time as people say it: `250 ms`, `5 s`, `12.3 s`.
pub(crate) fn length(nanos: Nanos) -> String {
    match nanos {
        ..SECOND => format!("{} ms", nanos / MILLISECOND),
        _ if nanos.is_multiple_of(SECOND) => format!("{} s", nanos / SECOND),
        _ => format!("{:.1} s", seconds(nanos)),
    }
}

pub(crate) fn seconds(nanos: Nanos) -> f64 {
    (nanos / MILLISECOND) as f64 / 1e3
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn span() -> impl Strategy<Value = Span> {
        (0..40u64, 0..40u64).prop_map(|(from, to)| Span { from, to })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn without_keeps_exactly_the_uncovered_instants(whole in span(), holes in prop::collection::vec(span(), 0..5)) {
            let expected: Vec<u64> =
                (whole.from..whole.to).filter(|at| !holes.iter().any(|hole| (hole.from..hole.to).contains(at))).collect();
            let pieces = whole.without(&holes);
            prop_assert_eq!(pieces.iter().flat_map(|piece| piece.from..piece.to).collect::<Vec<_>>(), expected);
            prop_assert!(pieces.windows(2).all(|pair| pair[0].to < pair[1].from), "a piece was split for no reason");
        }
    }
}
