//! `converges`: the declared number of members is healthy, unaided, by the deadline, and stays so for 10 s.

use quorate_evidence::{Event, Measure, Nanos};

use crate::size::Size;
use crate::span::{SECOND, Span, length};
use crate::state::{STEADY_NS, State};
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let header = &timeline.record.header;
    let Some(allowed @ Span { from: healed, to: deadline }) = timeline.recovery() else {
        return Finding::error("the run did not reach its final heal");
    };

    let mut state = State::new(header.members);
    let (mut recovering, mut was_healthy) = (false, false);
    for stamped in &timeline.record.events {
        state.apply(stamped);
        recovering |= stamped.event == Event::Recovering;
        match state.healthy_since() {
            _ if !recovering => {}
            Some(since) if since <= deadline && state.is_steady() => {
                let (count, time, limit) =
                    (state.declared(), length(since - healed), length(allowed.length()));
                return Finding::pass(format!(
                    "{count} members healthy {time} after the heal (limit {limit})"
                ));
            }
            Some(since) if since <= deadline => was_healthy = true,
            _ if state.now() > deadline => return missed(timeline, &state, allowed, was_healthy),
            _ => {}
        }
    }
    Finding::error("the record ends before the recovery deadline")
}

fn missed(timeline: &Timeline<'_>, state: &State, allowed: Span, was_healthy: bool) -> Finding {
    // A member has a second to answer, so a shorter blindness cannot have broken a healthy stretch.
    let decisive = Span { from: allowed.to.saturating_sub(STEADY_NS).max(allowed.from), to: state.now() };
    let blind = decisive.covered_by(&timeline.blind);
    // A break in the watch on pods, however short, does end one.
    let blinked = |(at, event): (u64, &Event)| {
        decisive.contains(at) && matches!(event, Event::Watch { of, broken: Some(_) } if of == "pods")
    };
    if blind >= SECOND || timeline.events().any(blinked) {
        let time = length(blind);
        return Finding::error(format!("the harness could not see the members for {time} at the deadline"));
    }
    // If it recovered just too late, what was wrong is in the state at the deadline.
    let then = match state.healthy_since() {
        Some(_) => &timeline.state_at(allowed.to),
        None => state,
    };
    let health = then.describe_health();
    let (steady, limit, when) = (length(STEADY_NS), length(allowed.length()), timeline.when(allowed.to));
    let message = format!("not healthy for {steady} on end within {limit} of the heal, {when}: {health}");
    // One starved second is enough to break a healthy stretch.
    let was_upset = was_healthy && decisive.covered_by(&timeline.starvation.machine) > 0;
    let upset = was_upset.then(|| "the machine was starved at the deadline".to_owned());
    let size = Size::of(Measure::Members, then.declared().abs_diff(then.healthy_voters()).max(1));
    timeline.fail(size, message, allowed.to).unless(timeline.starvation.explains_delay(allowed).or(upset))
}

/// How long after the last heal the first steady stretch of health began.
pub(super) fn recovery(timeline: &Timeline<'_>) -> Option<Nanos> {
    let healed = timeline.first(|event| matches!(event, Event::Recovering))?;
    let mut state = State::new(timeline.record.header.members);
    timeline.record.events.iter().find_map(|stamped| {
        state.apply(stamped);
        state.healthy_since().filter(|_| state.is_steady())?.checked_sub(healed)
    })
}
