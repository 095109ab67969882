//! kubectl's rules that no recording covers.

use std::time::{Duration, SystemTime};

use quorate_preflight::{Flags, Verdict, predict};
use rstest::rstest;
use serde_json::{Value, json};

use crate::kit::*;

fn agent() -> Value {
    pod("agent-0", "a").with(owned_by("apps/v1", "DaemonSet", "agent"))
}

fn held() -> Value {
    pod("web-0", "a").with(json!({"metadata": {"finalizers": ["example.com/hold"]}}))
}

#[test]
fn daemon_sets_are_assumed_to_exist_until_some_are_given() {
    let assumed = run(&[agent()], "a --ignore-daemonsets");
    assert_eq!(assumed.verdicts(), ["skip"]);
    assert!(assumed.mentions("kubectl get daemonsets"));

    let none = json!({"apiVersion": "apps/v1", "kind": "DaemonSetList", "items": []});
    assert_eq!(run(&[agent(), none.clone()], "a --ignore-daemonsets").verdicts(), ["refuse"]);
    assert_eq!(run(&[agent(), none], "a --force").verdicts(), ["evict"]);
}

#[test]
fn a_complete_snapshot_assumes_nothing() {
    let mut snapshot = snapshot(&[agent(), node("a")]);
    snapshot.mark_complete();
    let flags = Flags { ignore_daemonsets: true, ..Flags::default() };
    let prediction = predict(&snapshot, &["a".into()], &flags, SystemTime::now()).unwrap();
    assert_eq!(prediction.nodes[0].pods[0].verdict, Verdict::Refuse);
    assert_eq!(prediction.warnings, []);
}

#[rstest]
#[case::custom_daemon_set(owned_by("apps.kruise.io/v1alpha1", "DaemonSet", "agent"))]
#[case::finished(json!({"status": {"phase": "Failed"}}))]
fn some_daemon_set_pods_are_evicted(#[case] patch: Value) {
    assert_eq!(run(&[agent().with(patch)], "a").verdicts(), ["evict"]);
}

#[rstest]
#[case::null_selector(json!({"spec": {"selector": null}}), "evict")]
#[case::empty_in_v1beta1(json!({"apiVersion": "policy/v1beta1", "spec": {"selector": {"matchLabels": null}}}), "evict")]
#[case::stale(json!({"metadata": {"generation": 2}, "status": {"disruptionsAllowed": 1}}), "wait")]
#[case::no_status(json!({"metadata": {"generation": null}, "status": null}), "wait")]
#[case::negative(json!({"status": {"disruptionsAllowed": -1}}), "fail")]
#[case::flooded(json!({"status": {"disruptedPods": Value::from_iter((0..2001).map(|n| (n.to_string(), "t")))}}), "fail")]
fn odd_budgets(#[case] patch: Value, #[case] verdict: &str) {
    let budget = budget("web", json!({"minAvailable": 1}), 1, 1, 1).with(patch);
    assert_eq!(run(&[pod("web-0", "a"), budget], "a").verdicts(), [verdict]);
}

#[test]
fn an_invalid_selector_is_ignored_and_reported() {
    let selector = json!({"selector": {"matchExpressions": [{"key": "tier", "operator": "NotIn"}]}});
    let run = run(&[pod("web-0", "a"), budget("web", selector, 1, 1, 1)], "a");
    assert_eq!((run.verdicts(), run.warnings()), (vec!["evict"], vec!["invalid-selector"]));
}

#[test]
fn nodes_share_a_budget_in_order_and_a_refused_node_spends_none() {
    let mut cluster =
        vec![pod("web-0", "a"), pod("web-1", "b"), budget("web", json!({"maxUnavailable": 1}), 2, 2, 1)];
    let both = run(&cluster, "b,a,b");
    assert_eq!((both.verdicts(), &both.row("web-1")["verdict"]), (vec!["evict", "wait"], &json!("evict")));
    cluster.push(agent());
    assert_eq!(run(&cluster, "a,b").verdicts(), ["refuse", "evict"]);
}

#[test]
fn unready_pods_are_charged_when_nothing_is_desired_but_the_charge_returns() {
    let cluster = |ready_on| {
        let sick = ["web-1", "web-2"].map(|name| pod(name, "a").with(unready()));
        [&[pod("web-0", ready_on), budget("web", json!({"minAvailable": 0}), 3, 1, 0)], &sick[..]].concat()
    };
    assert_eq!(run(&cluster("a"), "a").verdicts(), ["contend"; 3]);
    assert_eq!(run(&cluster("b"), "a").verdicts(), ["evict"; 2]);
}

#[rstest]
#[case("a", "contend")]
#[case("a --dry-run=server", "evict")]
#[case("a --dry-run", "evict")]
fn dry_runs_spend_nothing(#[case] line: &str, #[case] verdict: &str) {
    let cluster = [held(), pod("web-1", "a"), budget("web", json!({"maxUnavailable": 1}), 2, 2, 1)];
    assert_eq!(run(&cluster, line).verdicts(), [verdict; 2]);
}

#[test]
fn a_dry_run_on_which_older_kubectl_hangs_says_so() {
    let hangs = |line: &str| run(&[pod("web-0", "a")], line).mentions("deletions that never come");
    assert!(hangs("a --disable-eviction --dry-run=server"));
    assert!(!hangs("a --disable-eviction --dry-run=client") && !hangs("a --dry-run=server"));
}

#[rstest]
#[case("a", "wait")]
#[case("a --grace-period=0", "evict")]
#[case("a --skip-wait-for-delete-timeout=1 --timeout=1m", "evict")]
#[case("a --skip-wait-for-delete-timeout=1 --timeout=20s", "wait")]
fn a_silent_kubelet_holds_its_pods(#[case] line: &str, #[case] verdict: &str) {
    let silent = node("a").with(json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}));
    assert_eq!(run(&[pod("web-0", "a"), silent], line).verdicts(), [verdict]);
}

#[rstest]
#[case(0, Verdict::Wait)]
#[case(58, Verdict::Evict)]
#[case(60, Verdict::Evict)]
#[case(61, Verdict::Skip)]
fn kubectl_gives_up_on_a_pod_that_is_overdue(#[case] overdue: u64, #[case] verdict: Verdict) {
    let pod = held().with(json!({"metadata": {"deletionTimestamp": "1970-01-01T00:00:00Z"}}));
    let flags = Flags { skip_wait_for_delete_timeout: Some(Duration::from_secs(60)), ..Flags::default() };
    let now = SystemTime::UNIX_EPOCH + Duration::from_secs(overdue);
    assert_eq!(
        predict(&snapshot(&[pod]), &["a".into()], &flags, now).unwrap().nodes[0].pods[0].verdict,
        verdict
    );
}

#[rstest]
#[case("a", "wait")]
#[case("a --disable-eviction", "evict")]
fn a_terminating_namespace_refuses_evictions(#[case] line: &str, #[case] verdict: &str) {
    let namespace = object("v1", "Namespace", "ns")
        .with(json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
    assert_eq!(run(&[pod("web-0", "a"), namespace], line).verdicts(), [verdict]);
}

#[test]
fn a_long_grace_period_is_set_against_the_timeout() {
    let slow = [pod("web-0", "a").with(json!({"spec": {"terminationGracePeriodSeconds": 600}}))];
    assert_eq!(run(&slow, "a --timeout=5m").warnings(), ["timeout"]);
    assert!(run(&slow, "a --timeout=5m --grace-period=10").warnings().is_empty());
}
