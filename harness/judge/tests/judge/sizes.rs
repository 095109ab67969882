//! The sizes of failures, in `compare` and against the bounds of known failures.

use quorate_evidence::{Check, KnownFailure, Measure, Record};
use quorate_judge::Verdict::{self, Fail, Pass};
use quorate_judge::{Summary, compare, judge};
use rstest::rstest;

use crate::support::Sim;

fn losing(writes: usize) -> Record {
    let mut sim = Sim::warm();
    for member in &mut sim.members {
        (0..writes).for_each(|_| drop(member.data.pop_last()));
    }
    sim.finish()
}

fn summary(records: &[Record]) -> Summary {
    Summary::new(records.iter().map(judge).collect())
}

fn known(mut record: Record, bound: &[(Measure, u64)]) -> Record {
    let bound = bound.iter().copied().collect();
    record.header.known.insert(Check::Durable, KnownFailure { fails: true, reason: "issue 1".into(), bound });
    record
}

#[rstest]
#[case(1, 70, Fail)]
#[case(1, 4, Fail)]
#[case(1, 3, Pass)]
#[case(40, 60, Pass)]
#[case(40, 61, Fail)]
#[case(70, 1, Pass)]
fn a_failure_may_not_become_materially_worse_even_if_it_is_known(
    #[case] before: usize,
    #[case] after: usize,
    #[case] verdict: Verdict,
) {
    let baseline = summary(&[losing(before)]);
    assert_eq!(compare(&baseline, &summary(&[losing(after)])).verdict(), verdict);
    assert_eq!(compare(&baseline, &summary(&[known(losing(after), &[])])).verdict(), verdict);
}

#[test]
fn a_longer_outage_is_worse_and_so_is_the_worst_of_several_runs() {
    let down = |ms| Sim::warm().stall(ms).finish();
    assert_eq!(compare(&summary(&[down(6_000)]), &summary(&[down(7_000)])).verdict(), Pass);
    assert_eq!(compare(&summary(&[down(12_000)]), &summary(&[down(12_000), down(25_000)])).verdict(), Fail);
}

#[rstest]
#[case(5, Pass, "[5 writes, 3 members] known failure (issue 1)")]
#[case(6, Fail, "[6 writes, 3 members] beyond the bound of its known failure (5 writes)")]
fn a_known_failure_is_held_to_its_bound(#[case] lost: usize, #[case] verdict: Verdict, #[case] start: &str) {
    let candidate = summary(&[known(losing(lost), &[(Measure::Writes, 5)])]);
    let headline = candidate.runs[0].checks[1].headline();
    assert!(candidate.verdict() == verdict && headline.starts_with(start), "{headline}");
    assert_eq!(compare(&summary(&[losing(5)]), &candidate).verdict(), verdict);
}
