//! A snapshot that is cut short is refused, or else has lost nothing.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use quorate_preflight::{Snapshot, StoreRule, cli};
use serde_json::Value;

use crate::kit::parse;

/// A recorded snapshot in one of kubectl's formats.
struct Saved {
    text: String,
    args: cli::Args,
}

static SAVED: LazyLock<Vec<Saved>> = LazyLock::new(|| {
    let cases = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded")).unwrap();
    let mut cases: Vec<_> = cases.map(|case| case.unwrap().path()).collect();
    cases.sort();
    let formats = |case: &Path| {
        let read = |name: &str| serde_json::from_slice::<Value>(&fs::read(case.join(name)).unwrap()).unwrap();
        let (snapshot, expected) = (read("snapshot.json"), read("expected.json"));
        let words = || [&expected["node"]].into_iter().chain(expected["flags"].as_array().unwrap());
        [format!("{snapshot:#}\n"), serde_yaml::to_string(&snapshot).unwrap()]
            .map(|text| Saved { text, args: parse(words().map(|it| it.as_str().unwrap())).unwrap() })
    };
    cases.iter().flat_map(|case| formats(case)).collect()
});

impl Saved {
    /// The exit code and the report from its first bytes, unless those are refused as they are read.
    fn verdict(&self, bytes: usize) -> Option<(u8, String)> {
        let (mut snapshot, mut out) = (Snapshot::default(), Vec::new());
        snapshot.read("saved", &self.text.as_bytes()[..bytes]).ok()?;
        let code = cli::run(&self.args, Some(snapshot), &StoreRule::known(), &mut out).unwrap();
        Some((code, String::from_utf8(out).unwrap()))
    }

    fn is_safe_to_cut(&self, bytes: usize) -> bool {
        self.verdict(bytes).is_none_or(|verdict| verdict == self.verdict(self.text.len()).unwrap())
    }

    fn line_ends(&self) -> Vec<usize> {
        self.text.match_indices('\n').map(|(at, _)| at + 1).collect()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn at_any_byte_or_line(saved: Index, cut: Index) {
        let saved = saved.get(&SAVED);
        prop_assert!(saved.is_safe_to_cut(cut.index(saved.text.len())));
        prop_assert!(saved.is_safe_to_cut(*cut.get(&saved.line_ends())));
    }
}

#[test]
#[ignore = "in ci/groups"]
fn at_every_line() {
    assert!(SAVED.len() >= 72);
    for (number, saved) in SAVED.iter().enumerate() {
        assert!(saved.verdict(saved.text.len()).is_some(), "snapshot {number} is refused whole");
        let unsafe_cut = saved.line_ends().into_iter().position(|bytes| !saved.is_safe_to_cut(bytes));
        assert_eq!(unsafe_cut, None, "in snapshot {number}");
    }
    println!("{} cuts", SAVED.iter().map(|saved| saved.line_ends().len()).sum::<usize>());
}
