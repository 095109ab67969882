//! Voters that a store lost by itself. An operator that promotes or replaces them would hide that.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Event, Fault, MemberView, Nanos, Sample};

use crate::state::State;
use crate::timeline::Timeline;

/// The first time that a member lists a learner, further on in the log than where one listed it as a voter.
///
/// A list and an index are asked for apart. So only the index of the member's next answer is surely no earlier than
/// its list, and only that of its last answer no later.
pub(crate) fn demotion(timeline: &Timeline<'_>) -> Option<(Nanos, String)> {
    let mut last: BTreeMap<&str, &MemberView> = BTreeMap::new();
    let mut voted: BTreeMap<(usize, &str), u64> = BTreeMap::new();
    let mut names: BTreeMap<&str, &str> = BTreeMap::new();
    timeline.events().filter(|(at, _)| !timeline.lives.is_between(*at)).find_map(|(at, event)| {
        let Event::Sample(Sample { pod, view: Some(view), .. }) = event else { return None };
        names.insert(&view.id, &pod.name);
        let before =
            last.insert(&pod.uid, view).filter(|it| it.id == view.id && it.applied <= view.applied)?;
        let life = timeline.lives.at(at);
        for id in before.voters.iter().filter(|_| before.serving) {
            voted.entry((life, id)).or_insert(view.applied);
        }
        let has_voted = |id: &&String| voted.get(&(life, id)).is_some_and(|then| before.applied > *then);
        let id = view.learners.iter().find(has_voted)?.as_str();
        let name = names.get(id).unwrap_or(&id);
        Some((at, format!("{} listed the voter {name} as a learner again {}", pod.name, timeline.when(at))))
    })
}

/// The first voter that crashed on its own volume in a new pod, and was dropped without having answered again,
/// although the store had only been asked for changes, such as another version.
pub(crate) fn failed_restart(timeline: &Timeline<'_>) -> Option<(Nanos, String)> {
    let mut state = State::new(timeline.record.header.members);
    // The claim of each pod, and the member that last answered from each claim.
    let (mut claims, mut owners): (BTreeMap<&str, &str>, BTreeMap<&str, &str>) = Default::default();
    let mut answered: BTreeSet<&str> = BTreeSet::new();
    let mut crashed: BTreeMap<&str, (Nanos, &str)> = BTreeMap::new();
    let mut is_provoked = false;
    timeline.record.events.iter().find_map(|stamped| {
        state.apply(stamped);
        let is_voter = |id: &str| state.voters().iter().any(|it| it == id);
        match &stamped.event {
            Event::FaultStarted(fault) => is_provoked |= !is_request(fault),
            Event::StoreReturned { .. } => (is_provoked, owners, crashed) = Default::default(),
            Event::Pod(pod) => {
                let claim = pod.claim.as_deref()?;
                claims.insert(&pod.uid, claim);
                let id = *owners.get(claim)?;
                if pod.restarts > 0 && !answered.contains(pod.uid.as_str()) && is_voter(id) {
                    crashed.entry(id).or_insert((stamped.at_ns, &pod.name));
                }
            }
            Event::Sample(Sample { pod, view: Some(view), .. }) => {
                answered.insert(&pod.uid);
                owners.extend(claims.get(pod.uid.as_str()).map(|claim| (*claim, view.id.as_str())));
                crashed.retain(|id, (_, name)| *id != view.id && *name != pod.name);
            }
            _ => {}
        }
        let (_, (at, name)) = crashed.iter().find(|(id, _)| !is_provoked && !is_voter(id))?;
        let when = timeline.when(*at);
        Some((
            *at,
            format!(
                "the voter {name} crashed in its new pod {when}, and was dropped without having returned"
            ),
        ))
    })
}

fn is_request(fault: &Fault) -> bool {
    fault.victims.is_empty() && fault.effects.as_ref().is_some_and(Vec::is_empty)
}
