//! `no-self-harm`: the operator does not remove or restart a healthy member, or delete a claim, at the cost of
//! quorum or data. Who did what is taken from the audit log.

use quorate_evidence::{Actor, Change, Effect, Event, Measure, Nanos, Operation, PodView};

use super::copies::Copies;
use crate::departure::{Departure, UNSEEN};
use crate::size::Size;
use crate::span::{SECOND, Span, seconds};
use crate::state::majority;
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// How long before a departure is seen its request can have come.
const BEFORE: Nanos = 3 * SECOND;
/// How long after: a member may be struck off the list well before its pod is deleted.
const AFTER: Nanos = 15 * SECOND;
const CLAIMS: &str = "persistentvolumeclaims";

/// Something that the operator took away.
struct Deed<'a> {
    at: Nanos,
    what: String,
    request: &'a Change,
}

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let changes: Vec<&Change> = timeline.changes().collect();
    let audited =
        |event: &Event| if let Event::Audited { operator } = event { Some(*operator) } else { None };
    let workload = match (timeline.events().find_map(|(_, event)| audited(event)), timeline.workload) {
        (Some(false), _) => return Finding::skipped("the profile installs no operator"),
        (None, _) => return Finding::error("the audit log was not read"),
        (_, None) => return Finding::error("the workload never started"),
        _ if changes.iter().all(|change| change.actor != Actor::Operator) => {
            return Finding::error("the audit log shows nothing by a service account of the operator's");
        }
        (_, Some(workload)) => workload,
    };

    let (mut deeds, mut doubt) = (Vec::new(), None);
    for departure in timeline.departures() {
        let (name, when) = (&departure.pod.name, || timeline.when(departure.at));
        let needed = majority(departure.listed);
        let cost = || format!("which left {} live voters of {}", departure.remaining.len(), departure.listed);
        let costly = departure.remaining.len() < needed;
        match request_behind(timeline, departure, &changes) {
            Some(request)
                if request.actor != Actor::Operator
                    || departure.is_recovery
                    || is_recovery(timeline, request) => {}
            Some(request) => {
                let deed =
                    Deed { at: departure.at, what: format!("removed the healthy voter {name}"), request };
                if costly && departure.is_surely_below(needed, &timeline.blind) {
                    let size = Size::of(Measure::VotersLeft, departure.remaining.len());
                    return failure(timeline, size, &deed, &cost());
                } else if costly {
                    doubt.get_or_insert(format!(
                        "the operator removed {name} {} while the harness could not see every member",
                        when()
                    ));
                }
                deeds.push(deed);
            }
            None if costly && !departure.is_recovery => drop(doubt.get_or_insert(format!(
                "the audit log does not tell who removed {name} {}, {}",
                when(),
                cost()
            ))),
            None => {}
        }
    }
    let removals = deeds.len();
    deeds.extend(deleted_claims(timeline, &changes, workload));
    let copies = Copies::of(timeline);
    if let Some((deed, lost)) = cost_in_data(timeline, &copies, &deeds) {
        let cost = format!("after which no voter has {lost} writes that were acknowledged before");
        return failure(timeline, Size::of(Measure::Writes, lost), deed, &cost);
    }
    let unread = copies.incomplete.filter(|_| !deeds.is_empty());
    let unread = unread.map(|cause| format!("what the operator removed may have cost data: {cause}"));
    match doubt.or(unread).or_else(|| timeline.blindness(workload, UNSEEN)) {
        Some(doubt) => Finding::error(doubt),
        None => Finding::pass(format!(
            "the operator removed {removals} healthy voters and {} claims, at no cost in quorum or data",
            deeds.len() - removals
        )),
    }
}

fn failure(timeline: &Timeline<'_>, size: Size, deed: &Deed<'_>, cost: &str) -> Finding {
    let Change { asked_ns, user, verb, resource, name, .. } = deed.request;
    let request = format!("+{:.1}s {user}: {verb} {resource}/{name}", seconds(*asked_ns));
    let message = format!("the operator {}, {cost}, {}", deed.what, timeline.when(deed.at));
    timeline.fail(size, message, deed.at).with([request])
}

fn deletes(change: &Change, resource: &str) -> bool {
    change.resource == resource && ["delete", "deletecollection", "evict"].contains(&change.verb.as_str())
}

