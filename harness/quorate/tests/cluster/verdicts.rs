//! Subjects whose members are sound and whose application is not served, and the other way round.

use std::fs;

use quorate_judge::Verdict;

use crate::lab::{Lab, Run, file, output};

const DEAD_SERVICE: &str = "extras:
  - apiVersion: v1
    kind: Service
    metadata: {name: clients}
    spec: {selector: {app: nothing-has-this-label}, ports: [{port: 2379}]}
";

/// Runs a scenario on `etcd-statefulset` with these edits to its profile.
fn run_edited(lab: &Lab, name: &str, scenario: &str, edits: &[(&str, &str)]) -> Run {
    lab.run(name, &[scenario, "--operator", &lab.edited_profile(name, edits), "--keep"])
}

#[test]
#[ignore = "in ci/groups"]
fn a_statefulset_is_judged_by_what_its_application_sees() {
    let lab = Lab::new();
    let run = run_edited(&lab, "one-node", "graceful-reboot", &[("podAntiAffinity:", "podAffinity:")]);
    let failed = run.expect(1, "excused: 0 s").with(Verdict::Fail);
    assert!(
        ["quorum", "placement", "available"].iter().all(|it| failed.contains(&it.to_string())),
        "{failed:?}"
    );

    let edits = [("extras:\n", DEAD_SERVICE), ("  data: /data\n", "  data: /data\n  service: clients\n")];
    for (name, edits) in [("named-service", &edits[..]), ("unnamed-service", &edits[..1])] {
        let run = run_edited(&lab, name, "smoke", edits).expect(1, "writes through clients");
        assert_eq!(run.with(Verdict::Fail), ["service"]);
    }

    let edit = (
        "podManagementPolicy: Parallel\n",
        "podManagementPolicy: Parallel\n    updateStrategy: {type: OnDelete}\n",
    );
    let run =
        run_edited(&lab, "ignored-rollout", "rollout", &[edit]).expect(1, "the rollout had not finished");
    assert_eq!((run.with(Verdict::Fail), run.with(Verdict::Error)), (vec!["reconciles".to_owned()], vec![]));

    let run = run_edited(&lab, "node-off", &file("node-off.yaml"), &[]).expect(0, "PASS node-off");
    assert!(run.with(Verdict::Pass).contains(&"status-true".to_owned()));
}

#[test]
#[ignore = "in ci/groups"]
fn the_clients_wait_until_a_stand_in_service_works() {
    let lab = Lab::new();
    let run = lab.run("stand-in", &["smoke", "--operator", "etcd-statefulset"]);
    let history = run.expect(0, "quorate-clients was made to stand in").record().history;
    let first = history.iter().filter(|op| op.via_service).min_by_key(|op| op.start_ns).unwrap();
    assert_eq!(first.error, None);
}

#[test]
#[ignore = "in ci/groups"]
fn a_rotation_tests_the_budget_of_a_store_of_three_too() {
    let lab = Lab::new();
    let images = output("docker", &["images", "--format", "{{.Repository}}:{{.Tag}}"]);
    let image = images.lines().find(|it| it.contains("/etcd") && it.contains(":v3.")).unwrap();
    let run = |defect: &str| {
        let path = lab.dir.path().join("resource.yaml");
        let spec = format!("{{members: 3, storage: memory, image: '{image}', defect: {defect}}}");
        let kind = "apiVersion: specimen.quorate.test/v1\nkind: EtcdCluster";
        fs::write(&path, format!("{kind}\nmetadata: {{name: mine}}\nspec: {spec}\n")).unwrap();
        lab.run(
            defect,
            &[
                "rotation",
                "--resource",
                path.to_str().unwrap(),
                "--set",
                &format!("etcd-image={image}"),
                "--keep",
            ],
        )
    };
    run("none").expect(0, "a budget blocked 2, as allowed");
    run("rebasing-budget").expect(1, "left 1 live voters, fewer than a majority of the declared 3");
}
