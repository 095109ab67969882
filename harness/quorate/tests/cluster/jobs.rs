//! Runs side by side, and runs that are resumed, give the verdicts of one run after another.

use quorate_judge::{RunReport, Verdict};
use rustix::process::Signal;

use crate::lab::{Lab, Run, inventory};

const SCENARIOS: [&str; 4] = ["kill-all", "leader-kill", "operator-kill", "smoke"];

fn verdicts(run: &Run) -> Vec<(String, String, Verdict)> {
    let each =
        |run: RunReport| run.checks.into_iter().map(move |it| (run.scenario.clone(), it.name, it.verdict));
    run.summary().runs.into_iter().flat_map(each).collect()
}

fn starts(run: &Run) -> Vec<String> {
    run.summary().runs.into_iter().map(|it| it.started).collect()
}

#[test]
#[ignore = "in ci/groups"]
fn two_jobs_and_a_resumed_run_give_the_verdicts_of_one_job() {
    let (lab, before) = (Lab::new(), inventory());
    let profile = lab.edited("specimen", "mine", &[]);
    let start = |name: &str, flags: &[&str]| {
        lab.start(
            name,
            &[&SCENARIOS[..], &["--operator", &profile, "--set", "defect=rebootstrap"], flags].concat(),
        )
    };
    let expected = "3 passed, 1 failed, 0 without a verdict";
    let one = start("one", &["--jobs", "1"]).finish().expect(1, expected);
    assert_eq!(one.report().verdict, Verdict::Fail);

    let two = start("two", &["--jobs", "2"]).finish().expect(1, expected);
    assert_eq!(verdicts(&two), verdicts(&one));
    let runs = two.summary().runs;
    assert_ne!(runs[0].environment.cluster, runs[1].environment.cluster);
    assert!(two.said.find("leader-kill: preparing").unwrap() < two.said.find("FAIL kill-all").unwrap());

    let mut killed = start("resumed", &["--jobs", "2"]);
    killed.until("2 of 4 runs done");
    killed.until("deploying");
    killed.signal(Signal::KILL);
    let first = killed.finish().summary().runs;
    let resumed =
        start("resumed", &["--jobs", "2", "--resume"]).finish().expect(1, "which a killed run had left");
    assert_eq!(verdicts(&resumed), verdicts(&one));
    let second = starts(&resumed);
    let kept = Vec::from_iter(first.iter().zip(&second).map(|(then, now)| then.started == *now));
    assert_eq!(kept, Vec::from_iter(first.iter().map(|then| then.verdict != Verdict::Error)));
    assert!(kept.contains(&true) && kept.contains(&false));

    let again = start("resumed", &["--rerun-failed"]).finish().expect(1, "attempt 1 failed");
    assert!(starts(&again)[0] != second[0] && starts(&again)[1..] == second[1..]);
    assert!(again.out.join("_earlier/2/kill-all/events.jsonl").exists());

    lab.edited("specimen", "mine", &[("args: [specimen]", "args: [specimen, --help]")]);
    start("resumed", &["--resume"]).finish().expect(2, "the profile or a file that they name has changed");
    lab.edited("specimen", "mine", &[("etcd-image: builtin:etcd", "etcd-image: builtin:typesense")]);
    start("resumed", &["--resume"]).finish().expect(2, "the store image has changed");
    assert_eq!(inventory(), before);
}
