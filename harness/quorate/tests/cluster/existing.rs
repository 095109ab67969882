//! `--context`, on a cluster that an earlier run has kept and that stands for someone else's.

use rustix::process::Signal;

use crate::lab::{Lab, file, kubectl, output};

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

#[test]
#[ignore = "in ci/groups"]
fn volumes_grow_on_an_existing_cluster_whose_driver_refuses_what_it_cannot_do() {
    let lab = Lab::new();
    let scenario = ["expand-online", "--operator", "etcd-statefulset"];
    let made = lab.run("make", &[&scenario[..], &["--keep"]].concat()).expect(0, "kept the cluster");
    let made = made.report().environment;
    let (cluster, context) = (&made.cluster, format!("kind-{}", made.cluster));
    let (kubeconfig, objects) = (lab.dir.path().join("users-kubeconfig"), file("tenants-storage.yaml"));
    std::fs::write(&kubeconfig, output("kind", &["get", "kubeconfig", "--name", cluster])).unwrap();
    output("kubectl", &["--kubeconfig", kubeconfig.to_str().unwrap(), "apply", "--filename", &objects]);

    let (image, agent) = (format!("image={}", made.images["store"].name), &made.images["agent"].name);
    let theirs = ["--context", &context, "--allow-disruption", "--storage-class", "tenants"];
    let args = [&scenario[..], &theirs, &["--set", &image, "--agent-image", agent]].concat();
    lab.run("theirs", &args)
        .expect(0, "3 claims have 1024 MiB, and their file systems grew from 448 MiB to 960 MiB");

    let events =
        kubectl(cluster, &["get", "events", "-n", "default", "--field-selector=reason=ProvisioningFailed"]);
    assert!(
        events.contains("not support a dataSource") && events.contains("not support the volumeMode"),
        "{events}"
    );
    let phases = kubectl(cluster, &["get", "pvc", "-n", "default", "-o", "jsonpath={..phase}"]);
    assert_eq!(phases, "Pending Pending");
}
