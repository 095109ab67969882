//! The volume driver: its volumes grow, move, are mounted once, and leave nothing behind.

use std::collections::BTreeSet;
use std::time::Duration;

use quorate_evidence::{Event, Record};
use quorate_judge::Verdict;
use rstest::rstest;

use crate::effects::replay;
use crate::lab::{Lab, file, output};

/// The kernel frees a device a moment after its last user.
pub fn assert_no_devices_are_left() {
    let ours = || output("losetup", &["--all"]).matches("quorate-pvc-").count();
    let freed = (0..100).any(|_| {
        ours() == 0 || {
            std::thread::sleep(Duration::from_millis(100));
            false
        }
    });
    assert!(freed, "{}", output("losetup", &["--all"]));
}

fn stages(record: &Record) -> BTreeSet<&str> {
    record
        .events
        .iter()
        .filter_map(|it| if let Event::Claim(claim) = &it.event { claim.stage.as_deref() } else { None })
        .collect()
}

#[rstest]
#[ignore = "in ci/groups"]
fn both_expansions_pass_five_times_out_of_five(#[values("specimen", "etcd-statefulset")] operator: &str) {
    let lab = Lab::new();
    for (turn, scenario) in (1..=10).zip(["expand-online", "expand-offline"].into_iter().cycle()) {
        let run = lab.run(&turn.to_string(), &[scenario, "--operator", operator, "--keep"]);
        let run =
            run.expect(0, "3 claims have 1024 MiB, and their file systems grew from 448 MiB to 960 MiB");
        let is_online = scenario == "expand-online";
        assert_eq!(run.with(Verdict::Pass).contains(&"undisturbed".to_owned()), is_online);
        assert_eq!(run.said.contains("apart from an excused one"), !is_online);
        assert!(
            stages(&run.record()).is_superset(&["ControllerResizeInProgress", "NodeResizePending"].into())
        );
    }
}

#[test]
#[ignore = "in ci/groups"]
fn an_expansion_between_a_stop_and_a_start_passes_only_if_the_members_stop() {
    let lab = Lab::new();
    let asked = [&file("lone-expansion.yaml"), "--operator", &file("stop-and-start.yaml")];
    lab.run("stopped", &asked).expect(0, "1 claims have 1024 MiB");
    let run = lab.run("running", &[&asked[..], &["--set", "stopped-size=1"]].concat());
    assert_eq!(run.expect(1, "the members did not stop").with(Verdict::Fail), ["capacity"]);
}

#[test]
#[ignore = "in ci/groups"]
fn a_volume_follows_its_member_but_is_never_on_two_nodes() {
    let lab = Lab::new();
    // Its own commands assert which nodes have the volume mounted.
    let run = lab
        .run("fenced", &[&file("fenced-volume.yaml"), "--operator", "etcd-statefulset"])
        .expect(0, "1 passed");
    let (mut nodes, mut identities) = (Vec::new(), BTreeSet::new());
    replay(&run.record(), |state| {
        for (pod, view) in state.answering() {
            nodes.extend(pod.node.clone().filter(|node| nodes.last() != Some(node)));
            identities.insert(view.id.clone());
        }
    });
    assert!(nodes.len() == 4 && identities.len() == 1, "{nodes:?} {identities:?}");
    assert_no_devices_are_left();
}

#[test]
#[ignore = "in ci/groups"]
fn a_fill_that_did_not_show_is_freed_and_blames_no_one() {
    let lab = Lab::new();
    let run = lab
        .run("unseen", &[&file("unseen-fill.yaml"), "--operator", "etcd-statefulset", "--keep"])
        .expect(2, "did not run out of room");
    assert!(run.with(Verdict::Fail).is_empty());
    let list = "ls -A /var/lib/kubelet/pods/*/volumes/kubernetes.io~csi/*/mount";
    for worker in ["worker", "worker2", "worker3"] {
        let files = output("docker", &["exec", &format!("{}-{worker}", run.cluster()), "sh", "-c", list]);
        assert!(files.contains("etcd") && !files.contains("filler"), "{worker}: {files}");
    }
}
