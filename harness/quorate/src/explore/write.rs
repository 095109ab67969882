//! A schedule as a scenario file.

use std::time::Duration;

use quorate_evidence::Effect;
use quorate_plan::Storage;
use quorate_plan::action::{FaultSpec, Sample, Space};
use serde_json::{Value, json};

use super::fault::PlannedFault;
use super::flow::line;
use super::schedule::{Round, Schedule};
use crate::util::span;

const OFFLINE: &str = "An offline expansion stops every member.";

fn hold(seconds: u64) -> Value {
    json!({"hold": format!("{seconds}s")})
}

impl Schedule {
    /// Its steps, each with the index of its round. A store has `recovery` to get over a round.
    pub fn steps(&self, recovery: Duration) -> Vec<(usize, Value)> {
        let mut all = Vec::new();
        for (index, round) in self.rounds.iter().enumerate() {
            let mut steps = self.steps_of(round);
            // After the last step quorate heals and waits in any case.
            if index + 1 < self.rounds.len() {
                steps.extend(round.is_held().then(|| json!({"heal": "all"})));
                steps.push(json!({"settle": ["healthy"], "timeout": span(recovery).to_string()}));
                steps.extend(round.rest().map(hold));
            }
            all.extend(steps.into_iter().map(|step| (index, step)));
        }
        if all.is_empty() { vec![(0, hold(1))] } else { all }
    }

    fn steps_of(&self, round: &Round) -> Vec<Value> {
        let mut steps = Vec::new();
        for (index, fault) in round.faults.iter().enumerate() {
            let (before, mut step) = (&round.faults[..index], fault.step.clone());
            let has_lost = before.iter().any(|it| it.role.is_some());
            let evicts = fault.has(Effect::Drains) || fault.has(Effect::ReplacesNodes);
            if evicts && before.iter().any(|it| !it.has(Effect::KillsOperator)) {
                let has_left = has_lost && self.storage == Storage::Memory;
                let states = if has_left { &["membership", "budget"][..] } else { &["budget"] };
                steps.push(json!({"settle": states}));
            }
            if has_lost && matches!(fault.spec, FaultSpec::Drain(_)) {
                (step["drain"]["timeout"], step["drain"]["may-block"]) = (json!("8s"), json!(true));
            } else if has_lost && matches!(fault.spec, FaultSpec::Rollout(_)) {
                steps
                    .push(json!({"parallel": [step, {"steps": [hold(round.hold.max(1)), {"heal": "all"}]}]}));
                return steps;
            }
            steps.push(if fault.expands_offline() {
                json!({"outage": OFFLINE, "steps": [step]})
            } else {
                step
            });
        }
        steps.extend((round.hold > 0 && round.is_held()).then(|| hold(round.hold)));
        steps
    }

    /// The file's content. `cluster` is the name or path of a kind file.
    pub fn text(&self, name: &str, about: &str, cluster: &str, recovery: Duration) -> String {
        let is_offline = self.faults().any(PlannedFault::expands_offline);
        let mut store = json!({"members": self.members, "storage": self.storage.to_string()});
        if self.faults().any(PlannedFault::needs_disks) {
            store["class"] = json!(if is_offline { "quorate-offline" } else { "quorate-online" });
            store["volume"] = json!(format!("{}Mi", Sample::VOLUME));
        }
        if self.faults().any(|it| it.fills(Space::Quota)) {
            store["quota"] = json!("16Mi");
        }
        let waive = json!({"waive": OFFLINE});
        let waivers =
            json!({"checks": {"quorum-floor": waive, "one-at-a-time": waive, "no-self-harm": waive}});
        let head = [
            json!({"version": 1}),
            json!({"name": name}),
            json!({"about": about}),
            json!({"needs": self.needs()}),
            json!({"cluster": cluster}),
            json!({"timings": "short"}),
            json!({"store": store}),
            json!({"deadline": "2h"}),
        ];
        let head: String =
            head.iter().chain(is_offline.then_some(&waivers)).map(|it| line(it) + "\n").collect();
        let steps: String =
            self.steps(recovery).iter().map(|(_, step)| format!("  - {}\n", line(step))).collect();
        format!("{head}steps:\n{steps}")
    }
}
