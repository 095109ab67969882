//! The main job, and what it leaves in its output folder.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use quorate_evidence::{Answer, Event, Outcome, Purpose, Record};
use quorate_judge::{State, Verdict};

use crate::lab::{Lab, Run, all_text, file, inventory, kubectl, output};

/// Asserts that the leader of the moment was evicted and went, and returns the folder of its logs.
fn evicted_leader(record: &Record) -> String {
    let (mut state, mut leader) = (State::new(3), None);
    for stamped in &record.events {
        state.apply(stamped);
        if matches!(stamped.event, Event::FaultStarted(_)) {
            leader = state.leader().cloned();
        }
    }
    let leader = leader.unwrap();
    let events = || record.events.iter().map(|stamped| &stamped.event);
    assert!(events().any(
        |it| matches!(it, Event::Eviction(it) if it.pod.uid == leader.uid && it.answer == Answer::Accepted)
    ));
    assert!(events().any(|it| matches!(it, Event::PodGone(pod) if pod.uid == leader.uid)));
    format!("{}-{:.8}", leader.name, leader.uid)
}

fn assert_passed_in_full(run: &Run) {
    let skipped = run.report().checks.into_iter().filter(|check| check.verdict == Verdict::Skipped);
    let mut skipped: Vec<String> = skipped.map(|check| check.name).collect();
    skipped.retain(|name| {
        !["no-self-harm", "operator-stable"].contains(&name.as_str())
            || run.report().operator != "etcd-statefulset"
    });
    assert_eq!(
        skipped,
        [
            "one-at-a-time",
            "restored",
            "gate-true",
            "budget-free",
            "reconciles",
            "node-returns",
            "capacity",
            "undisturbed",
            "end-state"
        ]
    );
    assert_eq!(run.junit("count(//testcase)"), run.report().checks.len().to_string());
    assert_eq!(run.junit("count(//failure|//error)"), "0");
    let log = all_text(&run.out.join("smoke/logs").join(evicted_leader(&run.record())));
    assert!(log.contains("received signal; shutting down"), "the deleted pod's log stops short");
}

#[test]
fn smoke_passes_with_client_certificates_and_a_password_and_tells_no_secret() {
    let (lab, before) = (Lab::new(), inventory());
    let mut run = lab.start(
        "tls",
        &["smoke", "--operator", "etcd-statefulset", "--set", "tls=true", "--set", "auth=true"],
    );
    run.until("step 1");
    let secret = |selector: &str, key: &str| {
        let path = format!("--output=jsonpath={{.items[0].data.{key}}}");
        let encoded = kubectl(
            &run.cluster(),
            &["get", "secrets", "-A", &format!("--field-selector=metadata.name={selector}"), &path],
        );
        String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
    };
    let key = secret("store-tls", r"client\.key");
    let secrets = [
        secret("store-auth", "password"),
        secret("quorate-relay", "QUORATE_RELAY_TOKEN"),
        key.lines().nth(1).unwrap().to_owned(),
    ];
    let run = run.finish().expect(0, "PASS smoke on etcd-statefulset");
    assert_passed_in_full(&run);
    assert_eq!(inventory(), before);
    assert!(!lab.dir.path().join("users-kubeconfig").exists());

    let everything = all_text(&run.out) + &run.said;
    assert!(
        everything.contains("\"client-cert-auth\":true") || everything.contains("client-cert-auth = true")
    );
    assert!(everything.contains("enabled authentication"));
    assert!(secrets.iter().all(|secret| secret.len() >= 32 && !everything.contains(secret)));
    assert!(all_text(&run.out.join("smoke/audit.jsonl")).contains(r#""subresource":"eviction""#));

    let environment = run.report().environment;
    assert!(
        ["node", "agent", "store"].iter().all(|role| environment.images[*role].id.starts_with("sha256:"))
    );
    assert!(
        ["kubernetes", "kind", "docker", "store"]
            .iter()
            .all(|program| environment.versions[*program].contains('.'))
    );
    let record = run.record();
    assert_eq!(
        record
            .history
            .iter()
            .filter(|op| op.purpose == Purpose::Preload && op.outcome == Outcome::Ok)
            .count(),
        64
    );

    // Judged again with no engine in reach, the record gives the same reports.
    let again = lab.dir.path().join("again");
    let mut check = lab.command(&["check", run.out.to_str().unwrap(), "--out", again.to_str().unwrap()]);
    assert!(check.env("PATH", "").output().unwrap().status.success());
    for report in ["summary.json", "summary.md", "junit.xml", "report.html"] {
        assert_eq!(all_text(&again.join(report)), all_text(&run.out.join(report)));
    }
}

#[test]
#[ignore = "in ci/groups"]
fn smoke_passes_ten_times_in_a_row_each_on_a_new_cluster() {
    let lab = Lab::new();
    for (turn, operator) in (1..=10).zip(["specimen", "etcd-statefulset"].into_iter().cycle()) {
        assert_passed_in_full(
            &lab.run(&turn.to_string(), &["smoke", "--operator", operator]).expect(0, "PASS smoke"),
        );
    }
}

#[test]
#[ignore = "in ci/groups"]
fn an_outage_of_200_ms_shows_in_the_history() {
    let lab = Lab::new();
    let mut run = lab.start("stall", &[&file("endless-drain.yaml"), "--operator", "etcd-statefulset"]);
    run.until("eviction of");
    let stall = "pid=$(pgrep -x etcd); kill -STOP $pid; sleep 0.2; kill -CONT $pid";
    output("docker", &["exec", &format!("{}-worker", run.cluster()), "sh", "-c", stall]);
    run.until("eviction of");
    run.signal(rustix::process::Signal::TERM);

    let history = run.finish().record().history;
    let mut acknowledged: Vec<u64> =
        history.iter().filter(|op| op.is_acknowledged_write()).map(|op| op.end_ns).collect();
    acknowledged.sort_unstable();
    let mut gaps: Vec<u64> = acknowledged.windows(2).map(|pair| (pair[1] - pair[0]) / 1_000_000).collect();
    gaps.sort_unstable();
    let (usual, longest) = (gaps[gaps.len() / 2], gaps[gaps.len() - 1]);
    assert!(longest >= 190 && longest > 2 * usual, "gaps of {usual} ms as a rule, and {longest} ms at most");
}
