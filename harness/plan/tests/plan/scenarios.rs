//! The scenario format.

use std::time::Duration;

use quorate_plan::action::FaultSpec;
use quorate_plan::{Action, NodeTarget, Role, Storage, validate};
use rstest::rstest;

use super::*;

#[test]
fn defaults_are_filled_in() {
    let text = "steps:\n- drain: {node: {hosting: leader}}\n- pod-kill: {member: all}\n- settle: [leader]";
    let scenario = Folder::new().scenario(text).unwrap();
    assert_eq!((scenario.members, scenario.storage, scenario.preload), (3, Storage::Persistent, 0));
    assert_eq!((scenario.cluster.name.as_str(), scenario.cluster.workers), ("three-workers", 3));
    assert_eq!(scenario.deadline, Duration::from_secs(900));
    let actions: Vec<_> = scenario.steps.into_iter().map(|step| step.action).collect();
    let [
        Action::Fault(FaultSpec::Drain(drain)),
        Action::Fault(FaultSpec::PodKill(kill)),
        Action::Settle(settle),
    ] = &actions[..]
    else {
        panic!("{actions:?}")
    };
    assert_eq!((drain.node.clone(), drain.grace_period), (NodeTarget::Hosting(Role::Leader), None));
    assert!(!drain.may_block && !drain.force && drain.ignore_daemonsets && drain.delete_emptydir_data);
    let waits = [drain.timeout.0, kill.timeout.0, settle.timeout];
    assert_eq!(waits.map(|time| time.as_secs()), [60, 30, 120]);
}

#[rstest]
#[case("", 360)]
#[case(", timeout: 5s", 0)]
fn a_wait_with_no_timeout_outlasts_the_recovery_that_a_profile_allows(
    #[case] timeout: &str,
    #[case] seconds: u64,
) {
    let scenario = Folder::new().scenario(&format!("steps: [{{settle: [healthy]{timeout}}}]")).unwrap();
    let Action::Settle(settle) = &scenario.steps[0].action else { panic!("{scenario:?}") };
    assert_eq!(settle.at_least(Duration::from_secs(360)).as_secs(), seconds);
}

#[test]
fn nested_steps_are_numbered_and_described() {
    let text = "\
steps:
  - drain: {node: {hosting: leader}}
  - outage: all are killed
    steps:
      - parallel: [{pod-kill: {member: majority}}, {drain: {node: {worker: 2}}}]
  - repeat: 2
    steps: [{hold: 1m 30s}, {settle: [healthy, budget], timeout: 5s}]
  - heal: all";
    fn flatten(steps: &[quorate_plan::Step], lines: &mut Vec<String>) {
        for step in steps {
            lines.push(format!("{} {step}", step.id));
            if let Action::Sequence { steps, .. } | Action::Parallel(steps) | Action::Outage { steps, .. } =
                &step.action
            {
                flatten(steps, lines);
            }
        }
    }
    let mut lines = Vec::new();
    flatten(&Folder::new().scenario(text).unwrap().steps, &mut lines);
    let expected = [
        "1 drain the node hosting the leader",
        "2 expect an outage: all are killed",
        "2.1 run 2 steps in parallel",
        "2.1.1 kill a majority",
        "2.1.2 drain worker 2",
        "3 run 2 steps 2 times",
        "3.1 hold for 1m 30s",
        "3.2 settle: healthy, budget",
        "4 heal all faults",
    ];
    assert_eq!(lines, expected);
}

#[rstest]
#[case("1MiB", 1 << 20)]
#[case("512Ki", 512 << 10)]
#[case("10MB", 10_000_000)]
#[case("1.5 KiB", 1536)]
#[case("1GiB", 1 << 30)]
#[case("0", 0)]
fn sizes_are_read(#[case] text: &str, #[case] bytes: u64) {
    let scenario = Folder::new().scenario(&format!("store: {{preload: {text}}}\nsteps: [{{hold: 1s}}]"));
    assert_eq!(scenario.unwrap().preload, bytes);
}

