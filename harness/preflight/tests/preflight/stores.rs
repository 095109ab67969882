//! Recognising stores, and what a drain costs them.

use quorate_preflight::StoreRule;
use rstest::rstest;
use serde_json::{Value, json};

use crate::kit::*;

const COZYSTACK: &str = "etcd-operator.cozystack.io";

/// Memory-backed voters with an owner each, of a declared five.
fn cozystack(nodes: &[&str]) -> Vec<Value> {
    let version = format!("{COZYSTACK}/v1alpha2");
    let labels =
        labelled(json!({format!("{COZYSTACK}/cluster"): "db", format!("{COZYSTACK}/role"): "voter"}));
    let member = |node: &&str| {
        let name = format!("db-{node}");
        pod(&name, node).with(running("etcd", "etcd")).with(labels.clone()).with(owned_by(
            &version,
            "EtcdMember",
            &name,
        ))
    };
    let cluster = object(&version, "EtcdCluster", "db").with(json!({"spec": {"replicas": 5}}));
    nodes.iter().map(member).chain([cluster]).collect()
}

fn plus(mut cluster: Vec<Value>, object: Value) -> Vec<Value> {
    cluster.push(object);
    cluster
}

fn patched(mut cluster: Vec<Value>, pods: std::ops::Range<usize>, patch: Value) -> Vec<Value> {
    cluster[pods].iter_mut().for_each(|pod| *pod = pod.take().with(patch.clone()));
    cluster
}

fn abc() -> Vec<Value> {
    etcd(&["a", "b", "c"])
}

fn guarded(cluster: Vec<Value>) -> Vec<Value> {
    plus(cluster, budget("db", json!({"minAvailable": 2}), 3, 3, 2))
}

#[rstest]
#[case::one_of_three(abc(), "a", 0)]
#[case::two_of_three(abc(), "a,b", 1)]
#[case::two_on_one_node(etcd(&["a", "a", "c"]), "a", 1)]
#[case::the_only_member(etcd(&["a"]), "a", 1)]
#[case::one_is_unready(patched(abc(), 1..2, unready()), "a", 1)]
#[case::the_unready_one(patched(abc(), 1..2, unready()), "b", 0)]
#[case::all_are_unready(patched(abc(), 0..3, unready()), "a", 1)]
#[case::one_is_terminating(patched(abc(), 1..2, json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}})), "a", 1)]
#[case::two_of_five_are_missing(plus(abc(), stateful_set("db", 5)), "a", 1)]
#[case::a_budget_holds(guarded(abc()), "a,b", 3)]
#[case::a_budget_is_bypassed(guarded(abc()), "a,b --disable-eviction", 1)]
#[case::members_are_not_selected(abc(), "a,b --pod-selector=app=web", 0)]
#[case::a_dry_run_is_no_excuse(abc(), "a,b --dry-run=client", 1)]
#[case::loss_outranks_a_wait(patched(abc(), 0..1, json!({"metadata": {"finalizers": ["x/y"]}})), "a,b", 1)]
#[case::a_new_budget_will_give_way(plus(abc(), budget("db", json!({"minAvailable": 1}), 0, 0, 0).with(json!({"status": null}))), "a,b", 1)]
#[case::declared_by_the_resource(cozystack(&["a", "b", "c"]), "a", 1)]
#[case::four_voters(cozystack(&["a", "b", "c", "d"]), "a", 0)]
#[case::a_learner_is_no_voter(patched(cozystack(&["a", "b", "c", "d"]), 3..4, json!({"metadata": {"labels": {format!("{COZYSTACK}/role"): "learner"}}})), "a", 1)]
fn exit_codes(#[case] cluster: Vec<Value>, #[case] line: &str, #[case] code: u8) {
    let run = run(&cluster, line);
    assert_eq!((run.code, run.warnings().contains(&"quorum-loss")), (code, code == 1), "{:#}", run.json);
}

#[test]
fn a_refused_drain_costs_nothing_but_says_what_the_flags_would_cost() {
    let cluster = patched(etcd(&["a", "a", "c"]), 0..1, json!({"spec": {"volumes": [{"emptyDir": {}}]}}));
    let refused = run(&cluster, "a");
    assert_eq!((refused.code, refused.warnings()), (3, vec!["quorum-at-risk"]));
    assert_eq!(run(&cluster, "a --delete-emptydir-data").code, 1);
}

