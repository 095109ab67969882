//! Arguments, and the report for people.

use quorate_preflight::StoreRule;
use rstest::rstest;
use serde_json::json;

use crate::kit::*;

#[rstest]
#[case("a --force", 0)]
#[case("--force a", 0)]
#[case("node/a --force=true --grace-period -1 --timeout 1h30m --chunk-size=0 -n x --dry-run=none", 0)]
#[case("a --force --force=false", 3)]
fn kubectl_spellings(#[case] line: &str, #[case] code: u8) {
    let bare = pod("shell-0", "a").with(json!({"metadata": {"ownerReferences": null}}));
    assert_eq!(run(&[bare], line).code, code);
}

#[rstest]
#[case("--force", "name the nodes")]
#[case("pods.json", "not a node")]
#[case("a -l pool", "cannot be mixed")]
#[case("a --pod-selector=a=b=c", "invalid selector")]
#[case("a - -", "only once")]
fn usage_errors(#[case] line: &str, #[case] message: &str) {
    assert!(parse(line.split(' ')).unwrap().usage_error().unwrap().contains(message));
}

#[rstest]
#[case("a,b", true)]
#[case("-l pool", true)]
#[case("a -", false)]
#[case("-l pool pods.json", false)]
fn the_cluster_is_read_only_without_files(#[case] line: &str, #[case] live: bool) {
    let args = parse(line.split(' ')).unwrap();
    assert_eq!((args.is_live(), args.usage_error()), (live, None));
}

#[test]
fn an_unknown_node_is_never_a_clean_result() {
    let error = text(&[pod("web-0", "worker-1"), node("control")], "wroker-1", &[]).unwrap_err().to_string();
    assert!(error.contains("did you mean worker-1"), "{error}");
    assert!(text(&[node("a")], "a", &[]).unwrap_err().to_string().contains("no pods"));
}

#[test]
fn the_text_report() {
    let mut cluster = etcd(&["a", "a", "b"]);
    cluster.extend([pod("web-0", "a"), budget("web", json!({"minAvailable": 1}), 1, 1, 1)]);
    let expected = "\
a: waits
  evict    ns/db-0   no budget covers it
  evict    ns/db-1   no budget covers it
  wait     ns/web-0  budget web allows no disruption; it would allow none even with 1 pod healthy
                     -> never clears: add a replica or relax the budget

Stores
  etcd ns/db (app-label): 3 of 3 ready, needs 2; LOSES QUORUM

Warnings
  quorum-loss: draining a leaves etcd ns/db with 1 of 3 voters; it needs 2

The drain would wait, and 1 store would lose quorum.
";
    assert_eq!(text(&cluster, "a", &StoreRule::known()).unwrap(), (1, expected.into()));
}