/// The step is on line 5.
#[rstest]
#[case("drian: {node: {hosting: leader}}", "5:5", "unknown key `drian`", "drain")]
#[case("drain: {node: {hosting: leeder}}", "5:29", "unknown value `leeder`", "leader")]
#[case("drain: {node: {hostin: leader}}", "5:20", "`hostin`", "hosting")]
#[case("drain: {node: hosting}", "5", "expected `{hosting: ...}`", "")]
#[case("drain:\n      node: {worker: 1}\n      may_block: true", "7:7", "`may_block`", "may-block")]
#[case("drain: {node: {worker: 1}, force: 'yes'}", "5", "expected `true` or `false`", "")]
#[case("drain: {node: {worker: 7}}", "5:28", "there is no worker 7", "worker: 3")]
#[case("drain: {node: {worker: 0}}", "5", "there is no worker 0", "worker: 1")]
#[case("drain:", "5", "missing key `node`", "")]
#[case("hold: 5", "5:11", "needs a unit", "5s")]
#[case("hold: 5 secnds", "5", "is not a duration", "5s")]
#[case("hold: -5s", "5", "is not a duration", "")]
#[case("hold: 0s", "5", "at least 1ms", "")]
#[case("hold: 25h", "5", "at most 24h", "")]
#[case("hold: 99999999999999999999999h", "5", "at most 24h", "")]
#[case("hold: 15m", "3", "cannot end within the deadline of 15m", "")]
#[case("heal: al", "5", "unknown value `al`", "all")]
#[case("heal: {all: true}", "5", "this word alone", "")]
#[case("settle: [helthy]", "5", "`helthy`", "healthy")]
#[case("settle: healthy", "5", "expected a list", "")]
#[case("settle: []", "5", "nothing to wait for", "settle: [healthy]")]
#[case("operator-kill: {after: {verb: patch}}", "5", "`patch`", "")]
#[case("operator-kill: {after: {resource: Pod}}", "5", "not a plural in lower case", "")]
#[case("operator-kill: {after: {nth: 0}}", "5", "nonzero", "")]
#[case("lost-answer: {after: {changes: spec.replicas}}", "5", "JSON pointer", "")]
#[case("lost-answer: {after: {changes: /a/b/c/d}}", "5", "one to three keys", "")]
#[case("lost-answer: {after: {changes: /spec/phase, to: Done}}", "5", "directly in the status", "")]
#[case("lost-answer: {after: {to: Done}}", "5", "directly in the status", "")]
#[case("lost-answer: {after: {verb: delete, changes: /spec}}", "5", "only an update", "")]
#[case("stale-watch: {resource: statefulsets.apps}", "5", "no group", "")]
#[case("{}", "5", "no action", "")]
#[case("hold: 1s\n    heal: all", "5", "has `hold` and `heal`", "")]
#[case("hold: 1s\n    hold: 2s", "6:5", "duplicate key `hold`", "")]
#[case("hold: 1s\n    timeout: 2s", "6", "beside `settle` or `when` only", "")]
#[case("hold: 1s\n    repeat: 2", "6", "needs `steps`", "")]
#[case("outage: why", "5", "needs `steps`", "")]
#[case("{outage: ' ', steps: [{hold: 1s}]}", "5", "must not be empty", "")]
#[case("parallel: []", "5", "at least one step", "")]
#[case("{repeat: 0, steps: [{heal: all}]}", "5", "from 1 to 1000", "")]
#[case("{repeat: 1001, steps: [{heal: all}]}", "5", "from 1 to 1000", "")]
#[case("{repeat: 999, steps: [{repeat: 999, steps: [{heal: all}]}]}", "5", "more than 10000 steps", "")]
#[case(&format!("{}{{hold: 1s}}{}", "{steps: [".repeat(9), "]}".repeat(9)), "5", "more than 8 deep", "")]
#[case("hold: !seconds 5", "5", "tags are not supported", "")]
#[case("hold: 1s: 2", "5", "not valid YAML", "")]
#[case("\"a\\nb\\e[2J\": 1", "5", "`a\\nb\\u{1b}[2J`", "")]
fn a_bad_step_is_refused(
    #[case] step: &str,
    #[case] at: &str,
    #[case] cause: &str,
    #[case] suggestion: &str,
) {
    let error = Folder::new().scenario(&format!("steps:\n  - hold: 1s\n  - {step}\n")).unwrap_err();
    assert_refused(&error, &format!("s.yaml:{at}"), cause, suggestion);
}

