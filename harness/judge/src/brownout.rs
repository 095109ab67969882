//! Finding brown-outs in a series of requests, for `responsive` and `service`: times in which too many fail or are slow.

use std::collections::BTreeMap;

use quorate_evidence::{Fault, Limits, Measure, Nanos, Op, Operation, Outcome};

use crate::size::Size;
use crate::span::{MILLISECOND, Span, Stretches, is_in, length, merged, millis, total};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// An answer that comes this soon is never too slow. Under it, times tell of the machine and not of the store.
pub const QUICK_NS: Nanos = 250 * MILLISECOND;
/// An answer is too slow at this many times the median of the calm start.
const SLOWDOWN: u64 = 20;
/// The share of the requests in a window that may fail or be too slow.
const TOLERATED_PERCENT: usize = 10;
/// Brown-outs add up if they begin within this many limits of each other, with no new disruption between.
const HORIZON: u64 = 6;

/// The time over which the share of good requests is taken. It holds several of even the slowest series.
pub fn window(limits: &Limits) -> Nanos {
    millis(limits.max_gap_ms).max(millis(Limits::default().max_gap_ms)) / 4
}

/// Writes or reads that take one path, and how they fared before the first fault.
pub(crate) struct Load<'a> {
    pub name: &'static str,
    /// Those of the workload, in the order of their starts.
    pub requests: Vec<&'a Operation>,
    slow: Nanos,
    /// When a fault slowed a member that these requests may depend on, so that a late answer is good enough.
    slowed: Vec<Span>,
    calm: String,
}

impl<'a> Load<'a> {
    /// The writes and the reads, through the Service or else directly.
    pub fn both(timeline: &Timeline<'a>, workload: Span, via_service: bool) -> [Self; 2] {
        let calm_until = timeline.faults().next().map_or(workload.to, |(at, _)| at);
        let longest = millis(timeline.record.header.limits.max_latency_ms);
        let slowed = slowed(timeline, via_service);
        [("writes", false), ("reads", true)].map(|(name, reads)| {
            let is_part = |op: &&Operation| {
                (op.via_service, op.op == Op::Get) == (via_service, reads)
                    && op.purpose.is_paced()
                    && workload.contains(op.start_ns)
            };
            let mut requests: Vec<&Operation> = timeline.record.history.iter().filter(is_part).collect();
            requests.sort_by_key(|op| op.start_ns);
            let calm = &requests[..requests.partition_point(|op| op.start_ns < calm_until)];
            let mut times: Vec<Nanos> =
                calm.iter().filter(|op| succeeded(op)).map(|op| latency(op)).collect();
            times.sort_unstable();
            let median = times.get(times.len() / 2);
            // A poor calm start never lowers the bar below the limit.
            let slow =
                median.map_or(longest, |time| time.saturating_mul(SLOWDOWN).max(QUICK_NS).min(longest));
            let usual =
                median.map(|time| format!(", half of them within {}", length(*time))).unwrap_or_default();
            let calm = format!("in the calm start {} of {} {name} succeeded{usual}", times.len(), calm.len());
            Self { name, requests, slow, slowed: slowed.clone(), calm }
        })
    }

    pub fn is_good(&self, op: &Operation) -> bool {
        succeeded(op)
            && (latency(op) <= self.slow
                || [op.start_ns, op.end_ns].iter().any(|at| is_in(&self.slowed, *at)))
    }
}

/// Every request depends on the leader and on a majority, and one through the Service may reach any member.
fn slowed(timeline: &Timeline<'_>, via_service: bool) -> Vec<Span> {
    if timeline.faults().all(|(_, fault)| fault.slowed.is_empty()) {
        return Vec::new();
    }
    let (mut state, mut stretches) = (State::new(timeline.record.header.members), Stretches::default());
    for stamped in &timeline.record.events {
        state.apply(stamped);
        let is_met = via_service && state.member_pods().any(|pod| pod.ready && state.is_slowed(pod));
        stretches.note(stamped.at_ns, is_met || state.has_slowed_leader() || state.lacks_quick_majority());
    }
    stretches.spans
}

