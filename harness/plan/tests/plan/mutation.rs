//! Damaged files are accepted or refused in one line that names the file. They never panic.

use proptest::prelude::*;
use proptest::sample::{Index, select as one_of};
use proptest::test_runner::RngSeed;

use super::*;

const FILES: &[&str] = &[
    include_str!("../../suites/drains/second-drain.yaml"),
    include_str!("../../suites/kills/leader-kill.yaml"),
    include_str!("../../suites/operators/specimen.yaml"),
    include_str!("../../suites/operators/etcd-statefulset.yaml"),
    include_str!("../../kind-configs/three-workers.yaml"),
];

const PIECES: &str = "|a|0|-1|99999999999999999999|1e999|é|🦀|\0|\u{2028}|\t|\n|\n---\n|: |- |{|}|[|]|{{|}}|{%|'|\"|\\|\
                      &a |*a|<<: |!|~|#|.|(|$when: |$items: ";

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_is_accepted_or_refused(
        file in one_of(FILES),
        edits in prop::collection::vec((any::<Index>(), 0..6_usize, one_of(PIECES.split('|').collect::<Vec<_>>())), 1..3),
    ) {
        let mut text = file.to_owned();
        for (at, length, piece) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), piece);
        }
        let folder = Folder::new();
        let path = folder.write("damaged.yaml", text);
        match quorate_plan::validate(&path) {
            Ok(what) => prop_assert!(["scenario ", "profile ", "kind file "].iter().any(|form| what.starts_with(form))),
            Err(error) => {
                let line = error.to_string();
                prop_assert!(line.starts_with(path.to_str().unwrap()) && !line.contains('\n'), "{line}");
                prop_assert!(report(&error).contains("damaged.yaml"));
            }
        }
    }
}
