//! The specimen as a chart: upgraded by either Helm, and pulled from a registry that is not always willing.

use rstest::rstest;

use crate::lab::{Lab, etcd_image, file, kubectl, output};
use crate::registry::Registry;

/// The specimen's profile, with its objects in a chart, a placement of its own, and a licence for the cluster.
fn charted(lab: &Lab, chart: &str) -> String {
    let helm = format!(
        "    helm:\n     chart: {chart}\n     value-commands: {{licence.text: [sh, -c, 'echo for-$QUORATE_CLUSTER_ID']}}\n     \
         values:\n      objects:\n"
    );
    let placed = "serviceAccountName: specimen\n              nodeSelector: {kubernetes.io/os: linux}\n              \
                  tolerations: [{key: '{{ values.release }}', operator: Exists}]";
    let edits = [
        ("\nvalues:\n", "\nvalues:\n  release: new\n"),
        ("    objects:\n", &helm),
        ("serviceAccountName: specimen", placed),
    ];
    lab.edited("specimen", "charted", &edits)
}

#[rstest]
#[ignore = "in ci/groups"]
fn upgrade_passes_with(#[values("3", "4")] major: &str) {
    let mut lab = Lab::new();
    let folder = std::env::var(format!("HELM_{major}")).expect("ci/test names the folder of each Helm");
    assert!(output(&format!("{folder}/helm"), &["version", "--short"]).starts_with(&format!("v{major}.")));
    lab.path = format!("{folder}:{}", lab.path);
    let profile = charted(&lab, &file("any-chart"));
    let run = lab.run("upgrade", &["upgrade", "--operator", &profile, "--from", "release=old", "--keep"]);

    let cluster = run.expect(0, "PASS upgrade").cluster();
    let read = |object: &str, path: &str| {
        kubectl(&cluster, &["get", "-n", "specimen-system", object, "-o", &format!("jsonpath={{{path}}}")])
    };
    assert_eq!(
        read("deployment/specimen", "..tolerations[*].key"),
        "new node-role.kubernetes.io/control-plane"
    );
    assert_eq!(
        read("configmap/licence", ".data.text"),
        format!("for-{}", read("namespace/kube-system", ".metadata.uid"))
    );
}

#[test]
#[ignore = "in ci/groups"]
fn smoke_passes_with_images_and_a_chart_from_a_registry_that_refuses_the_first_try() {
    let mut lab = Lab::new();
    let registry = Registry::start(lab.dir.path());
    lab.variables.push(("SSL_CERT_FILE", registry.authority.display().to_string()));
    let folder = lab.dir.path().to_str().unwrap();
    output("helm", &["package", &file("any-chart"), "--destination", folder]);
    output(
        "helm",
        &["push", "--plain-http", &format!("{folder}/any-0.1.0.tgz"), &format!("oci://{}", registry.direct)],
    );
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/node-image/pack");
    let entrypoint = r#"--change='ENTRYPOINT ["/usr/local/bin/quorate"]'"#;
    // Like the released image, it declares no user.
    let agent = format!("bash {pack} {} | docker import {entrypoint} - $0", env!("CARGO_BIN_EXE_quorate"));
    let etcd = format!("docker tag {} $0", etcd_image());
    let [agent, etcd] = [("quorate:1", agent), ("etcd:v3.5.16", etcd)].map(|(name, make)| {
        let script = format!("{make} && docker push $0 && docker rmi $0");
        output("sh", &["-ec", &script, &format!("{}/{name}", registry.direct)]);
        format!("{}/{name}", registry.unwilling)
    });

    let profile = charted(&lab, &format!("oci://{}/any:0.1.0", registry.unwilling));
    let run = lab.run(
        "pulled",
        &["smoke", "--operator", &profile, "--agent-image", &agent, "--set", &format!("etcd-image={etcd}")],
    );
    output("docker", &["rmi", &agent, &etcd]);
    run.expect(0, "PASS smoke");
    assert_eq!(registry.refused(), ["any", "etcd", "quorate"]);
}
