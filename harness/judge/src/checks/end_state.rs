//! `end-state`: the objects in the store's namespace end as the scenario says.

use quorate_evidence::{Event, Measure};

use crate::size::Size;
use crate::timeline::Timeline;
use crate::verdict::Finding;

const LINES: usize = 20;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let Some(expected) = &timeline.record.header.end_state else {
        return Finding::skipped("the scenario has no `end-state`");
    };
    let read = timeline
        .events()
        .find_map(|(at, event)| if let Event::Objects(it) = event { Some((at, it)) } else { None });
    let Some(((at, found), allowed)) = read.zip(timeline.recovery()) else {
        return Finding::error("the objects were not read at the end");
    };
    let differences = expected.differences(found);
    let Some(first) = differences.first() else {
        let open = expected.nothing_else_but.as_ref().map_or(0, |it| it.len());
        let rest = if open > 0 {
            format!(", with {open} kinds, objects or fields left open")
        } else {
            String::new()
        };
        return Finding::pass(format!("all {} statements about the objects hold{rest}", expected.has.len()));
    };
    let message = format!("the objects did not end as expected, {}: {first}", timeline.when(at));
    timeline
        .fail(Size::of(Measure::Differences, differences.len()), message, at)
        .with(differences.iter().skip(1).take(LINES).map(ToString::to_string))
        .unless(timeline.explains_delay(allowed))
}
