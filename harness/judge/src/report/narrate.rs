//! Events as lines for people.

use quorate_evidence::{Answer, BudgetView, ClaimView, Disruption, Event, Expansion, Growth};

/// Tells of one run's events, in their order.
#[derive(Debug, Default)]
pub struct Narrator {
    /// What was last said of the status, which changes far more often than its phase.
    phase: Option<String>,
}

impl Narrator {
    /// As [`narrate`], but a phase is told only when it changes.
    pub fn tell(&mut self, event: &Event) -> Option<String> {
        let text = narrate(event)?;
        let is_repeated =
            matches!(event, Event::Status(_)) && self.phase.replace(text.clone()).as_ref() == Some(&text);
        (!is_repeated).then_some(text)
    }
}

/// The line that tells of an event, or `None` for the many that are not worth one.
pub fn narrate(event: &Event) -> Option<String> {
    Some(match event {
        Event::Stage(text) => text.clone(),
        Event::StepStarted { step, text } => format!("step {step}: {text}"),
        Event::FaultStarted(fault) => format!("{} {}", fault.kind, fault.target),
        Event::FaultMeasured(it) => it.to_string(),
        Event::Eviction(eviction) => {
            let answer = match eviction.answer {
                Answer::Accepted => "accepted",
                Answer::Budget => "refused",
                _ => &eviction.message,
            };
            let budgets: String =
                eviction.budgets.iter().map(|budget| format!(", under {}", arithmetic(budget))).collect();
            format!("eviction of {}: {answer}{budgets}", eviction.pod.name)
        }
        Event::DrainEnded(drain) if drain.left.is_empty() => format!("{} is drained", drain.node),
        Event::DrainEnded(drain) => {
            let pods: Vec<&str> = drain.left.iter().map(|left| left.pod.as_str()).collect();
            format!("{} still has {}", drain.node, pods.join(", "))
        }
        Event::Disruption { zone: Some(zone), mode: it } if !zone.is_empty() => {
            format!("the node controller's mode in zone {zone}: {}", mode(*it))
        }
        Event::Disruption { mode: it, .. } => format!("the node controller's mode: {}", mode(*it)),
        Event::Claim(ClaimView { name, capacity, requested, stage: Some(stage), .. }) => {
            format!("claim {name}: {} of {}, {stage}", size(*capacity), size(*requested))
        }
        Event::ExpansionEnded(it) => expansion(it),
        Event::Replicas { of, count } => format!("{of} asks for {count} pods"),
        Event::NodesList(hosts) => format!("the nodes list is {}", hosts.join(", ")),
        Event::Status(status) => format!("the resource's phase is {}", status["phase"].as_str()?),
        Event::RequestEnded(it) if it.pending > 0 => format!("{} did not finish", it.what),
        Event::OperatorExit(it) => {
            format!("the operator's {} in {} ended with code {}", it.container, it.pod, it.code)
        }
        Event::OperatorWrite(write) => format!("the operator writes: {write}"),
        Event::StoreReturned { .. } => "the clients go on".to_owned(),
        Event::Compacted(revision) => format!("the history before revision {revision} is dropped"),
        Event::Note(note) => note.clone(),
        Event::Recovering => "waiting for the store to recover".to_owned(),
        Event::HarnessError(trouble) => format!("trouble: {trouble}"),
        _ => return None,
    })
}

/// The line for an event in which a pod is lost.
pub(crate) fn loss(event: &Event) -> Option<String> {
    match event {
        Event::PodGone(pod) => Some(format!("pod {} is gone", pod.name)),
        Event::Pod(pod) if pod.member && pod.is_taint_evicted() => {
            Some(format!("pod {} is given up with its node", pod.name))
        }
        _ => None,
    }
}

pub(crate) fn mode(mode: Disruption) -> &'static str {
    match mode {
        Disruption::Normal => "normal",
        Disruption::ZoneDown => "a zone is down",
        Disruption::Partial => "partial disruption",
        Disruption::Full => "full disruption",
    }
}

/// Such as `budget store (minAvailable 2: 3 expected, 3 healthy, 2 desired, 1 allowed)`.
pub(crate) fn arithmetic(budget: &BudgetView) -> String {
    let form = match (&budget.min_available, &budget.max_unavailable) {
        (Some(count), _) => format!("minAvailable {count}"),
        (None, Some(count)) => format!("maxUnavailable {count}"),
        (None, None) => "no limit set".to_owned(),
    };
    let stale = if budget.current { "" } else { "; its status is not current" };
    format!(
        "budget {} ({form}: {} expected, {} healthy, {} desired, {} allowed{stale})",
        budget.name, budget.expected, budget.healthy, budget.desired, budget.allowed
    )
}

pub(crate) fn expansion(it: &Expansion) -> String {
    let answer = match &it.answer {
        Growth::Refused(words) => format!("was refused: {words}"),
        Growth::Unfinished(lack) => format!("did not finish: {lack}"),
        _ => "was reported as done".to_owned(),
    };
    format!("the change to {} {answer}", size(it.size))
}

/// Bytes as people say them of disks.
pub(crate) fn size(bytes: u64) -> String {
    format!("{} MiB", bytes >> 20)
}
