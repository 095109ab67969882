//! `explore`, as far as it goes without a cluster.

use rstest::rstest;

use crate::quorate;

#[test]
fn a_dry_run_prints_scenarios_that_the_seed_decides() {
    let dir = tempfile::tempdir().unwrap();
    let deal = |seed: &str| quorate(dir.path(), &["explore", "--dry-run", "--seed", seed]);
    let (code, said) = deal("5");
    assert_eq!((code, said.split("---\n").count()), (0, 3), "{said}");
    assert_eq!(deal("5").1, said);
    assert_ne!(deal("6").1, said.replace("--seed 5", "--seed 6"));
    for text in said.split("---\n") {
        std::fs::write(dir.path().join("dealt.yaml"), text).unwrap();
        let (code, said) = quorate(dir.path(), &["validate", "dealt.yaml"]);
        assert_eq!(code, 0, "{said}");
    }
}

#[rstest]
#[case(&["--exclude", "drian"], "data-wipe, dns-outage, drain,")]
#[case(&["--members", "7"], "--members and --cluster")]
#[case(&["--cluster", "three-wokers"], "three-workers")]
#[case(&["--crash-points", "incidents"], "takes one scenario")]
#[case(&["--crash-points", "rolout"], "rollout")]
#[case(&["--crash-points", "rollout", "--operator", "etcd-statefulset"], "installs no operator")]
#[case(&["--crash-points", "scale-up-drain", "--operator", "etcd-io"], "does not promise a disruption budget")]
#[case::no_engine(&["--crash-points", "rollout"], "rollout did not pass by itself")]
#[case::no_engine(&[], "no store can be set up")]
fn what_cannot_be_explored_has_no_verdict(#[case] args: &[&str], #[case] reason: &str) {
    let dir = tempfile::tempdir().unwrap();
    let (code, said) = quorate(dir.path(), &[&["explore"], args].concat());
    assert!(code == 2 && said.contains(reason), "{said}");
}
