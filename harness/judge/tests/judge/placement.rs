//! `placement`. Each letter is a worker in the zone of that name.

use quorate_evidence::Check::Placement;
use quorate_judge::Verdict::{self, Error, Fail, Pass, Skipped};
use rstest::rstest;

use crate::support::{Sim, expect};

#[rstest]
#[case("aaa", [0, 1, 2], false, Pass, "no node held the quorum")]
#[case("aaa", [1, 1, 1], false, Fail, "[0 voters left] the node w1 holds 3 of 3 voters")]
#[case("aaa", [0, 2, 2], false, Fail, "[1 voter left] the node w2 holds 2 of 3 voters (store-1, store-2)")]
#[case("aa", [0, 1, 1], false, Skipped, "no placement of this many members would survive")]
#[case("aabc", [0, 1, 2], true, Fail, "the zone a holds 2 of 3 voters")]
#[case("aabc", [0, 2, 3], true, Pass, "no node or zone held the quorum")]
#[case("aab", [0, 1, 2], true, Pass, "no node held the quorum")]
fn nothing_that_is_lost_at_one_stroke_may_hold_the_quorum(
    #[case] zones: &str,
    #[case] nodes: [usize; 3],
    #[case] zone_spread: bool,
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    let mut sim = Sim::new();
    sim.record.header.promises.zone_spread = zone_spread;
    let headline = expect(&sim.place(zones, nodes).finish(), Placement, verdict, "").headline();
    assert!(headline.contains(phrase), "{headline}");
}

#[test]
fn a_replacement_is_judged_too_and_unknown_nodes_pass_nothing() {
    let record = Sim::new().place("aaa", [0, 1, 2]).run(2_000).place("aaa", [0, 1, 1]).finish();
    expect(&record, Placement, Fail, "at +2.2s");
    expect(&Sim::new().finish(), Placement, Error, "never seen");
}
