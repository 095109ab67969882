//! Nodes share the files of their images, but only where that changes none of them.

use rstest::rstest;

use crate::lab::{Lab, Run, etcd_image, file, output};

const UNSHARED: &str = "the nodes cannot share";

fn in_worker(run: &Run, script: &str) -> String {
    output("docker", &["exec", &format!("{}-worker", run.cluster()), "sh", "-ec", script])
}

#[test]
#[ignore = "in ci/groups"]
fn a_worker_unpacks_neither_kubernetes_nor_the_store() {
    let lab = Lab::new();
    let run = lab.run("shared", &[&file("idle.yaml"), "--keep"]).expect(0, "PASS idle");
    let large = in_worker(&run, "pgrep -x etcd >/dev/null; find /var/lib/containerd -size +10M");
    assert_eq!(large, "");
}

#[rstest]
#[ignore = "in ci/groups"]
#[case::of_a_file(".wh.file")]
#[ignore = "in ci/groups"]
#[case::of_a_folders_content(".wh..wh..opq")]
fn a_file_that_a_layer_deletes_does_not_come_back(#[case] mark: &str) {
    let lab = Lab::new();
    let archive = lab.dir.path().join("etcd.tar").to_str().unwrap().to_owned();
    output(&file("with-deletion"), &[&etcd_image(), &archive, mark]);
    let args = [&file("idle.yaml"), "--keep", "--set", &format!("etcd-image={archive}")];
    let run = lab.run("unshared", &args).expect(0, UNSHARED);
    assert_eq!(in_worker(&run, "cd /proc/$(pgrep -x etcd)/root; find old"), "old");
}
