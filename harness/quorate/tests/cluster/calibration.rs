//! Each check against a planted defect, by the rows of `files/calibration.yaml`.

use std::collections::BTreeSet;

use quorate_evidence::Check;
use quorate_judge::Verdict;
use quorate_plan::action::Need;
use rstest::rstest;
use serde::Deserialize;
use strum::VariantArray;

use crate::crash_points::HIDDEN;
use crate::lab::{Lab, Run, file};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    run: String,
    group: u32,
    rows: Vec<Row>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Row {
    defect: String,
    fails: Vec<String>,
    may_fail: Vec<String>,
    errors: Vec<String>,
    may_error: Vec<String>,
    skips: Vec<String>,
    says: String,
}

fn cases() -> Vec<Case> {
    let text = std::fs::read_to_string(file("calibration.yaml")).unwrap();
    serde_json::from_value(quorate_evidence::input::parse_yaml(&text).unwrap().remove(0)).unwrap()
}

impl Row {
    fn exit(&self) -> i32 {
        if self.fails.is_empty() { if self.errors.is_empty() { 0 } else { 2 } } else { 1 }
    }
}

impl Case {
    fn scenario(&self) -> String {
        let name = self.run.split(' ').next().unwrap();
        Some(file(&format!("{name}.yaml")))
            .filter(|own| std::path::Path::new(own).exists())
            .unwrap_or(name.into())
    }

    /// Equal for cases that can share a cluster.
    fn shape(&self) -> String {
        let scenario = quorate_plan::select(&[self.scenario()]).unwrap().remove(0);
        let extras = (scenario.class.is_some(), scenario.needs.contains(&Need::Dbus));
        format!("{} {:?} {extras:?}", scenario.cluster.name, scenario.timings)
    }

    fn allows(&self, row: &Row, check: &str, verdict: Verdict) -> bool {
        let among = |names: &[String]| names.iter().any(|it| it == check || it == "all");
        match verdict {
            _ if among(&row.fails) => verdict == Verdict::Fail,
            _ if among(&row.errors) => verdict == Verdict::Error,
            _ if among(&row.skips) => verdict == Verdict::Skipped,
            Verdict::Fail => among(&row.may_fail),
            Verdict::Error => among(&row.may_error),
            Verdict::Skipped => row.defect != "none" || !self.rows.iter().any(|it| among(&it.fails)),
            Verdict::Pass => true,
        }
    }

    /// Runs a row, and says how the outcome differs from it.
    fn surprise(&self, row: &Row, lab: &Lab, turn: u32) -> Option<String> {
        let mut args: Vec<&str> = self.run.split(' ').collect();
        let name = format!("{}-{}-{turn}", row.defect, self.run.replace([' ', '='], "-"));
        let (scenario, defect) = (self.scenario(), format!("defect={}", row.defect));
        args[0] = &scenario;
        let run = lab.run(&name, &[&args[..], &["--keep", "--set", &defect]].concat());

        let report = run.report();
        let wrong: Vec<_> =
            report.checks.iter().filter(|it| !self.allows(row, &it.name, it.verdict)).collect();
        let mut deciding = report.checks.iter().filter(|check| check.verdict == report.verdict);
        let caused = deciding.any(|check| check.message.contains(&row.says));
        assert_failures_are_explained(&run, &defect);
        (!wrong.is_empty() || run.code != Some(row.exit()) || !caused)
            .then(|| format!("{}: exit {:?}, cause found: {caused}, {wrong:?}", run.out.display(), run.code))
    }
}

fn assert_failures_are_explained(run: &Run, setting: &str) {
    let report = run.report();
    for check in report.checks.iter().filter(|check| check.verdict == Verdict::Fail) {
        let case = format!("//testcase[@name='{}/{}']/failure", report.scenario, check.name);
        assert_eq!(run.junit(&format!("string({case}/@message)")), check.headline());
        let body = run.junit(&format!("string({case})"));
        assert!(body.contains(&check.message) && body.contains(setting), "{body}");
        let is_placed = check.step.is_some() || check.message.contains("before the first step");
        assert!(check.at_seconds.is_some() && is_placed, "{check:?}");
    }
}

fn assert_rows_hold(group: u32, turns: u32) {
    let (lab, mut cases) =
        (Lab::new(), Vec::from_iter(cases().into_iter().filter(|case| case.group == group)));
    cases.sort_by_cached_key(Case::shape);
    let mut surprises = Vec::new();
    for alike in cases.chunk_by(|a, b| a.shape() == b.shape()) {
        for (turn, case) in (1..=turns).flat_map(|turn| alike.iter().map(move |case| (turn, case))) {
            surprises.extend(case.rows.iter().filter_map(|row| case.surprise(row, &lab, turn)));
        }
        // A cluster that stayed up would starve the next.
        lab.clean();
    }
    assert!(!cases.is_empty() && surprises.is_empty(), "{surprises:#?}");
}

#[test]
fn every_check_and_every_defect_is_expected_to_fail_and_has_a_control() {
    let cases = cases();
    let rows = || cases.iter().flat_map(|case| &case.rows);
    let failing: BTreeSet<&str> =
        rows().flat_map(|row| &row.fails).map(String::as_str).chain(HIDDEN.map(|it| it[3])).collect();
    assert!(Check::VARIANTS.iter().all(|check| failing.contains(check.name())), "{failing:?}");
    for defect in quorate_specimen::Defect::VARIANTS {
        let mut tried = rows().map(|row| row.defect.as_str()).chain(HIDDEN.map(|it| it[0]));
        assert!(tried.any(|it| it == defect.to_string()), "{defect} has no row");
    }
    for case in &cases {
        let has_control = case.rows.iter().any(|row| row.defect == "none" && row.exit() == 0);
        assert!(
            has_control || case.rows.iter().all(|row| row.defect == "none"),
            "{} has no control",
            case.run
        );
        assert!(case.group <= 6, "no test runs {}", case.run);
    }
}

#[test]
fn the_manual_has_the_same_table() {
    let cell = |sure: &[String], unsure: &[String]| {
        Vec::from_iter(sure.iter().cloned().chain(unsure.iter().map(|it| format!("({it})")))).join(", ")
    };
    let mut table = "| Scenario | Defect | Fails | No verdict |\n| --- | --- | --- | --- |\n".to_owned();
    for case in cases() {
        for row in case.rows.iter().filter(|row| row.exit() != 0) {
            let (fails, errors) = (cell(&row.fails, &row.may_fail), cell(&row.errors, &row.may_error));
            table += &format!("| `{}` | {} | {fails} | {errors} |\n", case.run, row.defect);
        }
    }
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/calibration.md")).unwrap();
    assert!(page.contains(&format!("{table}\n")), "put this into docs/calibration.md:\n{table}");
}

#[test]
fn the_rows_of_rotation_hold() {
    assert_rows_hold(0, 1);
}

#[test]
#[ignore = "in ci/groups"]
fn both_rows_of_rotation_hold_five_times_out_of_five() {
    assert_rows_hold(0, 5);
}

#[rstest]
#[ignore = "in ci/groups"]
fn the_other_rows_hold(#[values(1, 2, 3, 4, 5, 6)] group: u32) {
    assert_rows_hold(group, 1);
}
