//! A schedule as a scenario file.

use std::time::Duration;

use super::blow::{Kind, VOLUME};
use super::schedule::{Round, Schedule};
use crate::span;

const OFFLINE: &str = "An offline expansion stops every member.";

impl Schedule {
    /// Its steps, each with the index of its round. A store has `recovery` to get over a round.
    pub fn steps(&self, recovery: Duration) -> Vec<(usize, String)> {
        let mut all = Vec::new();
        for (index, round) in self.rounds.iter().enumerate() {
            let mut steps = self.faults(round);
            // After the last step quorate heals and waits in any case.
            if index + 1 < self.rounds.len() {
                steps.extend(round.is_held().then(|| "heal: all".to_owned()));
                steps.push(format!("{{settle: [healthy], timeout: {}}}", span(recovery)));
                steps.extend(round.rest().map(|seconds| format!("hold: {seconds}s")));
            }
            all.extend(steps.into_iter().map(|step| (index, step)));
        }
        if all.is_empty() { vec![(0, "hold: 1s".to_owned())] } else { all }
    }

    fn faults(&self, round: &Round) -> Vec<String> {
        let mut steps = Vec::new();
        for (index, blow) in round.blows.iter().enumerate() {
            let before = &round.blows[..index];
            let has_lost = before.iter().any(|it| !it.kind.spares_members());
            if blow.kind.evicts() && before.iter().any(|it| it.kind != Kind::KillOperator) {
                let has_left = has_lost && self.storage == quorate_plan::Storage::Memory;
                steps.push(format!("settle: [{}budget]", if has_left { "membership, " } else { "" }));
            }
            let step = blow.step(has_lost);
            match blow.kind {
                Kind::ExpandOffline => steps.push(format!("{{outage: {OFFLINE}, steps: [{step}]}}")),
                Kind::Rollout if has_lost => {
                    let hold = round.hold.max(1);
                    steps.push(format!("parallel: [{step}, steps: [hold: {hold}s, heal: all]]"));
                    return steps;
                }
                _ => steps.push(step),
            }
        }
        steps.extend((round.hold > 0 && round.is_held()).then(|| format!("hold: {}s", round.hold)));
        steps
    }

    /// The file's content. `cluster` is the name or path of a kind file.
    pub fn text(&self, name: &str, about: &str, cluster: &str, recovery: Duration) -> String {
        let has = |wanted: Kind| self.kinds().any(|kind| kind == wanted);
        let mut store = format!("members: {}, storage: {}", self.members, self.storage);
        if self.kinds().any(Kind::needs_disks) {
            let class = if has(Kind::ExpandOffline) { "offline" } else { "online" };
            store += &format!(", class: quorate-{class}, volume: {VOLUME}Mi");
        }
        if has(Kind::FillQuota) {
            store += ", quota: 16Mi";
        }
        let quoted = |text: &str| serde_json::json!(text).to_string();
        let mut lines =
            vec!["version: 1".to_owned(), format!("name: {name}"), format!("about: {}", quoted(about))];
        let needs = self.needs();
        lines.extend((!needs.is_empty()).then(|| format!("needs: [{}]", needs.join(", "))));
        lines.extend([
            format!("cluster: {}", quoted(cluster)),
            "timings: short".to_owned(),
            format!("store: {{{store}}}"),
            "deadline: 2h".to_owned(),
            "steps:".to_owned(),
        ]);
        lines.extend(self.steps(recovery).into_iter().map(|(_, step)| format!("  - {step}")));
        if has(Kind::ExpandOffline) {
            lines.push("checks:".to_owned());
            let waive = |check: &str| format!("  {check}: {{waive: {OFFLINE}}}");
            lines.extend(["quorum-floor", "one-at-a-time", "no-self-harm"].map(waive));
        }
        lines.join("\n") + "\n"
    }
}
