//! The table of defects against checks in docs/calibration.md, row by row.

use std::collections::BTreeSet;

use quorate::evidence::Check;

use crate::lab::{Lab, file};

struct Row {
    defect: String,
    scenario: String,
    /// Check and verdict.
    verdicts: Vec<(String, String)>,
    exit: i32,
    cause: String,
}

fn table() -> Vec<Row> {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/calibration.md")).unwrap();
    let cells = |line: &str| {
        line.trim_matches('|').split('|').map(|cell| cell.trim().replace('*', "")).collect::<Vec<_>>()
    };
    let mut lines = page
        .lines()
        .skip_while(|line| !line.starts_with("| Defect | Scenario"))
        .take_while(|line| line.starts_with('|'));
    let head = cells(lines.next().unwrap());
    let row = |cells: Vec<String>| {
        let [defect, scenario, verdicts @ .., exit, cause] = cells.as_slice() else { panic!("{cells:?}") };
        let verdicts = head[2..].iter().cloned().zip(verdicts.iter().cloned()).collect();
        Row {
            defect: defect.clone(),
            scenario: scenario.clone(),
            verdicts,
            exit: exit.parse().unwrap(),
            cause: cause.clone(),
        }
    };
    lines.skip(1).map(cells).map(row).collect()
}

#[test]
fn every_check_is_expected_to_fail_somewhere_and_to_pass_without_the_defect() {
    let table = table();
    let having = |verdict: &str, correct: bool| -> BTreeSet<&str> {
        let rows = table.iter().filter(|row| (row.defect == "none") == correct);
        rows.flat_map(|row| &row.verdicts)
            .filter(|(_, it)| it == verdict)
            .map(|(check, _)| check.as_str())
            .collect()
    };
    let all: BTreeSet<&str> = Check::ALL.iter().map(|check| check.name()).collect();
    assert_eq!(having("fail", false), all);
    assert_eq!(having("pass", true), all);
    for row in &table {
        assert!(
            table.iter().any(|it| it.defect == "none" && it.scenario == row.scenario),
            "{} has no control",
            row.scenario
        );
    }
}

#[test]
fn the_table_holds() {
    let lab = Lab::new();
    let mut surprises = Vec::new();
    for row in table() {
        let name = format!("{}-{}", row.defect, row.scenario);
        let own = file(&format!("{}.yaml", row.scenario));
        let scenario = if std::path::Path::new(&own).exists() { &own } else { &row.scenario };
        let run = lab.run(&name, &[scenario, "--keep", "--set", &format!("defect={}", row.defect)]);

        let report = run.report();
        let verdicts: Vec<(String, String)> =
            report.checks.iter().map(|it| (it.name.clone(), it.verdict.to_string())).collect();
        let deciding = report.checks.iter().filter(|check| check.verdict == report.verdict);
        let caused = deciding.clone().any(|check| check.message.contains(&row.cause));
        if verdicts != row.verdicts || run.code != Some(row.exit) || !caused {
            surprises.push(format!("{name}: exit {:?}, {verdicts:?}, in {}", run.code, run.out.display()));
        }
        for check in deciding.filter(|_| row.exit == 1) {
            let case = format!("//testcase[@name='{}/{}']/failure", row.scenario, check.name);
            assert_eq!(run.junit(&format!("string({case}/@message)")), check.message);
            let body = run.junit(&format!("string({case})"));
            assert!(
                body.contains(&check.message) && body.contains(&format!("defect={}", row.defect)),
                "{body}"
            );
            assert!(check.at_seconds.is_some() && check.step.is_some(), "{check:?}");
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}