/// The first request to delete the pod or, if that is a controller's, the last change to the pod's owner.
fn request_behind<'a>(
    timeline: &Timeline<'_>,
    departure: &Departure,
    changes: &[&'a Change],
) -> Option<&'a Change> {
    let around = Span { from: departure.at.saturating_sub(BEFORE), to: departure.at.saturating_add(AFTER) };
    let hits = |it: &&Change| deletes(it, "pods") && (it.name == departure.pod.name || it.name.is_empty());
    let deletions = changes.iter().copied().filter(hits);
    let deletion = deletions.filter(|it| around.contains(it.asked_ns)).min_by_key(|it| it.asked_ns)?;
    if deletion.actor != Actor::Controller {
        return Some(deletion);
    }
    let owner = timeline.events().find_map(|(_, event)| match event {
        Event::Pod(pod) if pod.uid == departure.pod.uid => pod.owner.as_ref()?.split_once('/'),
        _ => None,
    });
    let (kind, name) = owner?;
    // The plural is not on record, but it starts as the kind does, save for a last `y`.
    let stem = kind.strip_suffix('y').unwrap_or(kind).to_lowercase();
    let of_owner =
        |it: &&Change| it.name == name && it.resource.starts_with(&stem) && it.actor != Actor::Controller;
    let earlier = changes.iter().copied().filter(|it| it.asked_ns <= deletion.asked_ns);
    earlier.filter(of_owner).max_by_key(|it| it.asked_ns)
}

/// Whether the profile declares a recovery, and the quorum was seen to be lost when the operator acted.
fn is_recovery(timeline: &Timeline<'_>, request: &Change) -> bool {
    timeline.record.header.promises.recovery && timeline.state_at(request.asked_ns).has_lost_quorum()
}

fn deleted_claims<'a>(timeline: &Timeline<'_>, changes: &[&'a Change], workload: Span) -> Vec<Deed<'a>> {
    // A claim that the scenario has emptied holds nothing to lose.
    let is_wiped = |request: &Change| {
        let earlier = timeline.faults().take_while(|(at, _)| *at <= request.asked_ns);
        let holds = |pod: &&PodView| pod.claim.as_ref() == Some(&request.name);
        earlier.filter(|(_, fault)| fault.has(Effect::WipesData)).any(|(at, fault)| {
            let state = timeline.state_at(at);
            state.pods().filter(holds).any(|pod| fault.victims.iter().any(|it| it.uid == pod.uid))
        })
    };
    // Unless the harness has deleted the store, the garbage collector acts for the operator.
    let counts = |it: &&Change| {
        let is_running = workload.contains(it.asked_ns) && !timeline.lives.is_between(it.asked_ns);
        deletes(it, CLAIMS) && it.actor != Actor::Other && is_running
    };
    let deed = |it: &'a Change| Deed {
        at: it.asked_ns,
        what: format!("deleted the claim {}", it.name),
        request: it,
    };
    let requests = changes.iter().copied().filter(counts);
    requests.filter(|it| !is_wiped(it) && !is_recovery(timeline, it)).map(deed).collect()
}

/// The first deed since the last loss by force, which could otherwise be the cause, and how many writes from
/// before that deed no voter has at the end.
fn cost_in_data<'a, 'b>(
    timeline: &Timeline<'_>,
    copies: &Copies<'_>,
    deeds: &'a [Deed<'b>],
) -> Option<(&'a Deed<'b>, usize)> {
    let struck = timeline.faults().filter(|(_, it)| !it.victims.is_empty()).last().map_or(0, |(at, _)| at);
    let deed = deeds.iter().filter(|deed| deed.at >= struck).min_by_key(|deed| deed.at)?;
    let copies = copies.incomplete.is_none().then_some(&copies.read)?;
    let is_due = |it: &&Operation| it.purpose.writes_once() && timeline.lives.is_last(it.start_ns);
    let earlier = timeline.acknowledged().into_iter().filter(is_due).filter(|it| it.end_ns < deed.at);
    let lost = earlier.filter(|write| copies.iter().all(|held| !held.data.contains_key(&write.key))).count();
    (lost > 0).then_some((deed, lost))
}
