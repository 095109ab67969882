//! `--context`, on a cluster that an earlier run has kept and that stands for someone else's.

use rustix::process::Signal;

use crate::lab::{Lab, kubectl, output};

#[test]
#[ignore = "in ci/groups"]
fn a_run_on_an_existing_cluster_leaves_it_as_it_was_even_when_killed() {
    let lab = Lab::new();
    let made = lab
        .run("make", &["kill-all", "--operator", "etcd-statefulset", "--keep"])
        .expect(0, "kept the cluster");
    let made = made.report().environment;
    let (cluster, context) = (&made.cluster, format!("kind-{}", made.cluster));
    let kubeconfig = output("kind", &["get", "kubeconfig", "--name", cluster]);
    std::fs::write(lab.dir.path().join("users-kubeconfig"), kubeconfig).unwrap();
    // The first store stays, as another tenant.
    let survey = || {
        let tenant = kubectl(cluster, &["get", "pods", "-n", &made.namespace, "-o", "jsonpath={..uid}"]);
        let lasting =
            kubectl(cluster, &["get", "namespaces", "--field-selector=status.phase=Active", "-o", "name"]);
        (tenant, lasting, kubectl(cluster, &["get", "nodes"]).contains("SchedulingDisabled"))
    };
    let before = survey();

    let image = format!("image={}", made.images["store"].name);
    let agent = &made.images["agent"].name;
    let args =
        ["smoke", "kill-all", "--operator", "etcd-statefulset", "--set", &image, "--agent-image", agent];
    let args = [&args[..], &["--context", &context, "--allow-disruption"]].concat();
    lab.run("whole", &args).expect(0, "1 passed, 0 failed, 0 without a verdict, 1 skipped");
    assert_eq!(survey(), before);

    let mut killed = lab.start("killed", &args);
    killed.until("eviction of");
    killed.signal(Signal::KILL);
    killed.finish();
    assert_ne!(survey(), before);
    assert!(lab.command(&["clean", "--spare-kept"]).status().unwrap().success());
    assert_eq!(survey(), before);
}