/// Through the Service the sentinel is read, and a member that lacks it has not loaded the store's data.
fn succeeded(op: &Operation) -> bool {
    op.outcome == Outcome::Ok && !(op.via_service && op.op == Op::Get && op.value.is_none())
}

fn latency(op: &Operation) -> Nanos {
    op.end_ns.saturating_sub(op.start_ns)
}

/// The requests of one load to one member or Service, but for those of which nothing was expected.
pub(crate) struct Series<'a> {
    load: &'a Load<'a>,
    /// Such as `to store-1`.
    path: String,
    requests: Vec<&'a Operation>,
    /// When too many were bad.
    poor: Vec<Span>,
    /// The same, but for the answers that were only slow while the machine was strained.
    unexplained: Vec<Span>,
}

impl<'a> Series<'a> {
    pub fn new(
        timeline: &Timeline<'_>,
        load: &'a Load<'a>,
        path: String,
        uid: &str,
        exempt: Vec<Span>,
    ) -> Self {
        let (exempt, window) = (merged(exempt), window(&timeline.record.header.limits));
        let is_due = |op: &&Operation| op.pod.uid == uid && !is_in(&exempt, op.start_ns);
        let requests: Vec<&Operation> = load.requests.iter().copied().filter(is_due).collect();
        let poor = |is_bad: &dyn Fn(&Operation) -> bool| -> Vec<Span> {
            crowded(&requests, window, is_bad).into_iter().flat_map(|span| span.without(&exempt)).collect()
        };
        let was_strained = |op: &Operation| {
            [op.start_ns, op.end_ns].iter().any(|at| is_in(&timeline.starvation.strained, *at))
        };
        let unexplained = poor(&|op| !succeeded(op) || !(load.is_good(op) || was_strained(op)));
        Self { load, path, poor: poor(&|op| !load.is_good(op)), unexplained, requests }
    }

    /// The first stretch in which `spans` add up to the limit. Each of `fresh_starts` may cost an election of its own.
    fn reaching(spans: &[Span], limit: Nanos, fresh_starts: &[Nanos]) -> Option<Span> {
        let pieces = spans.iter().flat_map(|span| span.gaps(fresh_starts));
        pieces.into_iter().find_map(|Span { from, .. }| {
            let next = fresh_starts.iter().copied().find(|at| *at > from).unwrap_or(Nanos::MAX);
            let stretch = Span { from, to: next.min(from.saturating_add(limit.saturating_mul(HORIZON))) };
            (stretch.covered_by(spans) >= limit).then_some(stretch)
        })
    }

    /// What went wrong from `from` on, and the share of bad requests meanwhile.
    fn describe(&self, timeline: &Timeline<'_>, from: Nanos, limit: Nanos) -> (String, usize) {
        let spans = &self.poor[self.poor.partition_point(|span| span.to < from)..];
        let tried: Vec<_> =
            self.requests.iter().filter(|op| spans.iter().any(|span| span.contains(op.start_ns))).collect();
        let failed = tried.iter().filter(|op| !succeeded(op)).count();
        let slow = tried.iter().filter(|op| !self.load.is_good(op)).count() - failed;
        let mut causes = BTreeMap::<&str, usize>::new();
        for op in tried.iter().filter(|op| !succeeded(op)) {
            *causes.entry(op.error.as_deref().unwrap_or("the data was missing")).or_default() += 1;
        }
        let commonest = causes.into_iter().max_by_key(|(_, count)| *count);
        let cause = commonest.map(|(cause, _)| format!(" ({cause})"));
        let text = format!(
            "of {} {} {}, {failed} failed{} and {slow} took over {}, for {} (limit {}), starting {}",
            tried.len(),
            self.load.name,
            self.path,
            cause.unwrap_or_default(),
            length(self.load.slow),
            length(total(spans)),
            length(limit),
            timeline.when(from)
        );
        (text, (failed + slow) * 100 / tried.len().max(1))
    }
}

