//! Every way for a run to end leaves reports, and nothing else.

use std::collections::BTreeSet;

use quorate_judge::Verdict;
use rustix::process::Signal;

use crate::lab::{Lab, Run, file, inventory, kubectl};

fn start_endless_drain(lab: &Lab, name: &str) -> Run {
    lab.start(name, &[&file("endless-drain.yaml"), &file("idle.yaml"), "--operator", "etcd-statefulset"])
}

fn assert_no_verdicts(run: &Run) {
    let summary = run.summary();
    assert_eq!(summary.runs.iter().map(|run| run.verdict).collect::<Vec<_>>(), [Verdict::Error; 2]);
    assert_eq!(run.junit("count(//testcase[not(error)])"), "0");
    assert!(run.junit("string(//testcase[@name='idle/quorum']/error/@message)").contains("never started"));
}

#[test]
fn sigterm_in_mid_drain_and_kill_9_beside_it_leave_reports_and_nothing_else() {
    let (lab, before) = (Lab::new(), inventory());
    let mut survivor = start_endless_drain(&lab, "terminated");
    survivor.until("eviction of");
    let with_survivor = inventory();

    let mut victim = start_endless_drain(&lab, "killed");
    victim.until("eviction of");
    victim.signal(Signal::KILL);
    let victim = victim.finish();
    let left = inventory();
    let kinds: BTreeSet<&str> =
        left.difference(&with_survivor).map(|it| it.split(' ').next().unwrap()).collect();
    assert_eq!(kinds, BTreeSet::from(["container", "network", "volume"]));
    assert!(lab.clean().contains(&format!("left {} alone", survivor.cluster())));
    assert_eq!(inventory(), with_survivor);

    assert_no_verdicts(&victim);
    let check = lab.command(&["check", victim.out.to_str().unwrap()]).output().unwrap();
    assert_eq!(check.status.code(), Some(2));
    let said = String::from_utf8(check.stdout).unwrap();
    assert!(said.contains("the record stops short") && said.contains("during step 2 (drain"), "{said}");

    assert!(kubectl(&survivor.cluster(), &["get", "nodes"]).contains("SchedulingDisabled"));
    survivor.signal(Signal::TERM);
    let survivor = survivor.finish().expect(143, "interrupted by SIGTERM");
    assert_no_verdicts(&survivor);
    assert_eq!(inventory(), before);
    assert_eq!(lab.clean(), "nothing to remove\n");
}

#[test]
#[ignore = "in ci/groups"]
fn a_passed_deadline_is_an_error_and_a_pause_holds_the_fault_until_a_signal() {
    let lab = Lab::new();
    let args = [&file("overdue.yaml"), "--operator", "etcd-statefulset", "--keep", "--pause-on-failure"];
    let mut run = lab.start("overdue", &args);
    let paused = run.until("paused with the faults held");
    assert!(paused.contains("kubectl --kubeconfig"));
    assert!(run.junit("string(//error/@message)").contains("the scenario's deadline of 3s"));
    assert!(kubectl(&run.cluster(), &["get", "nodes"]).contains("SchedulingDisabled"));

    run.signal(Signal::INT);
    let run = run.finish().expect(130, "kept the cluster");
    assert!(!kubectl(&run.cluster(), &["get", "nodes"]).contains("SchedulingDisabled"));
}

#[test]
#[ignore = "in ci/groups"]
fn a_failed_check_pauses_before_the_heal() {
    let lab = Lab::new();
    let mut run = lab.start("paused", &["second-drain", "--set", "defect=no-budget", "--pause-on-failure"]);
    run.until("paused with the faults held");
    assert_eq!(run.report().checks[0].verdict, Verdict::Fail);
    assert_eq!(kubectl(&run.cluster(), &["get", "nodes"]).matches("SchedulingDisabled").count(), 2);
}
