//! `leases`: a key stays while its lease is renewed in time, and goes once that has run out under one leader.

use std::collections::BTreeMap;

use quorate_evidence::{Measure, Nanos, Op, Outcome, Purpose};

use super::copies::failure;
use crate::span::{Span, Stretches, length, millis};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::Finding;

struct Lease {
    ttl: Nanos,
    /// Until when it surely holds. That is half its time, since a deposed leader may still confirm a renewal.
    kept_until: Nanos,
    /// The latest time at which it may have been renewed.
    renewed: Nanos,
}

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let (calm, slack) = (calm(timeline), millis(timeline.record.header.limits.election_allowance_ms));
    let mut leases: BTreeMap<&str, Lease> = BTreeMap::new();
    let (mut anomalies, mut kept, mut expired) = (Vec::new(), 0, 0);
    // Each key has one client, which does one thing after another.
    for op in timeline.operations(Purpose::Leased) {
        let (key, is_ok) = (&op.key, op.outcome == Outcome::Ok);
        match (op.op, leases.get_mut(key.as_str()), op.ttl_ms.map(millis)) {
            (Op::Put, _, Some(ttl)) if is_ok => {
                leases.insert(
                    key,
                    Lease { ttl, kept_until: op.start_ns.saturating_add(ttl / 2), renewed: op.end_ns },
                );
            }
            (Op::Renew, Some(lease), _) => {
                if is_ok && op.end_ns <= lease.kept_until {
                    lease.kept_until = op.start_ns.saturating_add(lease.ttl / 2);
                }
                // One of unknown outcome may yet arrive.
                lease.renewed =
                    lease.renewed.max(if op.outcome == Outcome::Unknown { Nanos::MAX } else { op.end_ns });
            }
            (Op::Get, Some(lease), _) if is_ok => {
                let began =
                    calm.get(calm.partition_point(|it| it.to < op.start_ns)).map_or(Nanos::MAX, |it| it.from);
                let unrenewed = Span { from: lease.renewed.max(began), to: op.start_ns };
                let limit = lease.ttl.saturating_add(slack);
                let is_overdue = unrenewed.length() > limit
                    && unrenewed.length() - unrenewed.covered_by(&timeline.starvation.machine) > limit;
                let what = match (op.value.is_some(), op.end_ns <= lease.kept_until) {
                    (false, true) => Some("was gone although its lease was kept".to_owned()),
                    (true, _) if is_overdue => Some(format!(
                        "outlived its lease of {} by {}",
                        length(lease.ttl),
                        length(unrenewed.length() - lease.ttl)
                    )),
                    (is_there, is_kept) => {
                        (kept, expired) = (kept + usize::from(is_kept), expired + usize::from(!is_there));
                        None
                    }
                };
                anomalies.extend(
                    what.map(|what| (op.end_ns, key.clone(), format!("on {}, {key} {what}", op.pod.name))),
                );
            }
            _ => {}
        }
    }
    failure(timeline, Measure::Keys, anomalies).unwrap_or_else(|| match kept {
        0 => Finding::error("no key was read while its lease was kept"),
        _ => Finding::pass(format!(
            "{kept} reads found the keys of kept leases, and {expired} other keys expired"
        )),
    })
}

/// When the store was healthy in one term. A new leader gives every lease its full time again.
fn calm(timeline: &Timeline<'_>) -> Vec<Span> {
    let (mut state, mut stretches, mut last) =
        (State::new(timeline.record.header.members), Stretches::default(), None);
    for stamped in &timeline.record.events {
        state.apply(stamped);
        let term = state.answering().map(|(_, view)| view.term).max();
        stretches.note(stamped.at_ns, state.healthy_since().is_some() && term == last);
        last = term;
    }
    stretches.spans
}