/// From each bad request to the last of its window, where that has too many.
fn crowded(requests: &[&Operation], window: Nanos, is_bad: &dyn Fn(&Operation) -> bool) -> Vec<Span> {
    let bad: Vec<usize> = (0..requests.len()).filter(|index| is_bad(requests[*index])).collect();
    let spans = bad.iter().enumerate().filter_map(|(rank, &first)| {
        let from = requests[first].start_ns;
        let end = requests.partition_point(|op| op.start_ns <= from.saturating_add(window));
        let among = &bad[rank..bad.partition_point(|index| *index < end)];
        let to = requests[*among.last()?].start_ns;
        (among.len() * 100 > (end - first) * TOLERATED_PERCENT).then_some(Span { from, to })
    });
    merged(spans.collect())
}

/// The verdict on several series, none of which may be poor for `limit` apart from the times that were `starved`.
pub(crate) fn verdict(
    timeline: &Timeline<'_>,
    workload: Span,
    all: &[Series<'_>],
    limit: Nanos,
    starved: &[Span],
) -> Finding {
    let hits = |fault: &Fault| !fault.victims.is_empty() || !fault.slowed.is_empty();
    let strikes = timeline.faults().filter(|(_, fault)| hits(fault)).map(|(at, _)| at);
    let mut fresh_starts: Vec<Nanos> = strikes.chain(timeline.departures().iter().map(|it| it.at)).collect();
    fresh_starts.sort_unstable();
    let doubted = [timeline.blind.as_slice(), starved].concat();
    let window = window(&timeline.record.header.limits);

    let (mut proven, mut doubt) = (Vec::new(), None);
    for series in all {
        let sure: Vec<Span> = series.unexplained.iter().flat_map(|span| span.without(&doubted)).collect();
        let is_cut_off =
            |span: &&Span| span.length() >= window && span.to.saturating_add(window) > workload.to;
        let told = |stretch: Span| series.describe(timeline, stretch.from, limit).0;
        if let Some(stretch) = Series::reaching(&sure, limit, &fresh_starts) {
            proven.push((stretch.from, series));
        } else if let Some(stretch) = Series::reaching(&series.poor, limit, &fresh_starts) {
            doubt.get_or_insert_with(|| {
                format!("the machine was starved or the harness blind: {}", told(stretch))
            });
        } else if let Some(last) = series.poor.last().filter(is_cut_off) {
            doubt.get_or_insert_with(|| format!("the record ends in a brown-out: {}", told(*last)));
        }
    }
    proven.sort_by_key(|(from, _)| *from);
    if let Some(&(from, first)) = proven.first() {
        let (mut lines, shares): (Vec<String>, Vec<usize>) =
            proven.iter().map(|(from, series)| series.describe(timeline, *from, limit)).unzip();
        let poor = merged(proven.iter().flat_map(|(_, series)| series.poor.clone()).collect());
        let size = Size::seconds(total(&poor)).and(Measure::Percent, shares.into_iter().max().unwrap_or(0));
        let message = format!("{}; {}", lines.remove(0), first.load.calm);
        return timeline.fail(size, message, from).with(lines);
    }

    let judged = || all.iter().flat_map(|series| series.requests.iter().map(|op| series.load.is_good(op)));
    let longest = all.iter().flat_map(|series| &series.poor).map(|span| span.length()).max().unwrap_or(0);
    match (doubt, judged().filter(|is_good| *is_good).count()) {
        (Some(doubt), _) => Finding::error(doubt),
        (None, 0) => Finding::error("no request succeeded while one was expected to"),
        (None, good) => Finding::pass(format!(
            "{good} of {} requests succeeded in good time; the longest brown-out was {} (limit {})",
            judged().count(),
            length(longest),
            length(limit)
        )),
    }
}

/// The times of at least `shortest` in which no member acknowledged a write that was sent to it directly.
pub(crate) fn outages(timeline: &Timeline<'_>, workload: Span, shortest: Nanos) -> Vec<Span> {
    let direct = timeline.acknowledged().into_iter().filter(|op| !op.via_service);
    let mut gaps = workload.gaps(&direct.map(|op| op.end_ns).collect::<Vec<_>>());
    gaps.retain(|gap| gap.length() >= shortest);
    gaps
}
