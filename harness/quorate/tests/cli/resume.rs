//! `--resume` with no engine, so that no run has a verdict.

use super::*;

const RUN: [&str; 7] = ["run", "smoke", "kill-all", "--repeat", "2", "--out", "out"];

#[rstest]
#[case::another_scenario(&["partition"], "it does not have partition.1")]
#[case::fewer(&["--exclude", "smoke"], "it has smoke.1, which this command does not run")]
#[case::another_seed(&["--seed", "8"], "--seed 7`, and this is")]
#[case::another_value(&["--set", "defect=no-budget"], "defect=no-budget")]
#[case::another_operator(&["--operator", "etcd-statefulset"], "--operator etcd-statefulset")]
#[case::other_timings(&["--stock-timings"], "--stock-timings")]
#[case::a_shard(&["--shard", "1/2"], "which this command does not run")]
fn a_folder_of_another_plan_is_refused_and_left_as_it_was(#[case] more: &[&str], #[case] cause: &str) {
    let dir = tempfile::tempdir().unwrap();
    quorate(dir.path(), &[&RUN[..], &["--seed", "7"]].concat());
    let before = tree(&dir.path().join("out"));
    let (code, said) = quorate(dir.path(), &[&RUN[..], more, &["--resume"]].concat());
    assert!(code == 2 && said.contains("out: cannot be resumed") && said.contains(cause), "{said}");
    assert_eq!(tree(&dir.path().join("out")), before);
}

#[test]
fn runs_without_a_verdict_are_made_again_with_their_seeds_and_say_so() {
    let (dir, resume) = (tempfile::tempdir().unwrap(), [&RUN[..], &["--resume"]].concat());
    let (out, each) = (dir.path().join("out"), |runs: &Value, key: &str| {
        Vec::from_iter(runs["runs"].as_array().unwrap().iter().map(|run| run[key].to_string()))
    });
    // The first attempt of a CI job has the flag too.
    assert!(quorate(dir.path(), &resume).1.contains("4 without a verdict"));
    let first = summary(&out);
    // A kill may leave a record in any state.
    fs::remove_dir_all(out.join("smoke.1")).unwrap();
    fs::write(out.join("smoke.2/run.json"), "{").unwrap();
    for _ in 0..2 {
        assert!(quorate(dir.path(), &resume).1.contains("4 without a verdict"));
    }
    assert_eq!(each(&summary(&out), "seed"), each(&first, "seed"));
    let attempts = each(&summary(&out), "notes").concat().matches("had no verdict").count();
    assert_eq!(attempts, 1 + 1 + 2 + 2);
}

#[test]
fn the_expected_time_follows_the_jobs_and_an_earlier_runs_times() {
    let dir = tempfile::tempdir().unwrap();
    let dry = |flags: &[&str]| quorate(dir.path(), &[&["run", "incidents", "--dry-run"], flags].concat()).1;
    quorate(dir.path(), &["run", "rotation", "--out", "out"]);
    let mut times = summary(&dir.path().join("out"));
    times["runs"][0]["load_seconds"] = 36_000.into();
    fs::write(dir.path().join("times.json"), times.to_string()).unwrap();

    assert!(dry(&["--jobs", "1", "--cores", "2"]).contains(" min, with --jobs 1 on 2 cores"));
    assert!(
        dry(&["--jobs", "9", "--cores", "16", "--times", "times.json"])
            .contains("about 10 h 1 min, with --jobs 5")
    );
    assert!(dry(&["--shard", "2/2", "--times", "times.json"]).contains("1 runs on 1 new"));
    assert!(!dry(&["--shard", "2/2"]).contains("1 runs on 1 new"));
}