#[test]
fn a_rebasing_budget_protects_only_members_that_keep_their_volume() {
    let five = || cozystack(&["a", "b", "c", "d", "e"]);
    let rebasing = plus(five(), budget("db", json!({"maxUnavailable": 2}), 5, 5, 3));
    assert_eq!(run(&rebasing, "a").warnings(), ["budget-rebases"]);
    assert_eq!(run(&rebasing, "a,b,c").code, 1);
    let claim = json!({"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}});
    assert_eq!(run(&patched(rebasing, 0..5, claim), "a,b,c").code, 3);

    let fixed = plus(five(), budget("db", json!({"minAvailable": 3}), 5, 5, 3));
    assert!(run(&fixed, "a").warnings().is_empty());
    assert_eq!(run(&fixed, "a,b,c").code, 3);
}

#[rstest]
#[case(json!({"maxUnavailable": "34%"}), 1, true)]
#[case(json!({"minAvailable": 1}), 1, true)]
#[case(json!({"maxUnavailable": "33%"}), 2, false)]
#[case(json!({"minAvailable": "50%"}), 2, false)]
fn budgets_that_permit_the_loss_of_a_majority(
    #[case] spec: Value,
    #[case] desired: u32,
    #[case] warned: bool,
) {
    let run = run(&plus(abc(), budget("db", spec, 3, 3, desired)), "a");
    assert_eq!(run.warnings(), &["budget-permits-majority-loss"][..usize::from(warned)]);
    assert_eq!(run.code, 0);
}

#[test]
fn the_typesense_operator_must_have_no_budget() {
    let members = [("ts-sts-0", "a"), ("ts-sts-1", "b"), ("ts-sts-2", "c")];
    let members =
        members.map(|(name, node)| pod(name, node).with(running("typesense", "typesense/typesense:30.2")));
    let run = run(&plus(members.into(), budget("ts-sts", json!({"minAvailable": 2}), 3, 3, 2)), "a");
    assert_eq!((run.warnings(), &run.json["stores"][0]["name"]), (vec!["budget-forbidden"], &json!("ts")));
}

#[test]
fn a_pinned_volume_strands_a_member() {
    let mut cluster = patched(
        abc(),
        0..1,
        json!({"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}}),
    );
    assert!(run(&cluster, "a").mentions("kubectl get pvc,pv"));
    let term =
        json!({"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["a"]}]});
    cluster.push(object("v1", "PersistentVolumeClaim", "data").with(json!({"spec": {"volumeName": "pv"}})));
    cluster.push(
        object("v1", "PersistentVolume", "pv")
            .with(json!({"spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}})),
    );
    assert_eq!(run(&cluster, "a").warnings(), ["member-cannot-move"]);
}

#[rstest]
#[case("a", 0)]
#[case("a,d,e", 1)]
#[case("a,b,d", 1)]
fn anti_affinity_needs_a_spare_node_for_each_member(#[case] nodes: &str, #[case] stranded: usize) {
    let term =
        json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "db"}}});
    let apart = json!({"spec": {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}});
    assert_eq!(
        run(&patched(guarded(abc()), 0..3, apart), nodes).warnings(),
        vec!["member-cannot-move"; stranded]
    );
}

#[rstest]
#[case("etcd-io", json!({"controller": "db"}))]
#[case("kubedb-etcd", json!({"app.kubernetes.io/name": "etcds.kubedb.com", "app.kubernetes.io/instance": "db"}))]
#[case("etcd-druid", json!({"app.kubernetes.io/managed-by": "etcd-druid", "app.kubernetes.io/part-of": "db", "app.kubernetes.io/component": "etcd-statefulset"}))]
#[case("kubeblocks-etcd", json!({"app.kubernetes.io/managed-by": "kubeblocks", "app.kubernetes.io/instance": "db", "apps.kubeblocks.io/component-name": "etcd"}))]
#[case("chart", json!({"app.kubernetes.io/name": "etcd", "app.kubernetes.io/instance": "db"}))]
#[case("app-label", json!({}))]
#[case("statefulset", Value::Null)]
fn the_most_specific_rule_claims_a_pod(#[case] profile: &str, #[case] labels: Value) {
    let run = run(&patched(abc(), 0..3, labelled(labels)), "a");
    let [store] = &run.json["stores"].as_array().unwrap()[..] else { panic!("{:#}", run.json) };
    assert_eq!(
        (&store["profile"], &store["name"], &store["ready"]),
        (&json!(profile), &json!("db"), &json!(3))
    );
}

#[rstest]
#[case::another_program(running("web", "etcd-browser"))]
#[case::control_plane(json!({"metadata": {"annotations": {"kubernetes.io/config.mirror": ""}}}))]
#[case::backup(owned_by("batch/v1", "Job", "backup"))]
#[case::proxy(json!({"spec": {"containers": [{"name": "etcd", "command": ["/bin/etcd", "grpc-proxy"]}]}}))]
fn look_alikes_raise_no_alarm(#[case] patch: Value) {
    let run = run(&patched(etcd(&["a"]), 0..1, patch), "a");
    assert_eq!((run.code, &run.json["stores"]), (0, &json!([])));
}

#[test]
fn neither_a_second_cluster_nor_a_client_pads_a_majority() {
    let peer = |name: &str| {
        pod(name, "e")
            .with(running("main", "quay.io/coreos/etcd:v3.6.0"))
            .with(labelled(json!({"app": "db"})))
    };
    let two = [etcd(&["a", "a", "c"]), ["events-0", "events-1", "events-2"].map(peer).into()].concat();
    assert_eq!(run(&two, "a").code, 1);
    let clients = ["cli-x", "cli-y"].map(|name| peer(name).with(owned_by("apps/v1", "ReplicaSet", "cli")));
    assert_eq!(run(&[etcd(&["a", "a", "c"]), clients.into()].concat(), "a").code, 1);
}

#[test]
fn a_missing_member_is_inferred_from_the_ordinals() {
    let run = run(&[abc()[0].clone(), abc()[2].clone()], "a");
    assert_eq!((run.code, &run.json["stores"][0]["size"]), (1, &json!(3)));
    assert!(run.mentions("kubectl get statefulsets -n ns"));
}

#[test]
fn a_profile_can_name_any_container() {
    let mut rule = StoreRule::new("mine", "etcd", [("app".into(), "kv-{name}".into())].into());
    rule.container = Some("main".into());
    let (code, out) = text(&[pod("kv-one-0", "a")], "a", &[rule]).unwrap();
    assert_eq!(code, 1);
    assert!(out.contains("etcd ns/one (mine)"), "{out}");
}