/// The setting is on line 6, after steps that aim at a follower and a minority.
#[rstest]
#[case("store: {members: 1}", 4, "no follower", "leader")]
#[case("store: {members: 2}", 5, "no minority", "follower")]
#[case("store: {members: 5}", 6, "`three-workers` has 3", "cluster: five-workers")]
#[case("store: {members: 0}", 6, "1 to 9 members", "")]
#[case("store: {members: 10}", 6, "1 to 9 members", "")]
#[case("store: {members: three}", 6, "in `members`: expected a whole number, but found text", "")]
#[case("store: {storage: memroy}", 6, "`memroy`", "memory")]
#[case("store: {preload: 2GiB}", 6, "at most 1GiB", "")]
#[case("store: {preload: 1mib}", 6, "not a size", "1MiB")]
#[case("cluster: five-worker", 6, "neither a built-in cluster nor a file", "five-workers")]
#[case("needs: [budgets]", 6, "`budgets`", "budget")]
#[case("suites: [My Suite]", 6, "lower-case", "my-suite")]
#[case("suites: [../up]", 6, "lower-case", "up")]
#[case("checks: {durabel: {waive: why}}", 6, "`durabel`", "durable")]
#[case("checks: {durable: {waive: ''}}", 6, "must not be empty", "")]
#[case("checks:\n  durable:\n    waive:", 8, "expected text", "")]
#[case("checks: {available: {maxgap: 1s}}", 6, "`maxgap`", "max-gap")]
#[case("end-state: {has: {}}", 6, "at least one statement", "")]
#[case("end-state: {has: {Pod store-0: 0}}", 6, "no object can make", "")]
#[case("---\nname: other", 7, "found a second", "")]
fn a_bad_setting_is_refused(
    #[case] text: &str,
    #[case] line: u32,
    #[case] cause: &str,
    #[case] suggestion: &str,
) {
    let steps = "steps:\n- drain: {node: {hosting: follower}}\n- pod-kill: {member: minority}\n";
    let error = Folder::new().scenario(&format!("{steps}{text}\n")).unwrap_err();
    assert_refused(&error, &format!("s.yaml:{line}"), cause, suggestion);
}

#[rstest]
#[case("", "the file is empty")]
#[case("# only a comment", "the file is empty")]
#[case("[1]", "expected a mapping")]
#[case("name: a\nsteps: [{hold: 1s}]", "missing key `version`")]
#[case("version: '1'", "must be the number 1")]
#[case("version: 2\nnovelty: true", "format version 2, but this quorate reads up to 1")]
fn a_file_that_is_no_scenario_is_refused(#[case] text: &str, #[case] cause: &str) {
    assert_refused(&validate(&Folder::new().write("s.yaml", text)).unwrap_err(), "s.yaml:1", cause, "");
}

#[test]
fn a_report_shows_the_line_and_the_options() {
    let error = Folder::new().scenario("steps:\n- {about: é, hold: 1s}\n").unwrap_err();
    assert!(error.help_text().unwrap().contains("`pod-kill`"));
    let report = report(&error);
    assert!(report.contains("s.yaml:4:4]") && report.contains("4 | - {about: é, hold: 1s}"), "{report}");
    assert!(report.contains("  :    ^^^^^\n"), "{report}");
}

const KIND: &str = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n";
const NODES: &str = "nodes: [{}, {role: worker}]\n";
const ON_OWN_CLUSTER: &str = "cluster: kind/k.yaml\nstore: {members: 1}\nsteps: [{hold: 1s}]";

#[test]
fn a_kind_file_is_found_from_the_scenario() {
    let folder = Folder::new();
    folder.write("kind/k.yaml", format!("{KIND}{NODES}featureGates: {{A: true}}"));
    let cluster = folder.scenario(ON_OWN_CLUSTER).unwrap().cluster;
    assert_eq!((cluster.name.as_str(), cluster.workers, cluster.control_planes), ("k", 1, 1));
    assert_eq!(cluster.config["featureGates"]["A"], true);
}

#[rstest]
#[case("nodes: [{role: control-plane}]", "no worker", "")]
#[case("nodes: [{role: worker}]", "no control plane", "")]
#[case("nodes: [{role: wroker}]", "`wroker`", "worker")]
#[case("networking: {ipFamily: dual}", "only IPv4", "ipv4")]
#[case("networking: {disableDefaultCNI: true}", "default network plugin", "")]
#[case("networking: {apiServerAddress: 0.0.0.0}", "loopback", "127.0.0.1")]
fn an_unusable_kind_file_is_refused(#[case] text: &str, #[case] cause: &str, #[case] suggestion: &str) {
    let folder = Folder::new();
    folder.write(
        "kind/k.yaml",
        format!("{KIND}{text}\n{}", if text.starts_with("nodes") { "" } else { NODES }),
    );
    assert_refused(&folder.scenario(ON_OWN_CLUSTER).unwrap_err(), "k.yaml:3", cause, suggestion);
}
