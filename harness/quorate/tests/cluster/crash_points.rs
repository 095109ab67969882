//! `explore --crash-points`, on the correct specimen and on defects that it is not told of.

use std::fs;

use quorate_judge::Verdict;
use rstest::rstest;

use crate::lab::{Lab, Run};

/// Each with the scenario that is explored, the trial and the check that fail, and the scenario that comes closest.
pub const HIDDEN: [[&str; 5]; 3] = [
    ["lost-statefulset", "expand-online", "kill-delete-statefulsets", "end-state", "expand-operator-kill"],
    ["unstarted-member", "scale-up", "kill-update-etcdmembers", "reconciles", "operator-kill"],
    ["cached-pods", "rollout", "stale-pods", "quorum-floor", "stalled-rollout"],
];

fn explore(lab: &Lab, name: &str, scenario: &str, more: &[&str]) -> Run {
    lab.spawn("explore", name, &[&["--crash-points", scenario], more].concat()).finish()
}

#[rstest]
#[ignore = "in ci/groups"]
fn a_defect_is_found_and_fails_again_from_its_file(#[values(0, 1, 2)] index: usize) {
    let (lab, [defect, scenario, point, check, closest]) = (Lab::new(), HIDDEN[index]);
    let defect = format!("defect={defect}");
    let found =
        explore(&lab, "explored", scenario, &["--set", &defect, "--fail-fast"]).expect(1, "1 findings");
    let trial = found.summary().runs.into_iter().find(|run| run.verdict == Verdict::Fail).unwrap().scenario;
    assert!(trial.contains(point), "{trial}");
    let [file, report] = ["finding.yaml", "finding.md"].map(|name| found.out.join(&trial).join(name));
    assert!(fs::read_to_string(&file).unwrap().lines().count() < 20);
    assert!(fs::read_to_string(report).unwrap().contains(&format!("quorate run {}", file.display())));

    let again = lab.run("again", &[file.to_str().unwrap(), closest, "--set", &defect]);
    let runs = again.expect(1, "1 passed, 1 failed").summary().runs;
    assert!(runs[0].checks.iter().any(|it| it.name == check && it.verdict == Verdict::Fail), "{runs:?}");
}

#[rstest]
#[ignore = "in ci/groups"]
fn the_correct_specimen_raises_no_alarm(#[values("scale-down", "expand-offline")] scenario: &str) {
    explore(&Lab::new(), "all", scenario, &[]).expect(0, " 0 findings");
}

#[test]
#[ignore = "in ci/groups"]
fn shards_of_a_rollout_raise_no_alarm_and_one_that_is_missing_or_cut_short_is_no_pass() {
    let lab = Lab::new();
    let shard = |name: &str, part: &str, more: &[&str]| {
        explore(&lab, name, "rollout", &[&["--shard", part], more].concat())
    };
    shard("first", "1/2", &["--for", "1s"]).expect(2, "0 trials, 0 findings");
    let first = shard("first", "1/2", &["--resume"]).expect(0, " 0 findings");
    assert!(!first.said.contains("rollout.1 on specimen"));
    let second = shard("second", "2/2", &[]).expect(0, " 0 findings");

    let merged = lab.dir.path().join("merged");
    let merge = |parts: &[&Run]| {
        let mut command = lab.command(&["merge", "--out", merged.to_str().unwrap()]);
        command.args(parts.iter().map(|it| &it.out)).output().unwrap().status.code()
    };
    assert_eq!([merge(&[&first]), merge(&[&first, &second])], [Some(2), Some(0)]);
    for point in ["kill-delete-pods", "kill-create-pods", "stale-pods"] {
        assert_eq!(
            [&first, &second]
                .iter()
                .flat_map(|it| it.summary().runs)
                .filter(|it| it.scenario.contains(point))
                .count(),
            1
        );
    }
}
