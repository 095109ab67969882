//! `undisturbed`: from an online expansion on, no member pod is replaced or restarted, but for those that a fault kills.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::{Effect, Event, Fault, Measure};

use crate::size::Size;
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// The faults that give no reason to touch a pod that they do not name.
const HARMLESS: [Effect; 4] =
    [Effect::Expands, Effect::KillsOperator, Effect::MisleadsOperator, Effect::KillsPods];
const GIVEN_UP: &str = "given up with its node";

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let expansions = timeline.expansions();
    let faults: Vec<(u64, &Fault)> = timeline.faults().collect();
    let began = faults.iter().find(|(_, fault)| fault.has(Effect::Expands)).map(|(at, _)| *at);
    let Some(from) = began.filter(|_| expansions.iter().all(|(_, it)| it.online)) else {
        return Finding::skipped("no expansion promised it");
    };
    if let Some((_, other)) = faults.iter().find(|(_, fault)| !HARMLESS.iter().any(|it| fault.has(*it))) {
        let Fault { kind, step, .. } = other;
        return Finding::skipped(format!("the {kind} of step {step} disturbs members itself"));
    }

    let is_victim = |uid: &str| faults.iter().flat_map(|(_, fault)| &fault.victims).any(|pod| pod.uid == uid);
    let state = timeline.state_at(from);
    let spared = state.member_pods().filter(|pod| !pod.terminating && !is_victim(&pod.uid));
    let restarts: BTreeMap<&String, u32> = spared.map(|pod| (&pod.uid, pod.restarts)).collect();
    let mut touched = timeline.events().filter(|(at, _)| *at >= from).filter_map(|(at, event)| match event {
        Event::PodGone(pod) if restarts.contains_key(&pod.uid) => Some((at, &pod.name, "deleted")),
        Event::Pod(pod) => match restarts.get(&pod.uid)? {
            _ if pod.is_taint_evicted() => Some((at, &pod.name, GIVEN_UP)),
            _ if pod.terminating => Some((at, &pod.name, "deleted")),
            before if pod.restarts > *before || pod.phase != "Running" => Some((at, &pod.name, "restarted")),
            _ => None,
        },
        _ => None,
    });
    match touched.next() {
        Some((at, pod, how)) => {
            let pods: BTreeSet<&String> = touched.map(|(_, pod, _)| pod).chain([pod]).collect();
            let lost = (how == GIVEN_UP).then(|| "no fault took the node, so the machine lost it".to_owned());
            let message = format!("{pod} was {how} {}", timeline.when(at));
            let doubt = lost.or_else(|| timeline.starvation.explains_restart(at));
            timeline.fail(Size::of(Measure::Members, pods.len()), message, at).unless(doubt)
        }
        None if restarts.is_empty() => Finding::skipped("every member was killed"),
        // A watch that comes back lists the pods again, so only the end matters.
        None if !timeline.state_at(timeline.end).is_watching("pods") => {
            Finding::error("the harness could not see the pods at the end")
        }
        None => {
            Finding::pass(format!("{} member pods kept their identities and restart counts", restarts.len()))
        }
    }
}
