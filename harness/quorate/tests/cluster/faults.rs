//! Each fault takes hold and is undone, and one that does not is no verdict.

use quorate_evidence::{Answer, Disruption, Event, Record, run_name};
use quorate_judge::Verdict;
use quorate_plan::action::FaultSpec;
use quorate_plan::{Timings, select};
use rstest::rstest;

use crate::effects::{SECOND, faults, replay, when};
use crate::lab::{Lab, Run, file, inventory, kubectl, output};

#[test]
fn every_fault_takes_hold_and_is_undone() {
    let files = [1, 2, 3, 4].map(|part| file(&format!("every-fault-{part}.yaml")));
    let scenarios = select(&files).unwrap();
    for key in FaultSpec::KEYS {
        assert!(scenarios.iter().any(|it| it.tags.contains(*key)), "no test injects {key}");
    }
    let lab = Lab::new();
    let run = lab.run("all", &[&files[0], &files[1], &files[2], "--from", "defect=rebasing-budget"]);
    let run = run.expect(0, "3 passed");
    assert_faults_took_hold(&run);
}

#[test]
fn so_do_those_of_the_api_proxy() {
    let lab = Lab::new();
    let run = lab.run("proxied", &[&file("every-fault-4.yaml")]).expect(0, "1 passed");
    let logs = walkdir::WalkDir::new(run.out.join("every-fault-4/logs")).into_iter();
    let mut logs = logs.filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok());
    assert!(logs.any(|log| log.contains("quorate has lost the answer")));

    // The audit log still names the operator's pod, and has nothing of it after the write at which it was killed.
    let record = Record::read(&run.out.join("every-fault-4")).unwrap();
    let killed = faults(&record).into_iter().find(|it| it.fault.kind == "operator-kill").unwrap().fault;
    let audit = std::fs::read_to_string(run.out.join("every-fault-4/audit.jsonl")).unwrap();
    let entries = audit.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let mut own =
        entries.filter(|it| it["user"]["extra"]["authentication.kubernetes.io/pod-name"][0] == killed.target);
    let last = own.next_back().unwrap();
    assert!(last["verb"] == "create" && last["objectRef"]["resource"] == "pods", "{last}");
    assert_faults_took_hold(&run);
}

#[test]
#[ignore = "in ci/groups"]
fn a_drain_spares_a_replacement_and_a_restarted_node_still_keeps_packets_in() {
    let lab = Lab::new();
    let run = lab.run("replaced", &[&file("replaced-meanwhile.yaml"), "--operator", "etcd-statefulset"]);
    let run = run.expect(0, "printed: running | unreachable 10.244.0.0/16");
    let answer = |event: Event| if let Event::Eviction(it) = event { Some(it.answer) } else { None };
    let answers: Vec<Answer> = run.record().events.into_iter().filter_map(|it| answer(it.event)).collect();
    assert!(!answers.is_empty() && answers.iter().all(|it| *it == Answer::Budget), "{answers:?}");
}

pub fn assert_faults_took_hold(run: &Run) {
    // The survey before each reuse is what shows that nothing of a fault was left.
    assert!(!run.said.contains("replacing quorate-"));
    for report in run.summary().runs.iter().filter(|it| it.verdict != Verdict::Skipped) {
        let record = Record::read(&run.out.join(run_name(&report.scenario, report.turn, None))).unwrap();
        println!("the faults of {}", report.scenario);
        faults(&record).iter().for_each(|held| held.assert_took_hold(&record));
    }
}

/// The suite, in the groups that share a cluster. The largest is halved.
#[rstest]
#[case::three_workers("three-workers", Timings::Stock, "1/2")]
#[case::five_workers("five-workers", Timings::Stock, "1/1")]
#[case::short_timings("five-workers", Timings::Short, "1/1")]
#[case::three_zones("three-zones", Timings::Stock, "1/1")]
#[case::volumes("three-workers", Timings::Short, "1/1")]
#[case::three_workers("three-workers", Timings::Stock, "2/2")]
#[ignore = "in ci/groups"]
fn conformance_passes_on_the_specimen(#[case] cluster: &str, #[case] timings: Timings, #[case] shard: &str) {
    let suite = select(&["conformance".to_owned()]).unwrap();
    let group = suite.iter().filter(|it| it.cluster.name == cluster && it.timings == timings);
    let args = Vec::from_iter(group.map(|it| it.name.as_str()).chain(["--shard", shard]));
    let lab = Lab::new();
    assert_faults_took_hold(&lab.run("suite", &args).expect(0, " 0 failed"));
}

struct Rollout {
    batches: usize,
    gravest: Disruption,
    /// The time of each pod's eviction.
    evictions: Vec<u64>,
    pods: usize,
    record: Record,
}

