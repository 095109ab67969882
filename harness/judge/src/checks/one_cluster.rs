//! `one-cluster`: no member acknowledges writes while it lacks the sentinel, no two writes share a revision,
//! and no term has two leaders. A fork can keep the cluster's ID, so that is not compared.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Event, Measure, MemberView, Nanos, Operation, Sample};

use crate::lives::Lives;
use crate::size::Size;
use crate::span::{SECOND, Span, length, millis};
use crate::state::State;
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// A member that takes writes is asked for the sentinel several times within this.
const UNASKED: Nanos = 3 * SECOND;

/// When it was, what it was, and the names of the members concerned.
type Violation = (Nanos, String, BTreeSet<String>);

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let Some(planted) = timeline.first(|event| matches!(event, Event::SentinelPlanted)) else {
        return Finding::error("the sentinel was never written");
    };
    // By pod, the answers that needed consensus.
    let mut served: BTreeMap<&str, Vec<(&Sample, &MemberView)>> = BTreeMap::new();
    for (_, event) in timeline.events() {
        if let Event::Sample(sample @ Sample { view: Some(view), .. }) = event
            && view.serving
            && sample.asked_ns > planted
            && !timeline.lives.is_between(sample.asked_ns)
        {
            served.entry(&sample.pod.uid).or_default().push((sample, view));
        }
    }
    let writes = timeline.acknowledged();
    let found = [
        without_sentinel(&writes, &served),
        shared_revision(&writes, &timeline.lives),
        two_leaders(&served, &timeline.lives),
        split_brain(timeline, &timeline.starvation.machine),
    ];
    let mut found: Vec<Violation> = found.into_iter().flatten().collect();
    found.sort();
    if let Some((at, first, _)) = found.first() {
        let pods: BTreeSet<&String> = found.iter().flat_map(|(.., pods)| pods).collect();
        let message = format!("{first}, {}", timeline.when(*at));
        let texts = found.iter().map(|(_, text, _)| text.clone());
        return timeline.fail(Size::of(Measure::Members, pods.len()), message, *at).with(texts);
    } else if let Some((at, text, _)) = split_brain(timeline, &[]) {
        return Finding::error(format!("the machine was starved: {text}, {}", timeline.when(at)));
    }

    let mut unasked: BTreeMap<&str, Nanos> = BTreeMap::new();
    let later = writes.iter().filter(|it| it.start_ns > planted && !it.via_service);
    for write in later.filter(|it| !served.contains_key(it.pod.uid.as_str())) {
        let time = write.end_ns - *unasked.entry(&write.pod.uid).or_insert(write.end_ns);
        if time >= UNASKED {
            let pod = &write.pod.name;
            return Finding::error(format!("{pod} took writes for {} and never served a read", length(time)));
        }
    }
    if served.is_empty() {
        return Finding::error("no member served a read after the sentinel was written");
    }
    Finding::pass(format!(
        "all {} pods that served had the sentinel, and no revision or term was used twice",
        served.len()
    ))
}

/// A write counts against a member if the answers on either side of it, as far as there are any, lack the key.
fn without_sentinel(
    writes: &[&Operation],
    served: &BTreeMap<&str, Vec<(&Sample, &MemberView)>>,
) -> Option<Violation> {
    let mut guilty = writes.iter().filter_map(|write| {
        let answers = served.get(write.pod.uid.as_str())?;
        let next = answers.partition_point(|(sample, _)| sample.asked_ns <= write.start_ns);
        let mut around = answers[next.checked_sub(1)?..].iter().take(2);
        around.all(|(_, view)| !view.sentinel && !view.may_lag).then_some(write)
    });
    let first = guilty.next()?;
    let cause = "acknowledged a write while it lacked the sentinel from before the first fault";
    let pods = guilty.chain([first]).map(|write| write.pod.name.clone()).collect();
    Some((first.end_ns, format!("{} {cause}", first.pod.name), pods))
}

fn shared_revision(writes: &[&Operation], lives: &Lives) -> Option<Violation> {
    let mut owners: BTreeMap<(usize, i64), &Operation> = BTreeMap::new();
    writes.iter().filter(|write| !write.via_service).find_map(|write| {
        let revision = write.revision?;
        let first = owners.insert((lives.at(write.start_ns), revision), write)?;
        let text = format!(
            "revision {revision} was given both to {} by {} and to {} by {}",
            first.key, first.pod.name, write.key, write.pod.name
        );
        Some((write.end_ns, text, [first.pod.name.clone(), write.pod.name.clone()].into()))
    })
}

/// A deposed leader still claims office, and a new one reports the old term until it has applied an entry. So
/// a claim counts only if the member has served a read and then repeats it.
fn two_leaders(served: &BTreeMap<&str, Vec<(&Sample, &MemberView)>>, lives: &Lives) -> Option<Violation> {
    let pairs = served.values().flat_map(|answers| answers.array_windows());
    let mut claims: Vec<(&Sample, &MemberView)> = pairs
        .filter(|[(_, one), (_, two)]| {
            one.claims_lead() && two.claims_lead() && one.term == two.term && one.term != 0
        })
        .map(|[_, second]| *second)
        .collect();
    claims.sort_by_key(|(sample, _)| sample.asked_ns);
    let mut leaders: BTreeMap<(usize, u64), (&Sample, &MemberView)> = BTreeMap::new();
    claims.into_iter().find_map(|(sample, view)| {
        let (first, its) = *leaders.entry((lives.at(sample.asked_ns), view.term)).or_insert((sample, view));
        (its.id != view.id).then(|| {
            let text = format!("{} and {} both led term {}", first.pod.name, sample.pod.name, view.term);
            (sample.asked_ns, text, [first.pod.name.clone(), sample.pod.name.clone()].into())
        })
    })
}

/// Where a store tells no term: two members lead and serve for longer than a deposed one takes to notice, not
/// counting the times in which it was `starved`.
fn split_brain(timeline: &Timeline<'_>, starved: &[Span]) -> Option<Violation> {
    let limit = millis(timeline.record.header.limits.election_allowance_ms);
    let (mut state, mut since) = (State::new(timeline.record.header.members), None);
    timeline.record.events.iter().find_map(|stamped| {
        state.apply(stamped);
        let leading =
            state.answering().filter(|(_, view)| view.term == 0 && view.serving && view.claims_lead());
        let names: Vec<&str> = leading.map(|(pod, _)| pod.name.as_str()).collect();
        since = (names.len() > 1).then(|| since.unwrap_or(stamped.at_ns));
        let both = Span { from: since?, to: stamped.at_ns };
        (both.length() - both.covered_by(starved) > limit).then(|| {
            let text = format!("{} led side by side for more than {}", names.join(" and "), length(limit));
            (both.from, text, names.iter().map(|name| (*name).to_owned()).collect())
        })
    })
}
