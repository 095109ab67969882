//! Choosing, repeating and sharding runs, and then merging and comparing them.

use super::*;

fn record(name: &str) -> String {
    format!("{}/../judge/tests/records/cozystack-{name}", env!("CARGO_MANIFEST_DIR"))
}

fn runs(out: &Path) -> Vec<String> {
    let title =
        |run: &Value| format!("{} {} {}", run["scenario"], run["turn"], run["verdict"]).replace('"', "");
    summary(out)["runs"].as_array().unwrap().iter().map(title).collect()
}

const KNOWN: &str = "\
version: 1
known:
  - {scenario: rotation, fails: [quorum-floor, converges, membership, durable], errors: [agree], reason: Issue 12}
";

#[test]
fn the_release_before_the_fix_is_a_regression_and_the_other_way_round_a_fix() {
    let dir = tempfile::tempdir().unwrap();
    let (broken, fixed) = (record("0.5.3"), record("0.5.4"));
    let (code, said) = quorate(dir.path(), &["compare", &fixed, &broken, "--out", "out"]);
    assert!(
        code == 1
            && said
                .contains("regression rotation/quorum-floor: pass -> fail [2 voters left]: the removal of"),
        "{said}"
    );
    assert!(said.contains("worse      rotation/status-true: fail [51 s] -> fail [399 s]"), "{said}");
    let written = |name: &str| fs::read_to_string(dir.path().join("out").join(name)).unwrap();
    assert!(written("compare.md").contains("regression rotation/quorum-floor"));
    assert_eq!(written("compare.xml").matches("<failure").count(), said.matches("regression ").count() + 1);

    let (code, said) = quorate(dir.path(), &["compare", &broken, &fixed]);
    assert!(
        code == 0 && said.contains("fix        rotation/quorum-floor: fail [2 voters left] -> pass"),
        "{said}"
    );

    fs::write(dir.path().join("known.yaml"), KNOWN).unwrap();
    // No list can excuse `no-self-harm`, which the older record lacks, or a failure that has become worse.
    let (_, said) = quorate(dir.path(), &["compare", &fixed, &broken, "--known", "known.yaml"]);
    assert!(said.contains("2 regressions") && said.contains("known      rotation/quorum-floor"), "{said}");
    assert!(said.contains("durable passes, but is listed as a known failure: Issue 12"), "{said}");
}

#[test]
fn a_known_lack_of_a_verdict_is_no_known_failure_and_a_failure_needs_a_baseline() {
    let dir = tempfile::tempdir().unwrap();
    quorate(dir.path(), &["check", &record("0.5.4"), "--out", "new"]);
    let mut baseline = summary(&dir.path().join("new"));
    let checks = baseline["runs"][0]["checks"].as_array_mut().unwrap();
    checks.retain(|check| check["name"] != "status-true");
    fs::write(dir.path().join("old.json"), baseline.to_string()).unwrap();
    for (key, code) in [("errors", 2), ("fails", 0)] {
        let known = format!("version: 1\nknown: [{{scenario: rotation, {key}: [status-true], reason: x}}]");
        fs::write(dir.path().join("known.yaml"), known).unwrap();
        assert_eq!(quorate(dir.path(), &["compare", "old.json", "new", "--known", "known.yaml"]).0, code);
    }
}

#[test]
fn a_run_that_never_began_is_a_regression_and_no_baseline_and_no_known_failure() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("known.yaml"), KNOWN).unwrap();
    assert_eq!(quorate(dir.path(), &["run", "rotation", "--known", "known.yaml", "--out", "void"]).0, 2);
    assert_eq!(summary(&dir.path().join("void"))["runs"][0]["checks"][1]["verdict"], "error");
    quorate(dir.path(), &["run", "smoke", "--out", "other"]);

    let compare = |baseline: &str, candidate: &str| quorate(dir.path(), &["compare", baseline, candidate]);
    assert!(matches!(compare(&record("0.5.4"), "void"), (1, said) if said.contains("pass -> error")));
    assert!(matches!(compare(&record("0.5.4"), "other"), (1, said) if said.contains("pass -> missing")));
    assert!(
        matches!(compare("void", &record("0.5.4")), (2, said) if said.contains("the baseline has no verdict"))
    );
}

#[rstest]
#[case("fails: [qourum], reason: x", "did you mean `quorum`")]
#[case("fails: [quorum], reason: ''", "must not be empty")]
#[case("fails: [durable], bound: {seconds: 5}, reason: x", "no check in `fails` has a size in seconds")]
#[case("fails: [quorum, quorum], reason: x", "listed already")]
fn a_bad_list_of_known_failures_is_refused(#[case] entry: &str, #[case] cause: &str) {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("k.yaml"), format!("version: 1\nknown:\n- {{scenario: smoke, {entry}}}"))
        .unwrap();
    let (code, said) = quorate(dir.path(), &["run", "smoke", "--known", "k.yaml"]);
    assert!(code == 2 && said.contains("k.yaml:3:") && said.contains(cause), "{said}");
}

