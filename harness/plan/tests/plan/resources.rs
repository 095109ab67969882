//! `--resource`.

use rstest::rstest;
use serde_json::json;

use super::*;

const REST: &str = "\
size-field: /spec/size
secrets: [{name: '{{ name }}-auth', password: {}}, {name: other, password: {}}]
extras:
  - {apiVersion: v1, kind: Service, metadata: {name: '{{ name }}'}, spec: {from: profile}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ name }}'}, size: '{{ members }}'}";
const STORE: &str = "apiVersion: example.test/v2\nkind: Store\nmetadata: {name: prod}\n";

fn plan(resource: &str) -> Result<Plan, Error> {
    let folder = Folder::new();
    let scenario = folder.scenario("steps:\n- pod-kill: {member: follower}")?;
    Plan::new(&scenario, &folder.profile(REST)?, &[], Some(&folder.write("r.yaml", resource)))
}

#[test]
fn an_exported_resource_takes_the_place_of_the_profiles() {
    let text = "\
apiVersion: example.test/v2
kind: Store
metadata:
  name: prod
  namespace: live
  uid: u
  resourceVersion: '1'
  generation: 2
  creationTimestamp: then
  managedFields: []
  ownerReferences: []
  finalizers: [a]
  annotations: {kubectl.kubernetes.io/last-applied-configuration: x, kept: '{{ name }}'}
spec: {size: 2}
status: {ready: true}
---
{apiVersion: v1, kind: Service, metadata: {name: prod, namespace: live}, spec: {from: user}}
---
{apiVersion: v1, kind: Secret, metadata: {name: prod-auth}, data: {a: aHVudGVyMg==}, stringData: {b: sesame}}";
    let plan = plan(text).unwrap();
    assert_eq!(plan.members, 2);
    assert_eq!(plan.secret_values, ["aHVudGVyMg==", "c2VzYW1l", "hunter2", "sesame"]);
    let subject = render(&plan);
    let metadata = json!({"name": "prod", "annotations": {"kept": "{{ name }}"}});
    let expected =
        json!({"apiVersion": "example.test/v2", "kind": "Store", "metadata": metadata, "spec": {"size": 2}});
    assert_eq!(subject.resource, expected);
    assert_eq!((subject.name.as_str(), subject.members.selector["app"].as_str()), ("prod", "prod"));
    assert_eq!(subject.secrets.iter().map(|secret| &secret.name).collect::<Vec<_>>(), ["other"]);
    let [service, config, secret] = &subject.extras[..] else { panic!("{:?}", subject.extras) };
    assert_eq!((&service["spec"]["from"], &service["metadata"]), (&json!("user"), &json!({"name": "prod"})));
    assert_eq!((&config["size"], &secret["kind"]), (&json!(2), &json!("Secret")));
}

#[test]
fn a_resource_without_a_size_gets_the_scenarios() {
    assert_eq!(render(&plan(STORE).unwrap()).resource["spec"], json!({"size": 3}));
}

#[rstest]
#[case(&format!("{STORE}spec: {{size: 1}}"), "s.yaml:4", "no follower, given the size of 1", "leader")]
#[case(&format!("{STORE}spec: {{size: 5}}"), "s.yaml:1", "5 members need a worker each", "cluster: five-workers")]
#[case(&format!("{STORE}spec: {{size: 0}}"), "r.yaml:4", "from 1 to 9", "")]
#[case(&format!("{STORE}spec: {{size: hunter2}}"), "r.yaml:4", "from 1 to 9", "")]
#[case(&format!("{STORE}spec: hunter2"), "r.yaml:4", "from 1 to 9", "")]
#[case(&format!("{STORE}---\n{STORE}"), "r.yaml:5", "found a second", "")]
#[case(&STORE.replace("example", "other"), "r.yaml", "no Store of the API group `example.test`", "")]
#[case("", "r.yaml", "no Store", "")]
fn a_bad_resource_is_refused(
    #[case] text: &str,
    #[case] at: &str,
    #[case] cause: &str,
    #[case] suggestion: &str,
) {
    let error = plan(text).unwrap_err();
    assert_refused(&error, at, cause, suggestion);
    assert!(!report(&error).contains("hunter2"));
}

#[test]
fn the_profile_must_say_where_the_size_is() {
    let folder = Folder::new();
    let plan =
        Plan::new(&builtin("smoke"), &folder.profile("").unwrap(), &[], Some(&folder.write("r", STORE)));
    assert!(plan.unwrap_err().to_string().contains("no `size-field`"));
}

#[rstest]
#[case("rotation", 3, "0 drain 2 spare workers")]
#[case("rotation", 5, "1 settle: budget")]
#[case("kill-all-five", 3, "1 kill all members")]
fn a_smaller_store_is_left_no_node_for_a_replacement_where_the_scenario_counts_on_that(
    #[case] scenario: &str,
    #[case] members: u32,
    #[case] first_step: &str,
) {
    let text = format!(
        "apiVersion: specimen.quorate.test/v1\nkind: EtcdCluster\nmetadata: {{name: a}}\nspec: {{members: {members}}}"
    );
    let (folder, profile) = (Folder::new(), Profile::find("specimen").unwrap());
    let plan = Plan::new(&builtin(scenario), &profile, &[], Some(&folder.write("r.yaml", &text))).unwrap();
    let step = &plan.scenario.steps[0];
    assert_eq!(format!("{} {step}", step.id), first_step);
}

#[rstest]
#[case("lone-member", 1, false)]
#[case("lone-member", 3, true)]
#[case("kill-all-five", 5, false)]
fn the_excuse_of_a_lone_member_is_not_given_to_a_larger_store(
    #[case] scenario: &str,
    #[case] members: u32,
    #[case] is_skipped: bool,
) {
    let text = format!(
        "apiVersion: specimen.quorate.test/v1\nkind: EtcdCluster\nmetadata: {{name: a}}\nspec: {{members: {members}}}"
    );
    let (folder, profile) = (Folder::new(), Profile::find("specimen").unwrap());
    let plan = Plan::new(&builtin(scenario), &profile, &[], Some(&folder.write("r.yaml", &text))).unwrap();
    assert_eq!(plan.skipped().is_some_and(|reason| reason.contains("excuses an outage")), is_skipped);
}

#[rstest]
#[case(
    "",
    "a=http://a.peers.default.svc:1,b=http://b.peers.default.svc.cluster.local",
    "a=http://a.peers.ns.svc:1,b=http://b.peers.ns.svc.cluster.local"
)]
#[case(", namespace: live", "peers.live.svc peers.default.svc", "peers.ns.svc peers.default.svc")]
#[case("", "other-peers.default.svc minio.default.svc", "other-peers.default.svc minio.default.svc")]
fn the_addresses_of_the_files_own_services_follow_it_into_the_runs_namespace(
    #[case] namespace: &str,
    #[case] written: &str,
    #[case] deployed: &str,
) {
    let service = format!("apiVersion: v1\nkind: Service\nmetadata: {{name: peers{namespace}}}");
    let plan = plan(&format!("{STORE}spec: {{args: ['{written}']}}\n---\n{service}")).unwrap();
    assert_eq!(plan.render("ns", &Default::default()).unwrap().resource["spec"]["args"][0], deployed);
}
