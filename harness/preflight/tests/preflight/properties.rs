//! Seeded comparisons with brute force.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use quorate_preflight::Snapshot;
use serde_json::json;

use crate::kit::*;

const NODES: [&str; 5] = ["a", "b", "c", "d", "e"];

fn subset(mask: u32) -> Vec<&'static str> {
    (0..5).filter(|bit| mask >> bit & 1 == 1).map(|bit| NODES[bit]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn quorum_loss_matches_evicting_one_by_one(
        members in vec((select(&NODES[..]), prop::bool::weighted(0.85)), 1..8),
        minimum in prop::option::of(0..6u32),
        mask in 1..32u32,
    ) {
        let (size, drained) = (members.len() as u32, subset(mask));
        let mut live = members.iter().filter(|(_, ready)| *ready).count() as u32;
        prop_assume!(live > size / 2);
        let mut cluster = etcd(&members.iter().map(|(home, _)| *home).collect::<Vec<_>>());
        cluster.extend(minimum.map(|least| budget("db", json!({"minAvailable": least}), size, live, least)));
        for (pod, (home, ready)) in cluster.iter_mut().zip(&members) {
            if !ready {
                *pod = pod.take().with(unready());
            } else if drained.contains(home) && minimum.is_none_or(|least| live > least) {
                live -= 1;
            }
        }
        prop_assert_eq!(run(&cluster, &drained.join(",")).code == 1, live <= size / 2);
    }

    #[test]
    fn a_pool_plan_matches_trying_every_wave(homes in vec(select(&NODES[..]), 1..8)) {
        let pool = run(&etcd(&homes), "-l pool").json["pool"].take();
        let mut largest = NODES.len();
        for wave in (1..32).map(subset) {
            let fatal = homes.iter().filter(|home| !wave.contains(home)).count() <= homes.len() / 2;
            let listed = pool["never_together"].as_array().unwrap().iter().any(|set| {
                set["nodes"].as_array().unwrap().iter().all(|node| wave.contains(&node.as_str().unwrap()))
            });
            prop_assert_eq!(listed, fatal);
            largest = if fatal { largest.min(wave.len() - 1) } else { largest };
        }
        prop_assert_eq!(&pool["largest_safe_wave"], largest);
    }

    #[test]
    fn broken_json_is_never_accepted(cut in any::<Index>(), at in any::<Index>(), byte in select(&b"{}[]\",: x1"[..])) {
        let mut bytes = json!({"items": etcd(&["a"]), "kind": "List"}).to_string().into_bytes();
        let length = bytes.len();
        prop_assert!(Snapshot::default().read("cut", &bytes[..cut.index(length)]).is_err());
        // Past the opening, where a change could turn it into YAML.
        bytes[2 + at.index(length - 2)] = byte;
        let valid = serde_json::Deserializer::from_slice(&bytes).into_iter::<serde_json::Value>().all(|value| value.is_ok());
        prop_assert!(Snapshot::default().read("changed", &bytes[..]).is_err() || valid);
    }
}
