//! Drains recorded from kubectl 1.34.3 with `--timeout=8s`. Fields that no drain reads were trimmed.

use std::fs;
use std::path::Path;

use quorate_preflight::{StoreRule, cli};
use serde_json::{Map, Value};

use crate::kit::{Run, parse};

#[test]
fn every_recorded_drain_is_predicted_pod_for_pod() {
    let cases: Vec<_> =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded")).unwrap().collect();
    assert!(cases.len() >= 36);
    for case in cases {
        let case = case.unwrap().path();
        let expected: Value = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        let file = case.join("snapshot.json");
        for timeout in ["--timeout=0", "--timeout=8s"] {
            let flags = expected["flags"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap());
            let words = [expected["node"].as_str().unwrap(), file.to_str().unwrap(), "-ojson", timeout];
            let mut out = Vec::new();
            let code = cli::run(
                &parse(words.into_iter().chain(flags)).unwrap(),
                None,
                &StoreRule::known(),
                &mut out,
            )
            .unwrap();
            let run = Run { code, json: serde_json::from_slice(&out).unwrap() };
            let key = |row: &Value| {
                format!("{}/{}", row["namespace"].as_str().unwrap(), row["name"].as_str().unwrap())
            };
            let pods: Map<_, _> = run.rows().map(|row| (key(row), row["verdict"].clone())).collect();
            assert_eq!(Value::Object(pods), expected["pods"], "{case:?}");
            assert_eq!(run.json["nodes"][0]["outcome"], expected["outcome"], "{case:?}");
            assert_eq!(code, if expected["kubectl_exit"] == 0 { 0 } else { 3 }, "{case:?}");
        }
    }
}
