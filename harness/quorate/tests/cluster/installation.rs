//! Installing from each kind of source, and refusing to test anything but the image asked for.

use quorate_evidence::Event;
use rstest::rstest;

use crate::lab::{Lab, etcd_image, file, inventory, kubectl, output};

/// A tag in the engine that a test can rebuild, and that goes with the test.
struct Tag {
    name: String,
    builds: Vec<String>,
}

impl Tag {
    fn new() -> Self {
        Self { name: format!("quorate.test/idler:{}", std::process::id()), builds: Vec::new() }
    }

    fn rebuild(&mut self) -> String {
        let container = output("docker", &["create", &etcd_image()]);
        let id = output(
            "docker",
            &["commit", "--change", &format!("ENV BUILD={}", self.builds.len()), &container, &self.name],
        );
        output("docker", &["rm", &container]);
        self.builds.push(id.clone());
        id
    }
}

impl Drop for Tag {
    fn drop(&mut self) {
        let _ = std::process::Command::new("docker").args(["rmi", "--force"]).args(&self.builds).output();
    }
}

#[test]
#[ignore = "in ci/groups"]
fn a_rebuilt_tag_is_what_runs_or_else_there_is_no_verdict() {
    let (lab, mut tag) = (Lab::new(), Tag::new());
    let run = |name: &str, image: &str| {
        lab.run(
            name,
            &[
                &file("idle.yaml"),
                "--operator",
                &file("charted.yaml"),
                "--keep",
                "--set",
                &format!("image={image}"),
            ],
        )
    };
    tag.rebuild();
    let archive = lab.dir.path().join("old.tar").to_str().unwrap().to_owned();
    output("docker", &["save", "--output", &archive, &tag.name]);
    let first = run("from-an-archive", &archive).expect(0, "PASS idle");
    let placed = kubectl(
        &first.cluster(),
        &["get", "pods", "-n", "idler", "--field-selector=status.phase=Running", "-o", "wide"],
    );
    assert!(placed.contains("-control-plane"), "{placed}");

    // By ID, since the next cluster starts from this one's saved state, and so has its name.
    let nodes =
        || output("docker", &["ps", "--all", "--quiet", &format!("--filter=name={}", first.cluster())]);
    let outdated = nodes();
    assert_eq!(outdated.lines().count(), 2);

    tag.rebuild();
    let second = run("rebuilt", &tag.name).expect(0, "PASS idle");
    let (old, new) = (first.report().environment, second.report().environment);
    assert_eq!(old.images["operator"].name, new.images["operator"].name);
    assert_ne!(old.images["operator"].id, new.images["operator"].id);
    assert!(!nodes().lines().any(|id| outdated.contains(id)), "the outdated cluster was left up");

    // Behind quorate's back, the tag in the node comes to mean the old build again.
    let node = format!("{}-control-plane", new.cluster);
    output("docker", &["cp", &archive, &format!("{node}:/old.tar")]);
    output("docker", &["exec", &node, "ctr", "-n", "k8s.io", "images", "import", "/old.tar"]);
    kubectl(&new.cluster, &["rollout", "restart", "-n", "idler", "deployment/idler"]);
    kubectl(&new.cluster, &["rollout", "status", "-n", "idler", "deployment/idler", "--timeout=2m"]);
    let swapped = run("swapped", &tag.name).expect(2, "the operator is not the image asked for");
    assert!(swapped.said.contains(&old.images["operator"].id));
}

/// The step's own deadline is 10 minutes, which is longer than a test waits.
#[rstest]
#[ignore = "in ci/groups"]
#[case::cannot_be_created(
    "non-root=true",
    "CreateContainerConfigError: container has runAsNonRoot and image will run as root"
)]
#[ignore = "in ci/groups"]
#[case::missing_image("chart-image=quorate.test/none:1", "ErrImageNeverPull")]
#[ignore = "in ci/groups"]
#[case::crash_loop("flag=--no-such-flag", "is in a crash loop, and last exited with code 2")]
fn a_doomed_installation_ends_with_the_pods_own_reason(#[case] setting: &str, #[case] reason: &str) {
    let (lab, before) = (Lab::new(), inventory());
    let run = lab
        .run("doomed", &[&file("idle.yaml"), "--operator", &file("charted.yaml"), "--set", setting])
        .expect(2, reason);
    assert!(run.junit("string(//error/@message)").contains(reason));
    assert_eq!(inventory(), before);
}

#[test]
#[ignore = "in ci/groups"]
fn a_chart_that_ignores_the_image_gives_no_verdict() {
    let (lab, mut tag) = (Lab::new(), Tag::new());
    tag.rebuild();
    let image = format!("image={}", tag.name);
    let args = [
        &file("idle.yaml"),
        "--operator",
        &file("charted.yaml"),
        "--set",
        &image,
        "--set",
        "chart-image=store",
    ];
    lab.run("ignored", &args).expect(2, "the operator is not the image asked for");
}

#[test]
#[ignore = "in ci/groups"]
fn kubernetes_knows_the_operators_kinds_before_the_first_store() {
    // This budget makes Kubernetes look up the kind that owns the pods.
    let run = Lab::new().run("first", &["smoke", "--set", "defect=rebasing-budget"]).expect(0, "PASS smoke");
    for stamped in run.record().events {
        let is_unknown =
            matches!(&stamped.event, Event::Kube(it) if it.message.contains("no matches for kind"));
        assert!(!is_unknown, "{stamped:?}");
    }
}