#[test]
fn shards_merge_into_the_runs_of_the_whole_and_a_missing_one_is_noticed() {
    let dir = tempfile::tempdir().unwrap();
    let run = |out: &str, more: &[&str]| {
        quorate(dir.path(), &[&["run", "incidents", "upgrade", "--out", out], more].concat())
    };
    run("whole", &[]);
    for (out, shard) in [("a", "1/3"), ("b", "2/3"), ("c", "3/3"), ("stranger", "2/2")] {
        run(out, &["--shard", shard]);
    }
    let merge = |dirs: &[&str]| quorate(dir.path(), &[&["merge", "--out", "merged"], dirs].concat());
    assert!(!merge(&["c", "a", "b"]).1.contains("missing"));
    assert_eq!(runs(&dir.path().join("merged")), runs(&dir.path().join("whole")));
    assert!(!fs::read_to_string(dir.path().join("merged/summary.json")).unwrap().contains("never started"));

    assert!(matches!(merge(&["a", "c"]), (2, said) if said.contains("shard 2 is missing")));
    assert!(fs::read_to_string(dir.path().join("merged/junit.xml")).unwrap().contains("never started"));
    assert!(merge(&["a", "a"]).1.contains("is a run of the same scenario"));
    assert!(merge(&["a", "stranger"]).1.contains("a shard of another run"));
    run("other", &["--shard", "2/3", "--set", "defect=no-budget"]);
    assert!(merge(&["a", "other"]).1.contains("a shard of another run"));
    assert!(merge(&["merged"]).1.contains("it is the output folder"));
}

#[test]
fn repeats_are_counted_and_a_fast_failure_or_a_forbidden_skip_is_no_pass() {
    let dir = tempfile::tempdir().unwrap();
    let (_, said) = quorate(dir.path(), &["run", "smoke", "--repeat", "2", "--seed", "7", "--out", "out"]);
    assert!(
        said.contains("smoke.2 on specimen (seed 8)")
            && said.contains("0 of 2 runs failed (0%), 2 had no verdict")
    );
    assert_eq!(runs(&dir.path().join("out")), ["smoke 1 error", "smoke 2 error"]);

    let (_, said) =
        quorate(dir.path(), &["run", "upgrade", "smoke", "--no-skips", "--fail-fast", "--out", "out"]);
    assert!(said.contains("which `--no-skips` forbids") && !said.contains("smoke on specimen"), "{said}");
    assert_eq!(runs(&dir.path().join("out")), ["upgrade null error", "smoke null error"]);
}

#[rstest]
#[case(&["incidents", "--tag", "expand", "--exclude", "expand-offline"], 0, "1 ask for volumes of 1Gi, online\n1 runs on 1 new")]
#[case(&["--filter", "kubelet-roll"], 0, "2 runs on 1 new clusters")]
#[case(&["--tag", "expnad"], 2, "--tag expnad: it matches none")]
#[case(&["smoke", "--shard", "1/2"], 2, "each shard needs one")]
#[case(&["smoke", "--shard", "3/2"], 64, "I from 1 to N")]
#[case(&["smoke", "--context", "staging", "--agent-image", "q"], 64, "--allow-disruption")]
#[case(&["kill-all", "--context", "staging", "--agent-image", "q", "--allow-disruption"], 2, "needs a kind cluster")]
fn a_dry_run_prints_the_plan_and_makes_nothing(#[case] args: &[&str], #[case] code: i32, #[case] text: &str) {
    let dir = tempfile::tempdir().unwrap();
    let (found, said) = quorate(dir.path(), &[&["run", "--dry-run"], args].concat());
    assert!(found == code && said.contains(text), "{said}");
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
}

#[rstest]
fn the_starting_profile_is_valid_and_never_overwritten(#[values("mine", "null", "true", "no")] name: &str) {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(quorate(dir.path(), &["init", name]).0, 0);
    assert_eq!(
        quorate(dir.path(), &["validate", &format!("{name}.yaml")]),
        (0, format!("{name}.yaml: valid profile {name}\n"))
    );
    assert!(matches!(quorate(dir.path(), &["init", name]), (2, said) if said.contains("exists")));
    assert_eq!(quorate(dir.path(), &["init", "../mine"]).0, 2);
    assert!(quorate(dir.path(), &["completions", "bash"]).1.contains("--allow-disruption"));
}