fn roll_out(lab: &Lab, scenario: &str, turn: u32) -> Rollout {
    let run: Run = lab.run(&format!("{scenario}-{turn}"), &[scenario, "--keep"]).expect(0, "1 passed");
    let passed =
        |name: &str| run.report().checks.iter().any(|it| it.name == name && it.verdict == Verdict::Pass);
    assert!(["quorum", "durable", "converges", "node-returns", "no-self-harm"].into_iter().all(passed));
    assert!(run.said.contains("node-monitor-grace-period 12s") && run.said.contains("through its Service"));

    let record = run.record();
    let batches = faults(&record).iter().inspect(|held| held.assert_took_hold(&record)).count();
    let first = when(&record, |it| matches!(it, Event::FaultStarted(_))).unwrap();
    let (mut gravest, mut evicted, mut pods) = (Disruption::Normal, std::collections::BTreeMap::new(), 0);
    replay(&record, |state| {
        gravest = gravest.max(state.nodes().disruption());
        pods = if state.now() <= first { state.pods().count() } else { pods };
        for pod in state.pods().filter(|pod| pod.is_taint_evicted()) {
            evicted.entry(pod.uid.clone()).or_insert(state.now());
        }
    });
    Rollout { batches, gravest, evictions: evicted.into_values().collect(), pods, record }
}

fn assert_ungated_reaches_full_disruption(lab: &Lab, turn: u32) {
    let Rollout { batches, gravest, evictions, pods, record } = roll_out(lab, "kubelet-rollout", turn);
    assert_eq!((batches, gravest), (3, Disruption::Full));
    assert!((1..pods).contains(&evictions.len()), "{} of {pods} pods were evicted", evictions.len());
    let full = when(&record, |it| matches!(it, Event::Disruption { mode: Disruption::Full, .. })).unwrap();
    let healed = when(&record, |it| matches!(it, Event::FaultHealed(_))).unwrap();
    assert!(healed > full + 10 * SECOND && !evictions.iter().any(|at| (full..healed).contains(at)));
    assert!(when(&record, |it| matches!(it, Event::Service { error: Some(_) })).is_some());
}

#[test]
#[ignore = "in ci/groups"]
fn both_kubelet_rollouts_hold_five_times_out_of_five() {
    let lab = Lab::new();
    for turn in 1..=5 {
        assert_ungated_reaches_full_disruption(&lab, turn);
        let Rollout { batches, gravest, record, .. } = roll_out(&lab, "kubelet-rollout-gated", turn);
        assert_eq!((batches, gravest), (1, Disruption::Normal));
        assert!(
            when(&record, |it| matches!(it, Event::Note(it) if it.contains("after batch 1 of 3"))).is_some()
        );
    }
}

#[test]
#[ignore = "in ci/groups"]
fn a_users_own_faults_are_held_and_undone_or_else_give_no_verdict() {
    let lab = Lab::new();
    let run = |name: &str| {
        lab.run(name, &[&file(&format!("{name}.yaml")), "--operator", "etcd-statefulset", "--keep"])
    };

    // Its own commands assert what is there at each moment.
    let own = run("own-faults").expect(0, "1 passed");
    let kinds: Vec<String> = faults(&own.record()).iter().map(|held| held.fault.kind.clone()).collect();
    assert!(["apply", "patch", "run"].iter().all(|kind| kinds.contains(&kind.to_string())), "{kinds:?}");

    // With no peer to lose, the member serves on.
    run("idle-partition").expect(2, "the fault did not take hold: store-0 was not seen to lose its peers");

    let broken = run("broken-undo").expect(2, "could not undo every fault: `false` failed");
    let environment = broken.report().environment;
    assert!(
        !kubectl(&environment.cluster, &["get", "configmaps", "-n", &environment.namespace])
            .contains("before")
    );
    let worker = format!("{}-worker", environment.cluster);
    assert!(!output("docker", &["exec", &worker, "ls", "/run"]).contains("after-the-broken-one"));
    assert_eq!(lab.command(&["clean"]).output().unwrap().status.code(), Some(2));
    assert!(lab.command(&["clean", "--give-up"]).output().unwrap().status.success());
    assert_eq!(lab.clean(), "nothing to remove\n");
}

#[test]
fn a_reboot_has_no_verdict_and_no_cluster_where_dbus_cannot_be_added() {
    let (lab, before) = (Lab::new(), inventory());
    let shell_alone = "tar -ch /bin/sh /bin/sleep $(ldd /bin/sh | grep -o '/[^ ]*') | docker import -";
    let image = output("sh", &["-c", shell_alone]);
    let run = lab.run("no-apt", &["graceful-reboot", "--node-image", &image]);
    output("docker", &["rmi", &image]);

    let run = run.expect(2, "apt-get: not found");
    assert_eq!(run.report().verdict, Verdict::Error);
    assert!(
        run.said.contains("Give a --node-image that has it") && !run.said.contains("creating the cluster")
    );
    assert_eq!(inventory(), before);
}
