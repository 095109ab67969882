//! Volumes, quotas and the routes of an expansion.

use quorate_plan::action::{Expand, FaultSpec, Mode};
use quorate_plan::{Action, Ask, ExpandMethod, Procedure};
use rstest::rstest;

use super::*;

#[rstest]
#[case("{}", "{expand: {size: 2Gi}}", "needs persistent volumes of a class")]
#[case("{}", "{fill: {}}", "needs persistent volumes of a class")]
#[case("{class: a}", "{expand: {size: 1Gi}}", "the volumes have 1Gi already")]
#[case("{class: a}", "{expand: {size: 2Gi}}, {expand: {size: 1500Mi}}", "the volumes have 2Gi already")]
#[case("{class: a}", "{expand: {size: 65Gi}}", "at most 64GiB")]
#[case("{class: a}", "{expand: {size: 2}}", "at least 1MiB")]
#[case("{}", "{fill: {space: quota}}", "needs a small quota")]
#[case("{quota: 8Mi}", "{fill: {space: quota, member: leader}}", "all members together")]
fn a_step_that_the_store_has_no_room_for_is_refused(
    #[case] store: &str,
    #[case] steps: &str,
    #[case] cause: &str,
) {
    let error = Folder::new().scenario(&format!("store: {store}\nsteps: [{steps}]")).unwrap_err().to_string();
    assert!(error.contains(cause) && error.contains(".yaml:4:"), "{error}");
}

#[rstest]
#[case("expand-offline", "cozystack-etcd", "has no `expand` that works offline")]
#[case("expand-offline", "etcd-io", "cannot stop its members")]
#[case("full-quota", "typesense-statefulset", "does not use `quota`")]
fn a_profile_that_cannot_is_skipped(#[case] scenario: &str, #[case] profile: &str, #[case] lack: &str) {
    let plan = Plan::new(&builtin(scenario), &Profile::find(profile).unwrap(), &[], None).unwrap();
    assert!(plan.skipped().unwrap().contains(lack));
}

#[test]
fn a_profile_that_ignores_the_class_is_skipped_rather_than_run_on_another() {
    let plan = Plan::new(&builtin("moved-volume"), &Folder::new().profile("").unwrap(), &[], None).unwrap();
    assert!(plan.skipped().unwrap().contains("does not use `volume.class`"));
}

#[test]
fn a_request_is_rendered_for_each_expansion() {
    let scenario = builtin("expand-online");
    let Action::Fault(FaultSpec::Expand(expand)) = &scenario.steps[0].action else { panic!("{scenario:?}") };
    let plan = Plan::new(&scenario, &Profile::find("kubedb-etcd").unwrap(), &[], None).unwrap();
    let Some(ExpandMethod::Operator(Procedure { ask: Some(Ask::Request(object)), .. })) =
        plan.expand_method("ns", expand, 7).unwrap()
    else {
        panic!()
    };
    assert_eq!(object["metadata"]["name"], "store-expand-7");
    assert_eq!(object["spec"]["volumeExpansion"], serde_json::json!({"mode": "Online", "etcd": "1Gi"}));
}

#[rstest]
#[case(Mode::Online, &["VolumeExpansion"])]
#[case(Mode::Offline, &["Stop", "VolumeExpansion", "Start"])]
fn members_are_stopped_and_started_only_offline(#[case] mode: Mode, #[case] expected: &[&str]) {
    let scenario = builtin("expand-online");
    let Action::Fault(FaultSpec::Expand(expand)) = &scenario.steps[0].action else { panic!("{scenario:?}") };
    let plan = Plan::new(&scenario, &Profile::find("kubeblocks-etcd").unwrap(), &[], None).unwrap();
    let stages = match plan.expand_method("ns", &Expand { mode, ..expand.clone() }, 7).unwrap() {
        Some(ExpandMethod::Operator(only)) => vec![only],
        Some(ExpandMethod::Stopped(stages)) => stages.to_vec(),
        other => panic!("{other:?}"),
    };
    let kind = |stage: &Procedure| match &stage.ask {
        Some(Ask::Request(object)) => object["spec"]["type"].clone(),
        other => panic!("{other:?}"),
    };
    assert_eq!(Vec::from_iter(stages.iter().map(kind)), expected);
}

#[rstest]
#[case("{direct: claims, patch: {a: 1}}", "exactly one of")]
#[case("{patch: {a: 1}}", "`done` must say")]
#[case(
    "{patch: {a: 1}, done: [{condition: A}], stop: {patch: {a: 0}, done: [{condition: B}]}}",
    "go together"
)]
#[case("{patch: {a: 1}, done: [{condition: A}], stop: {done: [{condition: B}]}}", "either a `request`")]
#[case("{patch: {a: 1}, done: [{condition: A}], start: {patch: {a: 0}}}", "`done` must say")]
#[case("{direct: claims, stop: {patch: {a: 0}}}", "go with `request` or `patch`")]
#[case("{direct: claims, done: [{condition: A}]}", "go with `request` or `patch`")]
fn a_muddled_route_is_refused(#[case] route: &str, #[case] cause: &str) {
    let folder = Folder::new();
    let error =
        quorate_plan::validate(&folder.write("p.yaml", format!("{PROFILE}expand: {route}"))).unwrap_err();
    assert_refused(&error, "p.yaml:6", cause, "");
}

#[rstest]
fn a_name_too_long_for_raft_is_refused(#[values(24, 25)] length: usize) {
    let folder = Folder::new();
    let head = "apiVersion: ts.opentelekomcloud.com/v1alpha1\nkind: TypesenseCluster";
    let file = folder.write("mine.yaml", format!("{head}\nmetadata: {{name: {}}}", "a".repeat(length)));
    let plan = Plan::new(&builtin("smoke"), &Profile::find("typesense-operator").unwrap(), &[], Some(&file));
    let refusal = plan.err().map(|error| error.to_string());
    assert_eq!(refusal.is_some_and(|it| it.contains("mine.yaml") && it.contains("at most 24")), length == 25);
}
