//! Pool upgrades.

use rstest::rstest;
use serde_json::json;

use crate::kit::*;

#[rstest]
#[case("-l pool=main --wave-size 1", 0)]
#[case("-l pool=main --wave-size 2", 1)]
#[case("-l pool=main", 1)]
#[case("a,d,b,e,c --wave-size 2", 0)]
fn stores_recover_between_waves(#[case] line: &str, #[case] code: u8) {
    let run = run(&etcd(&["a", "b", "c"]), line);
    assert_eq!((run.code, &run.json["pool"]["largest_safe_wave"]), (code, &json!(1)));
}

#[test]
fn budgets_refill_between_waves() {
    let mut cluster = etcd(&["a", "b", "c"]);
    cluster.push(budget("db", json!({"minAvailable": 2}), 3, 3, 2));
    assert_eq!(run(&cluster, "-l pool --wave-size 1").verdicts(), ["evict"; 3]);
    let pairs = run(&cluster, "-l pool --wave-size 2");
    assert_eq!(pairs.verdicts(), ["evict", "wait", "evict"]);
    assert_eq!(
        pairs.json["pool"]["never_together"][0],
        json!({"store": "etcd ns/db", "nodes": ["a", "b"], "held_by_budget": true})
    );
}

#[rstest]
#[case(&["a", "a", "c"], 0, json!([["a"]]))]
#[case(&["a", "b", "b", "c", "d"], 1, json!([["a", "b"], ["b", "c"], ["b", "d"], ["a", "c", "d"]]))]
#[case(&["a", "x", "y"], 5, json!([]))]
fn the_fatal_sets_are_minimal(
    #[case] homes: &[&str],
    #[case] largest: usize,
    #[case] sets: serde_json::Value,
) {
    let pool = run(&etcd(homes), "-l pool").json["pool"].take();
    let found: Vec<_> = pool["never_together"].as_array().unwrap().iter().map(|set| &set["nodes"]).collect();
    assert_eq!((&pool["largest_safe_wave"], json!(found)), (&json!(largest), sets));
}

#[test]
fn a_selector_that_picks_nothing_is_an_error() {
    assert!(text(&etcd(&["a"]), "-l pool=gpu", &[]).unwrap_err().to_string().contains("matches no node"));
    assert!(
        text(&[pod("web-0", "a")], "-l pool", &[]).unwrap_err().to_string().contains("kubectl get nodes")
    );
}
