use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use super::*;

const SUBJECT: &str = "
title: One
about: It is.
profile: etcd-io
findings:
  - {title: It loses., scenarios: [smoke], fails: [durable], control: kill-all, cause: It does., report: None.}
";

/// A run with checks such as `quorum=pass`, or `durable=known` for a failure that was excused.
fn run(scenario: &str, started: usize, checks: &str) -> Value {
    let check = |text: &str| match text.split_once('=').unwrap() {
        (name, "known") => json!({"name": name, "verdict": "skipped", "known": "fail", "message": ""}),
        (name, verdict) => json!({"name": name, "verdict": verdict, "message": ""}),
    };
    json!({
        "scenario": scenario, "operator": "etcd-io", "started": started.to_string(), "seconds": 1.0, "verdict": "pass",
        "seed": 1, "rerun": "", "checks": Vec::from_iter(checks.split(' ').map(check)),
        "environment": {"cluster": "", "reused": false, "namespace": "", "images": {}, "versions": {"store": "etcd 3"}},
    })
}

fn page_of(files: &[(&str, Vec<Value>)]) -> Result<String, Error> {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("one");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("subject.yaml"), SUBJECT).unwrap();
    for (name, runs) in files {
        fs::write(folder.join(name), json!({"format": 1, "runs": runs}).to_string()).unwrap();
    }
    page::page(&subject::read_all(root.path())?)
}

#[rstest]
#[case(&["quorum=pass"], "1 passed")]
#[case(&["quorum=pass", "quorum=pass durable=error"], "1 passed, 1 had no verdict")]
#[case(&["durable=fail", "quorum=pass"], "1 passed, 1 **failed** [(1)](#finding-1)")]
#[case(&["quorum=pass durable=known"], "1 **failed** [(1)](#finding-1)")]
#[case(&["quorum=fail"], "1 **failed**, 1 with no known cause")]
#[case(&["quorum=fail durable=fail"], "1 **failed**, 1 with no known cause [(1)](#finding-1)")]
fn a_cell_counts_every_run(#[case] runs: &[&str], #[case] cell: &str) {
    let runs = runs.iter().enumerate().map(|(started, checks)| run("smoke", started, checks)).collect();
    let page = page_of(&[("a.json", runs)]).unwrap();
    assert!(page.contains(&format!("| `smoke` | {cell} |\n")), "{page}");
}

#[test]
fn what_was_not_run_is_told_from_what_does_not_apply() {
    let mut unbegun = run("partition", 2, "quorum=error");
    unbegun["seconds"] = json!(0.0);
    let runs = vec![run("smoke", 1, "quorum=pass"), unbegun, run("data-wipe", 3, "quorum=skipped")];
    let page = page_of(&[("a.json", runs)]).unwrap();
    for row in [
        "`partition` | not run",
        "`data-wipe` | –",
        "(explore.md) | not run",
        "(crash-points.md) | not run",
        "**All runs** | 1 passed",
    ] {
        assert!(page.contains(&format!("{row} |\n")), "{row} in {page}");
    }
}

#[test]
fn a_finding_has_the_rates_of_its_runs_and_a_resumed_run_counts_once() {
    let first = vec![run("smoke", 1, "durable=fail"), run("smoke", 2, "durable=error")];
    let resumed = vec![first[0].clone(), run("smoke", 3, "durable=fail"), run("kill-all", 4, "durable=pass")];
    let page = page_of(&[("a.json", first), ("b.json", resumed)]).unwrap();
    assert!(page.contains("in `smoke` (2 of 3).\n- Control: `kill-all` passed 1 of 1."), "{page}");
}

#[test]
fn the_trials_of_a_search_share_a_row() {
    let trials = vec![run("a", 1, "quorum=pass"), run("b", 2, "quorum=pass")];
    let page = page_of(&[("crash-points-scale-up.2.json", trials)]).unwrap();
    assert!(page.contains("| `scale-up`: 2 passed |") && !page.contains("| `a`"), "{page}");
}

#[test]
fn another_operators_run_is_refused() {
    let mut stray = run("smoke", 1, "quorum=pass");
    stray["operator"] = json!("specimen");
    let error = page_of(&[("a.json", vec![stray])]).unwrap_err().to_string();
    assert!(error.ends_with("a.json: smoke is a run of specimen"), "{error}");
}

#[test]
fn the_manuals_page_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = page::page(&subject::read_all(&root.join("results")).unwrap()).unwrap();
    let is_current = fs::read_to_string(root.join("docs/results.md")).unwrap() == page;
    assert!(is_current, "run `cargo run -p quorate-results > docs/results.md`");
}
