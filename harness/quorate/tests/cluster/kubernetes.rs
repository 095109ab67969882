//! Other versions of Kubernetes, and a user's own kind file.

use rstest::rstest;

use crate::lab::{Lab, file, kubectl, output};

#[rstest]
#[ignore = "in ci/groups"]
fn the_incidents_pass_on(#[values("1.29", "1.31", "1.34")] version: &str) {
    let lab = Lab::new();
    let run = lab.run("all", &["incidents", "--kubernetes", version]).expect(0, "5 passed");
    for report in run.summary().runs {
        assert!(report.environment.versions["kubernetes"].starts_with(&format!("v{version}.")), "{report:?}");
    }
}

#[test]
#[ignore = "in ci/groups"]
fn a_kind_file_keeps_its_image_and_volumes_and_a_strangers_pod_refuses_no_drain() {
    let mut lab = Lab::new();
    // Nothing listens there, and the list has an empty item, as `NO_PROXY=$NO_PROXY,localhost` leaves one.
    lab.variables = vec![("HTTPS_PROXY", "http://127.0.0.1:1".into()), ("NO_PROXY", ",localhost".into())];
    let filters = ["--filter=reference=quorate.local/node:1.31-*", "--filter=reference=kindest/node:v1.31*"];
    let images = output("docker", &[&["images", "--quiet"], &filters[..]].concat());
    let kind_file = std::fs::read_to_string(file("users-cluster.yaml")).unwrap();
    std::fs::write(
        lab.dir.path().join("users-cluster.yaml"),
        kind_file.replace("IMAGE", images.lines().next().unwrap()),
    )
    .unwrap();
    let scenario = lab.dir.path().join("strangers-pod.yaml");
    std::fs::copy(file("strangers-pod.yaml"), &scenario).unwrap();

    let run = lab.run("own", &[scenario.to_str().unwrap(), "--keep"]).expect(0, "1 of 1 drains finished");
    let cluster = run.cluster();
    let versions = kubectl(&cluster, &["get", "nodes", "-o", "jsonpath={..kubeletVersion}"]);
    assert!(versions.split(' ').all(|version| version.starts_with("v1.31.")), "{versions}");
    let server = format!("pod/kube-apiserver-{cluster}-control-plane");
    let mounts = kubectl(&cluster, &["get", "-n", "kube-system", &server, "-o", "jsonpath={..mountPath}"]);
    assert!(mounts.contains("/mine") && mounts.contains("/var/log/kubernetes"), "{mounts}");
    assert_eq!(kubectl(&cluster, &["get", "pods", "-n", "default", "-o", "name"]), "pod/stranger");
}
