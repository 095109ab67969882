//! The voters' final copies, for the checks of the data.

use std::collections::BTreeSet;

use quorate_evidence::{Data, Event, FinalCopy, Measure, Nanos};

use crate::size::Size;
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// One voter's own data.
#[derive(Debug)]
pub(super) struct Held<'a> {
    pub pod: &'a str,
    pub data: &'a Data,
    /// What its searches found, if the store has any.
    pub found: Option<&'a Data>,
    pub read_at: Nanos,
}

#[derive(Debug)]
pub(super) struct Copies<'a> {
    /// The copies that were read, in the order of the pods' names.
    pub read: Vec<Held<'a>>,
    /// Why they are not all that there are. This prevents a pass, but not a failure.
    pub incomplete: Option<String>,
}

impl<'a> Copies<'a> {
    pub fn of(timeline: &Timeline<'a>) -> Self {
        let attempts: Vec<(Nanos, &FinalCopy)> = timeline
            .events()
            .filter_map(|(at, event)| if let Event::Copy(copy) = event { Some((at, copy)) } else { None })
            .collect();
        // Anyone's list counts: after a fork there are two, and each side's voters must answer for the data.
        let state = timeline.state_at(attempts.first().map_or(timeline.end, |(at, _)| *at));
        let listed = attempts.iter().filter_map(|(_, copy)| copy.view.as_ref()).flat_map(|view| &view.voters);
        let mut unread: BTreeSet<&String> = listed.chain(state.voters()).collect();

        let (mut read, mut causes) = (Vec::new(), Vec::new());
        let mut voter_failed = false;
        for (at, copy) in &attempts {
            let voter = copy.view.as_ref().filter(|view| view.is_voter());
            match (voter, timeline.record.copies.get(&copy.pod.uid), &copy.error) {
                (Some(view), Some(data), None) => {
                    unread.remove(&view.id);
                    read.push(Held { pod: &copy.pod.name, data, found: copy.found.as_ref(), read_at: *at });
                }
                (_, _, error) => {
                    voter_failed |= voter.is_some();
                    causes.push(format!("{}: {}", copy.pod.name, error.as_deref().unwrap_or("not a voter")));
                }
            }
        }
        read.sort_by_key(|held| held.pod);

        if causes.is_empty() {
            causes.push("no pod answers for it".to_owned());
        }
        let incomplete = if attempts.is_empty() {
            Some("no member's copy was read".to_owned())
        } else if read.is_empty() || voter_failed || !unread.is_empty() {
            let voters = unread.into_iter().map(String::as_str).collect::<Vec<_>>().join(", ");
            Some(format!("not every voter's copy was read: missing [{voters}] ({})", causes.join("; ")))
        } else {
            None
        };
        Self { read, incomplete }
    }
}

/// How many keys a failure lists.
pub(super) const EXAMPLES: usize = 8;

pub(super) fn shown(value: Option<&String>) -> String {
    value.map_or_else(|| "nothing".to_owned(), |value| format!("{value:?}"))
}

/// Something wrong in the data: when it was seen, what it concerns, and what it is.
pub(super) type Anomaly = (Nanos, String, String);

/// The failure for these anomalies, if there are any. Its size is the number of things that they concern.
pub(super) fn failure(
    timeline: &Timeline<'_>,
    measure: Measure,
    mut anomalies: Vec<Anomaly>,
) -> Option<Finding> {
    anomalies.sort();
    let mut seen = BTreeSet::new();
    anomalies.retain(|(_, subject, _)| seen.insert(subject.clone()));
    let (at, _, first) = anomalies.first()?;
    let finding =
        timeline.fail(Size::of(measure, seen.len()), format!("{first}, {}", timeline.when(*at)), *at);
    Some(finding.with(anomalies.into_iter().skip(1).take(EXAMPLES).map(|(.., text)| text)))
}
