//! The scenarios that run on etcd, on Typesense.

use quorate_judge::Verdict;
use rstest::rstest;

use crate::lab::{Lab, Run, file};
use crate::volumes::assert_no_devices_are_left;

fn run(lab: &Lab, name: &str, args: &[&str]) -> Run {
    lab.run(name, &[args, &["--operator", "typesense-statefulset"]].concat())
}

#[test]
fn its_volumes_grow_under_it_and_leave_no_device() {
    let run = run(&Lab::new(), "grow", &["expand-online"]).expect(0, "this store's reads may be stale");
    let passed = run.with(Verdict::Pass);
    assert!(
        ["durable", "agree", "capacity", "undisturbed"]
            .iter()
            .all(|check| passed.contains(&check.to_string()))
    );
    assert_no_devices_are_left();
}

#[rstest]
#[ignore = "in ci/groups"]
fn an_incident_passes_three_times_out_of_three(
    #[values("smoke", "quorum-recovery", "kubelet-rollout-gated", "expand-online")] scenario: &str,
) {
    run(&Lab::new(), "all", &[scenario, "--repeat", "3"]).expect(0, "3 passed");
}

/// It gives every member a new address, which a server before 0.25 never gets over.
#[test]
#[ignore = "in ci/groups"]
fn an_offline_expansion_costs_the_old_server_its_quorum_three_times_out_of_three() {
    let runs =
        run(&Lab::new(), "all", &["expand-offline", "--repeat", "3"]).expect(1, "3 failed").summary().runs;
    for run in runs {
        assert!(
            run.environment.versions["store"].starts_with("Typesense 0.24"),
            "this needs the packaged server"
        );
        let verdict = |name: &str| run.checks.iter().find(|check| check.name == name).unwrap().verdict;
        assert_eq!(["quorum", "available", "converges"].map(verdict), [Verdict::Fail; 3]);
        assert_eq!(verdict("capacity"), Verdict::Pass);
    }
}

#[test]
#[ignore = "in ci/groups"]
fn lost_documents_and_diverged_members_are_caught() {
    let lab = Lab::new();
    let lost = run(&lab, "lost", &[&file("wipe-all.yaml"), "--keep"])
        .expect(1, "acknowledged writes are missing from");
    assert!(lost.with(Verdict::Fail).contains(&"durable".to_owned()));
    let diverged =
        run(&lab, "diverged", &[&file("forced-peers.yaml"), "--keep"]).expect(1, "led side by side");
    let failed = diverged.with(Verdict::Fail);
    assert!(["one-cluster", "durable"].iter().all(|check| failed.contains(&check.to_string())), "{failed:?}");
    // The server aborts once the member that went its own way meets the others, so its copy may be unreadable.
    assert!(!diverged.with(Verdict::Pass).contains(&"agree".to_owned()));
    // This member is healthy by its own word and by the others'. Only its copy tells.
    let stale = run(&lab, "stale", &[&file("stale-backup.yaml"), "--keep"]).expect(1, "copies differ in");
    // Whether a key was updated for good between the two backups depends on the timing.
    assert_eq!(
        Vec::from_iter(stale.with(Verdict::Fail).into_iter().filter(|it| it != "updates")),
        ["durable", "agree"]
    );
}

#[test]
#[ignore = "in ci/groups"]
fn a_lost_index_fails_updates_alone() {
    let lab = Lab::new();
    let lost = run(&lab, "index", &[&file("lost-index.yaml")]).expect(1, "but a search finds it by nothing");
    assert_eq!(lost.with(Verdict::Fail), ["updates"]);
}
