//! The table of defects against checks in docs/calibration.md, row by row.

use std::collections::BTreeSet;

use quorate::evidence::Check;
use quorate::judge::Verdict;
use rstest::rstest;

use crate::lab::{Lab, Run, file};

struct Row {
    defect: String,
    /// The scenario, and any options for it.
    args: Vec<String>,
    fails: Vec<String>,
    errors: Vec<String>,
    exit: i32,
    cause: String,
    in_ci: bool,
}

fn table() -> Vec<Row> {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/calibration.md")).unwrap();
    let lines = page.lines().skip_while(|line| !line.starts_with("| Defect | Scenario"));
    let words = |cell: &str| cell.split([',', ' ']).filter(|it| !it.is_empty()).map(String::from).collect();
    let row = |line: &str| {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let ["", defect, args, fails, errors, exit, cause, ci, ""] = cells[..] else { panic!("{cells:?}") };
        Row {
            defect: defect.into(),
            args: words(args),
            fails: words(fails),
            errors: words(errors),
            exit: exit.parse().unwrap(),
            cause: cause.into(),
            in_ci: ci == "CI",
        }
    };
    lines.take_while(|line| line.starts_with('|')).skip(2).map(row).collect()
}

impl Row {
    fn scenario(&self) -> String {
        let own = file(&format!("{}.yaml", self.args[0]));
        if std::path::Path::new(&own).exists() { own } else { self.args[0].clone() }
    }

    fn workers(&self) -> u32 {
        quorate::plan::select(&[self.scenario()]).unwrap()[0].cluster.workers
    }

    fn allows(&self, check: &str, verdict: Verdict) -> bool {
        let among = |names: &[String], name: &str| names.iter().any(|it| it == name || it == "all");
        match verdict {
            _ if among(&self.fails, check) => verdict == Verdict::Fail,
            _ if among(&self.errors, check) => verdict == Verdict::Error,
            Verdict::Fail => among(&self.fails, &format!("({check})")),
            Verdict::Error => among(&self.errors, &format!("({check})")),
            Verdict::Pass | Verdict::Skipped => true,
        }
    }

    /// Runs the row, and says how the outcome differs from it.
    fn surprise(&self, lab: &Lab, turn: u32) -> Option<String> {
        let (name, defect) =
            (format!("{}-{}-{turn}", self.defect, self.args[0]), format!("defect={}", self.defect));
        let scenario = self.scenario();
        let options = self.args[1..].iter().map(String::as_str);
        let run = lab.run(
            &name,
            &[&scenario, "--keep", "--set", &defect].into_iter().chain(options).collect::<Vec<_>>(),
        );

        let report = run.report();
        let wrong: Vec<_> = report.checks.iter().filter(|it| !self.allows(&it.name, it.verdict)).collect();
        let mut deciding = report.checks.iter().filter(|check| check.verdict == report.verdict);
        let caused = deciding.any(|check| check.message.contains(&self.cause));
        assert_failures_are_explained(&run, &defect);
        (!wrong.is_empty() || run.code != Some(self.exit) || !caused)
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

fn assert_rows_hold(lab: &Lab, turns: u32, wanted: impl Fn(&Row) -> bool) {
    let rows: Vec<Row> = table().into_iter().filter(wanted).collect();
    let surprises: Vec<String> =
        (1..=turns).flat_map(|turn| rows.iter().filter_map(move |row| row.surprise(lab, turn))).collect();
    assert!(!rows.is_empty() && surprises.is_empty(), "{surprises:#?}");
}

#[test]
fn every_check_and_every_defect_is_expected_to_fail_and_has_a_control() {
    let table = table();
    let failing: BTreeSet<&str> = table.iter().flat_map(|row| &row.fails).map(String::as_str).collect();
    assert!(Check::ALL.iter().all(|check| failing.contains(check.name())), "{failing:?}");
    for defect in quorate_specimen::Defect::ALL {
        assert!(table.iter().any(|row| row.defect == defect.name()), "{defect:?} has no row");
    }
    for row in table.iter().filter(|row| row.defect != "none") {
        let is_control = |it: &Row| it.defect == "none" && it.args == row.args && it.exit == 0;
        assert!(table.iter().any(is_control), "{} has no control", row.defect);
    }
}

#[test]
fn the_rows_marked_ci_hold() {
    assert_rows_hold(&Lab::new(), 1, |row| row.in_ci);
}

#[rstest]
#[ignore = "ci/test --full"]
fn the_other_rows_hold(#[values(3, 5)] workers: u32) {
    assert_rows_hold(&Lab::new(), 1, |row| !row.in_ci && row.workers() == workers);
}

#[test]
#[ignore = "ci/test --full"]
fn both_rows_of_rotation_hold_five_times_out_of_five() {
    assert_rows_hold(&Lab::new(), 5, |row| row.args[0] == "rotation");
}
