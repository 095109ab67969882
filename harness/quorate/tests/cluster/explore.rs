//! `explore`, on a specimen whose defect it is not told of.

use rstest::rstest;

use crate::lab::Lab;

#[rstest]
#[ignore = "in ci/groups"]
fn a_defect_is_found_and_shrunk_to_a_file_that_fails_again(
    #[values("slow-election", "parallel-rollout")] defect: &str,
) {
    let (lab, defect) = (Lab::new(), format!("defect={defect}"));
    // Whether a one-way partition deposes a leader depends on which of etcd's streams are up, so what it finds
    // need not fail again.
    let args = ["--set", &defect, "--seed", "1", "--schedules", "8", "--fail-fast", "--exclude", "partition"];
    let found = lab.spawn("explore", "explored", &args).finish().expect(1, "(shrunk, and it failed again)");
    let file = found.out.join("finding-1/scenario.yaml");
    let text = std::fs::read_to_string(&file).unwrap();
    assert!(text.lines().filter(|line| line.starts_with("  - ")).count() <= 4, "{text}");
    // The defect is to blame, and not the schedule.
    lab.run("control", &[file.to_str().unwrap()]).expect(0, "PASS finding-1");
}
