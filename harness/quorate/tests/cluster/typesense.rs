//! The scenarios that run on etcd, on Typesense.

use std::collections::{BTreeMap, BTreeSet};

use quorate::evidence::Record;
use quorate::judge::Verdict;
use rstest::rstest;

use crate::effects::replay;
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
#[ignore = "ci/test --full"]
fn an_incident_gives_its_verdict_three_times_out_of_three(
    #[values("smoke", "quorum-recovery", "kubelet-rollout", "expand-online", "expand-offline")]
    scenario: &str,
) {
    let all = run(&Lab::new(), "all", &[scenario, "--repeat", "3"]);
    let runs = all.summary().runs;
    assert_eq!(runs.len(), 3);
    for run in runs {
        let (title, record) = (run.title(), Record::read(&all.out.join(run.title())).unwrap());
        let verdict = |name: &str| run.checks.iter().find(|check| check.name == name).unwrap().verdict;
        // An offline expansion moves every member. A kubelet rollout moves two, and a third if its node is
        // tainted before the next one's loss stops the evictions. A server before 0.25 never gets over a majority.
        let is_old = run.environment.versions["store"].starts_with("Typesense 0.24");
        if is_old && members_that_moved(&record) > record.header.members as usize / 2 {
            assert!(["kubelet-rollout", "expand-offline"].contains(&scenario), "{title}");
            assert_eq!(["quorum", "available", "converges"].map(verdict), [Verdict::Fail; 3], "{title}");
        } else {
            assert_eq!(run.verdict, Verdict::Pass, "{title}");
        }
        if scenario == "expand-offline" {
            assert_eq!(verdict("capacity"), Verdict::Pass, "{title}");
        }
    }
}

/// How many members were seen at more than one address.
fn members_that_moved(record: &Record) -> usize {
    let mut addresses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    replay(record, |state| {
        for pod in state.member_pods() {
            addresses.entry(pod.name.clone()).or_default().extend(pod.ip.clone());
        }
    });
    addresses.values().filter(|seen| seen.len() > 1).count()
}

#[test]
#[ignore = "ci/test --full"]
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
    assert_eq!(stale.with(Verdict::Fail), ["durable", "agree"]);
}
