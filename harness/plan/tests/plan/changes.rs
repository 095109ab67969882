//! Steps that change the store or its operator, and what they ask of a profile.

use rstest::rstest;

use super::*;

#[rstest]
#[case("[{scale: {members: 4}}]", "room for 1 to 3 members")]
#[case("[{scale: {members: 3}}]", "has 3 members already")]
#[case("[{scale: {members: 2, until-voters: 1}}]", "does not lead to 1")]
#[case("[{scale: {members: 1}}, {pod-kill: {member: follower}}]", "has no follower")]
#[case("[{drain: {node: {spare: 1}}}]", "do not leave 1 spare")]
#[case("[{node-replace: {node: {worker: 4}}}]", "there is no worker 4")]
#[case("[{node-replace: {node: {worker: 1}, at-once: 0}}]", "at least 1")]
#[case("[{repeat: 2, steps: [{upgrade: {}}]}]", "only once")]
fn an_impossible_step_is_refused(#[case] steps: &str, #[case] cause: &str) {
    let error = Folder::new().scenario(&format!("steps: {steps}")).unwrap_err().to_string();
    assert!(error.contains(cause) && error.contains(".yaml:3:"), "{error}");
}

fn plan(scenario: &str, profile: &str, set: &[(&str, &str)]) -> Plan {
    Plan::new(&builtin(scenario), &Profile::find(profile).unwrap(), &pairs(set), None).unwrap()
}

#[rstest]
#[case("scale-down", "etcd-statefulset", "cannot scale")]
#[case("scale-up", "etcd-statefulset", "cannot scale up")]
#[case("scale-down", "etcd-druid", "cannot scale down")]
#[case("scale-to-one", "etcd-druid", "cannot scale down")]
#[case("rollout", "cozystack-etcd", "has no `rollout-field`")]
#[case("data-wipe", "etcd-io", "does not promise to replace")]
#[case("one-at-a-time", "specimen", "one voter at a time")]
#[case("upgrade", "specimen", "`--from`")]
fn a_scenario_is_skipped_with_what_is_lacking(
    #[case] scenario: &str,
    #[case] profile: &str,
    #[case] lack: &str,
) {
    assert!(plan(scenario, profile, &[]).skipped().unwrap().contains(lack));
}

#[rstest]
fn a_store_that_only_grows_can_be_grown_and_stopped(#[values("scale-up", "scale-to-zero")] scenario: &str) {
    assert_eq!(plan(scenario, "etcd-druid", &[]).skipped(), None);
}

#[rstest]
#[case(2, None)]
#[case(5, Some("etcd-druid cannot scale down"))]
fn the_direction_of_a_scaling_follows_from_the_users_own_size(#[case] size: u32, #[case] lack: Option<&str>) {
    let folder = Folder::new();
    let scenario = folder.scenario("cluster: five-workers\nsteps: [{scale: {members: 4}}]").unwrap();
    let head = "apiVersion: druid.gardener.cloud/v1alpha1\nkind: Etcd\nmetadata: {name: mine}";
    let own = folder.write("mine.yaml", format!("{head}\nspec: {{replicas: {size}}}"));
    let plan = Plan::new(&scenario, &Profile::find("etcd-druid").unwrap(), &[], Some(&own)).unwrap();
    assert_eq!(plan.skipped(), lack);
}

#[test]
fn a_promise_can_depend_on_a_value() {
    let plan = plan("one-at-a-time", "specimen", &[("strict", "true")]);
    assert!(plan.skipped().is_none() && plan.promises.one_at_a_time);
    assert_eq!(plan.promises.ready_members.as_deref(), Some("/readyMembers"));
}

#[test]
fn from_gives_the_earlier_release_on_top_of_what_is_set() {
    let from = |scenario: &str, from: &[(&str, &str)]| {
        plan(scenario, "cozystack-etcd", &[("etcd-image", "mine:v3.6.0")]).upgrading_from(&pairs(from))
    };
    let upgrade = from("upgrade", &[("version", "0.5.3")]).unwrap();
    let earlier = upgrade.earlier().unwrap();
    assert!(upgrade.skipped().is_none() && upgrade.images["operator"].ends_with(":v0.5.4"));
    assert!(earlier.images["operator"].ends_with(":v0.5.3") && earlier.images["store"] == "mine:v3.6.0");
    assert!(from("smoke", &[("version", "0.5.3")]).unwrap().earlier().is_none());

    let refusal = |key, value| from("upgrade", &[(key, value)]).unwrap_err().to_string();
    assert!(refusal("version", "0.5.4").starts_with("--from: it gives the same release"));
    assert!(refusal("verison", "0.5.3").starts_with("--from verison:"));
}
