//! A scenario with one point added, as a file.

use std::time::Duration;

use quorate_evidence::EndState;
use quorate_plan::Scenario;
use serde_json::json;

use super::points::Point;
use crate::explore::flow::line;
use crate::util::{digest, span};

pub(super) struct Trial<'a> {
    pub base: &'a Scenario,
    pub name: String,
    /// None for a control.
    pub point: Option<Point>,
    /// How long its fault waits for its moment.
    pub patience: Duration,
}

impl<'a> Trial<'a> {
    /// Its name follows from its point alone, so that it is the same on every machine.
    pub fn at(base: &'a Scenario, point: Point, patience: Duration) -> Self {
        let stem = format!("{:.24}-{}", base.name, point.label());
        let name = format!("{stem:.56}-{:.6}", digest(point.about()));
        Self { base, name, point: Some(point), patience }
    }

    pub fn control(base: &'a Scenario, shard: u32) -> Self {
        Self {
            base,
            name: format!("{:.44}-control-{shard}", base.name),
            point: None,
            patience: Duration::ZERO,
        }
    }

    /// Which of so many shards runs it, from 1. Their lists may differ, so a place in the list would not do.
    pub fn shard(&self, of: u32) -> u32 {
        u32::from_str_radix(&digest(&self.name)[..8], 16).unwrap_or_default() % of + 1
    }

    pub fn about(&self) -> String {
        self.point.as_ref().map_or_else(|| "The operator is left alone.".to_owned(), Point::about)
    }

    pub fn text(&self, end_state: Option<&EndState>) -> String {
        let mut keys = self.base.content().as_object().cloned().unwrap_or_default();
        let steps = keys.remove("steps").and_then(|it| it.as_array().cloned()).unwrap_or_default();
        keys.retain(|key, _| {
            !["version", "name", "about", "suites", "end-state", "deadline"].contains(&key.as_str())
        });
        // A kind file is named from the scenario's folder, and this one lies elsewhere.
        if let Some(file) = self.base.cluster.path.as_ref().and_then(|it| std::path::absolute(it).ok()) {
            keys.insert("cluster".to_owned(), json!(file.display().to_string()));
        }
        let deadline = (self.base.deadline + self.patience * 2).min(Duration::from_secs(24 * 3600));
        let head = [
            ("version", json!(1)),
            ("name", json!(self.name)),
            ("about", json!(format!("{} {}", self.base.about, self.about()).trim())),
            ("deadline", json!(span(deadline).to_string())),
        ];
        let head = head.into_iter().chain(keys.iter().map(|(key, value)| (key.as_str(), value.clone())));
        let mut lines: Vec<String> = head.map(|(key, value)| line(&json!({key: value}))).collect();

        lines.push("steps:".to_owned());
        let mut indent = "  ";
        if let Some(point) = &self.point {
            lines.extend([
                "  - parallel:".to_owned(),
                format!("      - {}", line(&point.step(self.patience))),
                "      - steps:".to_owned(),
            ]);
            indent = "          ";
        }
        // The write may come only once the faults are healed, and the last heal waits for every step.
        let heal = json!({"heal": "all"});
        lines.extend(
            steps
                .iter()
                .chain((steps.last() != Some(&heal)).then_some(&heal))
                .map(|it| format!("{indent}- {}", line(it))),
        );

        if let Some(EndState { has, nothing_else_but }) = end_state {
            lines.push("end-state:".to_owned());
            lines.extend(
                nothing_else_but.iter().map(|it| format!("  {}", line(&json!({"nothing-else-but": it})))),
            );
            lines.push("  has:".to_owned());
            // In this form a key may have any length.
            let explicit = |statement: &str| if statement.len() > 400 { ("? ", "\n    ") } else { ("", "") };
            lines.extend(has.iter().map(|(statement, count)| {
                let (before, after) = explicit(statement);
                format!("    {before}{}{after}: {count}", json!(statement))
            }));
        }
        lines.join("\n") + "\n"
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use quorate_plan::{WritePattern, builtin_scenarios};
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::built_in("three-workers", 3)]
    #[case::beside("mine.yaml", 1)]
    fn a_trial_has_the_cluster_of_its_scenario(#[case] cluster: &str, #[case] workers: u32) {
        let folder = tempfile::tempdir().unwrap();
        let nodes = "[{role: control-plane}, {role: worker}]";
        let kind_file = format!("{{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4, nodes: {nodes}}}");
        fs::write(folder.path().join(cluster), kind_file).unwrap();
        let text = format!(
            "{{version: 1, name: a, cluster: {cluster}, store: {{members: 1}}, steps: [{{hold: 1s}}]}}"
        );
        let base = Scenario::parse(&text, &folder.path().join("a.yaml")).unwrap();
        let trial =
            Scenario::parse(&Trial::control(&base, 1).text(None), Path::new("elsewhere/a.yaml")).unwrap();
        assert_eq!((base.cluster.workers, trial.cluster.workers), (workers, workers));
    }

    #[test]
    fn every_built_in_scenario_takes_a_point_and_any_statement_stays_text() {
        let long = format!("ConfigMap m /data/a = \"{}\"", "x".repeat(2000));
        let has =
            [("Pod store-*".to_owned(), 3), (r#"A b /c = "d: #e\n\"f\" {g}""#.to_owned(), 0), (long, 1)];
        let expected = EndState { has: has.into(), nothing_else_but: Some(["Pod p /a".to_owned()].into()) };
        let point = Point::Crash(WritePattern { name: Some("store-*".into()), ..WritePattern::default() });
        for base in builtin_scenarios().unwrap() {
            for trial in [Trial::at(&base, point.clone(), Duration::from_secs(60)), Trial::control(&base, 2)]
            {
                let read = Scenario::parse(&trial.text(Some(&expected)), Path::new("trial.yaml")).unwrap();
                assert_eq!((&read.name, read.end_state.as_ref()), (&trial.name, Some(&expected)));
                let steps = &read.content()["steps"];
                let steps = if trial.point.is_some() { &steps[0]["parallel"][1]["steps"] } else { steps };
                assert!(steps.as_array().unwrap().starts_with(base.content()["steps"].as_array().unwrap()));
                assert_eq!(
                    (read.members, read.storage, &read.cluster.config),
                    (base.members, base.storage, &base.cluster.config)
                );
            }
        }
    }
}
