//! Clusters are shared between scenarios and runs, but only as good as new.

use quorate_evidence::Event;

use crate::lab::{Lab, file, kubectl, output};

#[test]
#[ignore = "in ci/groups"]
fn a_kept_cluster_is_used_again_unless_it_has_changed_and_its_volumes_outlive_a_restart() {
    let lab = Lab::new();
    let run = |name: &str, extra: &[&str]| {
        lab.run(name, &[&[&file("idle.yaml"), "--operator", "etcd-statefulset", "--keep"], extra].concat())
            .expect(0, "kept the cluster")
    };
    let first = run("first", &[]).report().environment;
    assert!(!first.reused);

    // What the API server prints of a running store serves as the user's own resource.
    let resource = lab.dir.path().join("mine.yaml");
    let printed =
        kubectl(&first.cluster, &["get", "statefulset", "store", "-n", &first.namespace, "-o", "yaml"]);
    let mine = printed
        .replace(&format!(".{}.svc", first.namespace), "")
        .replace("--data-dir=/data/etcd", "--data-dir=/data/mine");
    std::fs::write(&resource, mine).unwrap();
    let second = run("second", &["--resource", resource.to_str().unwrap()]).report().environment;
    assert!(second.reused && second.cluster == first.cluster && second.namespace != first.namespace);
    assert!(!kubectl(&first.cluster, &["get", "namespaces,persistentvolumes"]).contains(&first.namespace));

    let worker = format!("{}-worker", first.cluster);
    let volume = kubectl(&first.cluster, &["get", "persistentvolumes", "-o", "jsonpath={.items[0].spec}"]);
    let volume: serde_json::Value = serde_json::from_str(&volume).unwrap();
    assert!(volume["nodeAffinity"].to_string().contains(&worker));
    let folder = volume["local"]["path"].as_str().or(volume["hostPath"]["path"].as_str()).unwrap();
    output("docker", &["restart", "--time=0", &worker]);
    assert_eq!(
        output("docker", &["exec", &worker, "stat", "--format=%u", &format!("{folder}/mine/member/snap/db")]),
        "65532"
    );

    let wall = "add table inet wall; add chain inet wall out; add rule inet wall out tcp dport 1 drop";
    output("docker", &["exec", &format!("{}-control-plane", first.cluster), "nft", wall]);
    let third = run("third", &[]);
    assert!(third.said.contains("has the rule wall out") && !third.report().environment.reused);
    // Its replacement comes from the saved state, and so has the same name.
    let control_plane = format!("{}-control-plane", third.report().environment.cluster);
    assert!(!output("docker", &["exec", &control_plane, "nft", "list", "tables"]).contains("wall"));
}

#[test]
#[ignore = "in ci/groups"]
fn the_scenarios_of_one_run_share_a_cluster() {
    let lab = Lab::new();
    let run = lab.run("two", &[&file("two-kills.yaml"), &file("composed.yaml")]).expect(0, "2 passed");
    let runs = run.summary().runs;
    assert_eq!(runs[0].environment.cluster, runs[1].environment.cluster);
    assert!(run.said.contains("because step 3 declares an outage: nothing is expected to come of it"));

    let events = run.record().events;
    let targets: Vec<_> = events
        .iter()
        .filter_map(|it| if let Event::FaultStarted(fault) = &it.event { Some(&fault.target) } else { None })
        .collect();
    assert!(targets.len() == 2 && targets[0] != targets[1], "{targets:?}");
    assert!(runs[0].checks[0].message.contains("apart from an excused one"));
}
