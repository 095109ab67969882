//! Faults of nodes and networks, a user's own, and the ways to compose them.

use quorate_plan::Action;
use rstest::rstest;

use super::*;

#[rstest]
#[case("{kubelet-rollout: {batch: 30}}", "needs a percent sign")]
#[case("{kubelet-rollout: {batch: 0%}}", "from 1% to 100%")]
#[case("{kubelet-hang: {node: {zone: a}}}", "not every worker")]
#[case("{node-stop: {node: {worker: 1}, mode: rebot}}", "did you mean `reboot`")]
#[case("{partition: {member: leader, node: {worker: 1}}}", "exactly one of `member` and `node`")]
#[case("{partition: {member: leader, from: api-server}}", "it is nodes that are cut off")]
#[case("{partition: {node: {worker: 1}, from: api-server, direction: inbound}}", "has no direction")]
#[case("{network: {member: leader}}", "expected `delay`, `loss`, `bandwidth` or `flap`")]
#[case("{network: {delay: 50ms}}", "exactly one of `member` and `node`")]
#[case("{network: {member: leader, delay: 1ms}}", "from 10ms to 5s")]
#[case("{network: {member: leader, delay: 10ms, jitter: 20ms}}", "from 5ms to that delay")]
#[case("{network: {member: leader, loss: 60%}}", "at most 50%")]
#[case("{network: {member: leader, bandwidth: 10}}", "Mbit")]
#[case("{network: {member: leader, flap: 1s, loss: 5%}}", "has no delay, loss or bandwidth")]
#[case("{slow-disk: {member: leader}}", "exactly one of `iops` and `stall: true`")]
#[case("{slow-disk: {member: leader, iops: 0}}", "2 to 500 writes a second")]
#[case("{slow-disk: {member: leader, iops: 20}}", "persistent volumes of a class")]
#[case("{corrupt: {member: leader, files: ../../etc/passwd}}", "without its folder")]
#[case("{node-stop: {node: {worker: 1}, mode: reboot, keep-unsynced: true}}", "syncs everything")]
#[case("{apply: {object: {kind: ConfigMap}}}", "apiVersion")]
#[case("{patch: {merge: {}}}", "expected the fields to change")]
#[case("{run: {command: []}}", "expected a program")]
#[case("{when: {state: learner}}", "`when` needs `steps`")]
#[case("{when: {state: learner, field: /a}, steps: [{hold: 1s}]}", "`state` stands alone")]
#[case("{while: [{hold: 1s}], repeat: 2, steps: [{hold: 1s}]}", "cannot stand beside `while`")]
fn a_fault_that_cannot_be_injected_is_refused(#[case] step: &str, #[case] cause: &str) {
    let error = Folder::new().scenario(&format!("steps: [{step}]")).unwrap_err().to_string();
    assert!(error.contains(cause) && error.contains(".yaml:3:"), "{error}");
}

#[test]
fn a_zone_must_be_one_of_the_clusters() {
    let in_zone = |zone| {
        Folder::new()
            .scenario(&format!("cluster: three-zones\nsteps: [{{node-stop: {{node: {{zone: {zone}}}}}}}]"))
    };
    assert!(in_zone("c").unwrap().needs.contains(&quorate_plan::action::Need::NodeController));
    assert!(in_zone("d").unwrap_err().to_string().contains("has no zone `d`"));
}

#[test]
fn held_faults_and_the_steps_under_them_are_numbered_as_one_list() {
    let text = "steps: [{while: [{member-stall: {member: first}}], steps: [{hold: 1s}]}]";
    let scenario = Folder::new().scenario(text).unwrap();
    let Action::While { faults, steps } = &scenario.steps[0].action else { panic!("{scenario:?}") };
    assert_eq!([&faults[0].id, &steps[0].id], ["1.1", "1.2"]);
    assert!(!scenario.needs.contains(&quorate_plan::action::Need::NodeController));
}

#[test]
fn a_commands_arguments_stay_out_of_reports() {
    let scenario = Folder::new().scenario("steps: [{run: {command: [login, hunter2]}}]").unwrap();
    assert_eq!(scenario.steps[0].to_string(), "run login");
}
