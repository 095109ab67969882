//! Telling a wait that will clear from one that never will.

use rstest::rstest;
use serde_json::{Value, json};

use crate::kit::*;

fn pair(patch: Value, spare: Value) -> Vec<Value> {
    let pods = ["web-0", "web-1"].map(|name| pod(name, "a").with(patch.clone()));
    [&pods[..], &[budget("web", json!({"maxUnavailable": 1}), 2, 2, 1), node("a"), spare]].concat()
}

fn tainted() -> Value {
    node("b").with(json!({"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}}))
}

#[rstest]
#[case::free(pair(json!({}), node("b")), "yes")]
#[case::no_nodes_given(pair(json!({}), node("a")), "unknown")]
#[case::spare_is_cordoned(pair(json!({}), node("b").with(json!({"spec": {"unschedulable": true}}))), "never")]
#[case::spare_is_tainted(pair(json!({}), tainted()), "never")]
#[case::taint_is_tolerated(pair(json!({"spec": {"tolerations": [{"key": "gpu", "operator": "Exists"}]}}), tainted()), "yes")]
#[case::selects_other_nodes(pair(json!({"spec": {"nodeSelector": {"disk": "ssd"}}}), node("b")), "never")]
fn contention_clears_if_replacements_can_run(#[case] cluster: Vec<Value>, #[case] clears: &str) {
    assert_eq!(run(&cluster, "a").row("web-0")["clears"], clears);
}

#[rstest]
#[case::too_strict(json!({"minAvailable": 2}), 2, json!({}), "never")]
#[case::no_limit(json!({}), 0, json!({}), "never")]
#[case::peer_is_starting(json!({"minAvailable": 1}), 1, unready(), "unknown")]
#[case::peer_has_no_node(
    json!({"minAvailable": 1}), 1,
    json!({"status": {"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False"}]}}), "never"
)]
fn an_empty_allowance(#[case] spec: Value, #[case] healthy: u32, #[case] peer: Value, #[case] clears: &str) {
    let cluster = [pod("web-0", "a"), pod("web-1", "b").with(peer), budget("web", spec, 2, healthy, healthy)];
    assert_eq!(run(&cluster, "a").row("web-0")["clears"], clears);
}

#[rstest]
#[case(1, "yes")]
#[case(0, "never")]
fn a_budget_without_status_is_worked_out(#[case] most: u32, #[case] clears: &str) {
    let new = budget("web", json!({"maxUnavailable": most}), 0, 0, 0).with(json!({"status": null}));
    let run = run(&[pod("web-0", "a"), pod("web-1", "b"), new], "a");
    assert_eq!(run.row("web-0")["clears"], clears);
    assert!(run.mentions("kubectl get pdb -n ns"));
}

#[rstest]
#[case("a,b", "never")]
#[case("b,a", "yes")]
fn only_the_earlier_node_needs_its_replacement(#[case] nodes: &str, #[case] clears: &str) {
    let pinned = pod("web-0", "a").with(json!({"spec": {"nodeSelector": {"kubernetes.io/hostname": "a"}}}));
    let cluster = [
        pinned,
        pod("web-1", "b"),
        budget("web", json!({"maxUnavailable": 1}), 2, 2, 1),
        node("a"),
        node("b"),
        node("c"),
    ];
    assert_eq!(run(&cluster, nodes).rows().last().unwrap()["clears"], clears);
}
