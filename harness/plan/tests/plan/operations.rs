//! A profile's operations, and the steps of the second day.

use quorate_plan::{Ask, Plan, Profile, select};
use rstest::rstest;

use super::*;

fn skipped(scenario: &str, profile: &str, set: &[(&str, &str)]) -> Option<String> {
    let set: Vec<_> = set.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    let scenario = select(&[scenario.to_owned()]).unwrap().remove(0);
    Plan::new(&scenario, &Profile::find(profile).unwrap(), &set, None).unwrap().skipped().map(str::to_owned)
}

#[rstest]
#[case("backup-restore", "specimen", &[], None)]
#[case("backup-restore", "etcd-io", &[], Some("etcd-io has no operation `backup`"))]
#[case("upgrade-store", "specimen", &[], Some("specimen has no operation `upgrade-store`"))]
#[case("upgrade-store", "specimen", &[("next-etcd-image", "etcd:v3.6.0")], None)]
#[case("renew-certificates", "etcd-statefulset", &[], Some("etcd-statefulset has no `connect.tls`"))]
#[case("rotate-authority", "etcd-statefulset", &[("tls", "true")], None)]
#[case("scale-to-zero", "etcd-statefulset", &[], None)]
#[case("scale-to-zero", "etcd-io", &[], Some("etcd-io cannot scale to zero"))]
#[case("scale-to-one", "etcd-statefulset", &[], Some("etcd-statefulset cannot scale down"))]
#[case("compacted-watch", "typesense-statefulset", &[], Some("typesense-statefulset runs a store that has no watches"))]
fn a_scenario_is_skipped_for_what_the_profile_lacks(
    #[case] scenario: &str,
    #[case] profile: &str,
    #[case] set: &[(&str, &str)],
    #[case] reason: Option<&str>,
) {
    assert_eq!(skipped(scenario, profile, set).as_deref(), reason);
}

#[rstest]
#[case("{operation: {name: restore}}", "no earlier step takes a backup")]
#[case("{operation: {name: Back Up}}", "lower-case")]
#[case("{operation: {name: upgrade-store}}, {recreate: {}}", "in its first version")]
#[case("{scale: {members: 0}}", "stays at zero")]
#[case(
    "{scale: {members: 0}}, {pod-kill: {member: leader}}, {scale: {members: 3}}",
    "no member at this step"
)]
#[case("{pod-kill: {member: name}}", "expected `{name: ...}`")]
#[case("{patch: {claim-of: all, merge: {a: 1}}}", "expected one member")]
fn a_step_that_cannot_be_taken_is_refused(#[case] steps: &str, #[case] cause: &str) {
    let error = Folder::new().scenario(&format!("steps: [{steps}]")).unwrap_err().to_string();
    assert!(error.contains(cause) && error.contains(".yaml:3:"), "{error}");
}

#[rstest]
#[case("{backup: {done: [{condition: Done}]}}", "expected either a `request`")]
#[case("{vacuum: {patch: {a: 1}}}", "`done` must say")]
#[case(
    "{restore: {patch: {a: 1}, request: {apiVersion: v1, kind: A, metadata: {name: a}}}}",
    "expected either"
)]
#[case("{restore: {patch: {a: '{{ bakup.name }}'}}}", "bakup")]
#[case("{restore: {pach: {}}}", "did you mean `patch`")]
fn an_operation_that_cannot_work_is_refused_at_its_line(#[case] section: &str, #[case] cause: &str) {
    let dir = tempfile::tempdir().unwrap();
    let (path, base) =
        (dir.path().join("p.yaml"), "resource: {apiVersion: v1, kind: A, metadata: {name: a}}");
    let members = "members: {selector: {a: b}, container: c, port: 1}";
    std::fs::write(
        &path,
        format!("version: 1\nname: p\nstore: etcd\n{base}\n{members}\noperations: {section}"),
    )
    .unwrap();
    let error = quorate_plan::validate(&path).unwrap_err().to_string();
    assert!(error.contains(cause) && error.contains("p.yaml:6:"), "{error}");
}

#[test]
fn a_restore_is_told_the_name_of_the_last_backup() {
    let scenario = select(&["backup-restore".to_owned()]).unwrap().remove(0);
    let plan = Plan::new(&scenario, &Profile::find("cozystack-etcd").unwrap(), &[], None).unwrap();
    let ask = |name: &str, numbers| {
        let name = serde_json::from_value(name.into()).unwrap();
        plan.procedure(name, "there", &Default::default(), numbers).unwrap().unwrap().ask.unwrap()
    };
    let (Ask::Request(backup), Ask::Patch(restore)) = (ask("backup", (10, 0)), ask("restore", (30, 10)))
    else {
        panic!()
    };
    assert!(
        restore.to_string().contains(&format!("\"{}.db", backup["metadata"]["name"].as_str().unwrap())),
        "{restore}"
    );
}
