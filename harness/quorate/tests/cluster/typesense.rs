//! The scenarios that run on etcd, on Typesense.

use quorate::judge::Verdict;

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

#[test]
#[ignore = "ci/test --full"]
fn the_incidents_give_their_verdicts_three_times_out_of_three() {
    let lab = Lab::new();
    for turn in 1..=3 {
        for scenario in ["smoke", "quorum-recovery", "kubelet-rollout", "expand-online"] {
            run(&lab, &format!("{scenario}-{turn}"), &[scenario, "--keep"]).expect(0, "1 passed");
        }
        // Every pod gets another address, which a server before 0.25 never gets over.
        let offline = run(&lab, &format!("expand-offline-{turn}"), &["expand-offline", "--keep"]);
        let is_old = offline.report().environment.versions["store"].starts_with("Typesense 0.24");
        assert_eq!(offline.with(Verdict::Fail).contains(&"converges".to_owned()), is_old);
        assert!(offline.with(Verdict::Pass).contains(&"capacity".to_owned()));
    }
}

#[test]
#[ignore = "ci/test --full"]
fn lost_documents_and_diverged_members_are_caught() {
    let lab = Lab::new();
    let lost = run(&lab, "lost", &[&file("wipe-all.yaml"), "--keep"])
        .expect(1, "acknowledged writes are missing from");
    assert!(lost.with(Verdict::Fail).contains(&"durable".to_owned()));
    let diverged =
        run(&lab, "diverged", &[&file("forced-peers.yaml"), "--keep"]).expect(1, "the voters' copies differ");
    assert!(diverged.with(Verdict::Fail).contains(&"one-cluster".to_owned()));
}
