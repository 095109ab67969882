//! `operator-stable`: no container of the operator's installation ends unless the scenario gave it cause.

use std::collections::BTreeSet;

use quorate_evidence::{Effect, Event, Fault, Measure, Nanos, OperatorExit};

use crate::size::Size;
use crate::span::SECOND;
use crate::timeline::Timeline;
use crate::verdict::Finding;

/// How long after a command of the user's the kubelet may take to report what it did.
const REPORTING: Nanos = 10 * SECOND;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let (mut watches, mut exits) = (BTreeSet::new(), Vec::new());
    for (_, event) in timeline.events() {
        match event {
            Event::OperatorPod { watch, .. } => drop(watches.insert(watch)),
            Event::OperatorExit(exit) if !timeline.faults().any(|it| provokes(timeline, it, exit)) => {
                exits.push(exit)
            }
            _ => {}
        }
    }
    exits.sort_by_key(|exit| exit.seen_ns);
    // Only the kernel's count of memory ends a process with this reason, however starved the machine is.
    let doubt = |exit: &OperatorExit| {
        timeline.starvation.explains_restart(exit.seen_ns).filter(|_| exit.reason != "OOMKilled")
    };
    if let Some(exit) = exits.iter().find(|exit| doubt(exit).is_none()).or(exits.first()) {
        let OperatorExit { seen_ns, pod, container, code, reason, log, .. } = exit;
        let how = if exit.deleted { "was deleted" } else { "ended" };
        let message = format!(
            "the operator's container {container} in {pod} {how} unprovoked, with code {code} ({reason}), {}",
            timeline.when(*seen_ns)
        );
        let finding = timeline.fail(Size::of(Measure::Restarts, exits.len()), message, *seen_ns);
        return finding.with(log.iter().map(|line| format!("log: {line}"))).unless(doubt(exit));
    }
    let state = timeline.state_at(timeline.end);
    if watches.is_empty() {
        match timeline.first(|event| *event == Event::Audited { operator: true }) {
            Some(_) => Finding::error("no pod of the operator was seen"),
            None => Finding::skipped("quorate installed no operator"),
        }
    // A watch that comes back lists the pods again, so only the end matters.
    } else if watches.iter().all(|watch| state.is_watching(watch)) {
        Finding::pass("the operator never ended unprovoked")
    } else {
        Finding::error("the harness could not see the operator's pods at the end")
    }
}

fn provokes(timeline: &Timeline<'_>, (began, fault): (Nanos, &Fault), exit: &OperatorExit) -> bool {
    let names = |name: &str| fault.target.split(", ").any(|it| it == name);
    began <= exit.seen_ns
        && match fault {
            it if it.has(Effect::KillsOperator) => names(&exit.pod),
            it if it.has(Effect::ChangesObjects) => exit.deleted,
            it if it.has(Effect::RunsCommand) => {
                exit.seen_ns <= timeline.held(began, fault).to.saturating_add(REPORTING)
            }
            // One that loses its Lease exits on purpose, and its kubelet reports that once it is back.
            it if it.has(Effect::StopsControlPlane) => timeline.state_at(exit.seen_ns).lacks_control_plane(),
            // A part of the installation that runs on the workers goes with them.
            _ => names(&exit.node) || fault.nodes.contains(&exit.node),
        }
}
