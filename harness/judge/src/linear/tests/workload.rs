//! What the check says about a run's operations.

use quorate_evidence::{Op, Operation, Outcome, Purpose};
use rstest::rstest;

use crate::linear::judge_workload;
use crate::span::SECOND;
use crate::verdict::Verdict;

/// An answered operation that takes the second after `start`.
fn call(kind: Op, value: &str, start: u64, revision: i64) -> Operation {
    let mut op = Operation::default();
    (op.op, op.outcome, op.purpose) = (kind, Outcome::Ok, Purpose::Contended);
    (op.key, op.value, op.revision) = ("k".to_owned(), Some(value.to_owned()), Some(revision));
    (op.start_ns, op.end_ns, op.pod.name) = (start * SECOND, (start + 1) * SECOND, "etcd-0".to_owned());
    op
}

fn put(value: &str, start: u64, revision: i64) -> Operation {
    call(Op::Put, value, start, revision)
}

fn get(value: &str, start: u64, revision: i64) -> Operation {
    call(Op::Get, value, start, revision)
}

fn with(mut op: Operation, change: impl FnOnce(&mut Operation)) -> Operation {
    change(&mut op);
    op
}

fn lost(op: Operation) -> Operation {
    with(op, |op| (op.outcome, op.revision) = (Outcome::Unknown, None))
}

fn elsewhere(op: Operation) -> Operation {
    with(op, |op| op.key = "other".to_owned())
}

#[test]
fn a_stale_read_is_shown_beside_the_write_that_it_missed() {
    let stale = with(get("a", 4, 2), |op| op.pod.name = "etcd-2".to_owned());
    let finding = judge_workload(&[put("a", 0, 2), put("b", 2, 3), get("a", 8, 2), stale]);
    assert_eq!(finding.message, r#"key "k": the store went back to an earlier revision"#);
    assert_eq!((finding.verdict, finding.at), (Verdict::Fail, Some(5 * SECOND)));
    let expected = [
        r#"put "k" = "b" was acknowledged at revision 3, on etcd-0, from +2.000000000s to +3.000000000s"#,
        r#"get "k" read "a" at revision 2, on etcd-2, from +4.000000000s to +5.000000000s"#,
    ];
    assert_eq!(finding.detail, expected);
}

#[rstest]
#[case::across_keys(vec![put("a", 0, 2), elsewhere(put("b", 2, 5)), get("a", 4, 4)], "went back")]
#[case::shared(vec![put("a", 0, 2), elsewhere(put("b", 0, 2))], "same revision")]
#[case::old_value(vec![put("a", 0, 2), put("b", 0, 3), get("a", 0, 3)], "order of the revisions")]
#[case::refused(vec![with(put("a", 0, 2), |op| op.outcome = Outcome::Refused), get("a", 2, 2)], "no write")]
#[case::two_values_at_once(vec![lost(put("b", 0, 0)), put("a", 0, 2), get("b", 0, 2)], "no revision")]
#[case::before_its_start(vec![get("a", 0, 5), lost(put("a", 2, 0))], "no revision")]
#[case::two_lost_writes_at_one_revision(
    vec![put("a", 0, 2), lost(put("b", 2, 0)), elsewhere(lost(put("c", 2, 0))), get("b", 4, 3), elsewhere(get("c", 4, 3))],
    "no revision"
)]
fn contradictions_fail(#[case] operations: Vec<Operation>, #[case] cause: &str) {
    let finding = judge_workload(&operations);
    assert!(finding.verdict == Verdict::Fail && finding.message.contains(cause), "{finding:?}");
    assert!(finding.detail.len() >= 2, "{finding:?}");
}

#[rstest]
#[case::late_effect(vec![lost(put("a", 0, 0)), put("b", 2, 2), get("b", 4, 2), get("a", 6, 3)])]
#[case::equal_times(vec![put("a", 0, 2), put("b", 2, 3), get("a", 3, 2)])]
#[case::probes_are_not_judged(vec![put("a", 0, 2), get("a", 2, 2), with(get("x", 4, 1), |op| op.purpose = Purpose::Probe)])]
#[case::huge_revisions(vec![lost(put("b", 0, 0)), put("a", 0, i64::MAX - 1), get("b", 2, i64::MAX)])]
fn consistent_histories_pass(#[case] operations: Vec<Operation>) {
    assert_eq!(judge_workload(&operations).verdict, Verdict::Pass);
}

#[rstest]
#[case::nothing(vec![], "no write")]
#[case::no_write(vec![lost(put("a", 0, 0)), get("a", 2, 2)], "no write")]
#[case::no_read(vec![put("a", 0, 2), lost(get("a", 2, 0))], "no read")]
#[case::repeated_value(vec![put("a", 0, 2), put("a", 2, 3), get("a", 4, 3)], "no new value")]
#[case::no_revision(vec![put("a", 0, 2), with(get("a", 2, 2), |op| op.revision = None)], "without a revision")]
#[case::no_swapped(vec![call(Op::Cas, "a", 0, 2), get("a", 2, 2)], "whether it swapped")]
#[case::backwards(vec![put("a", 0, 2), with(get("a", 2, 2), |op| op.end_ns = 0)], "ends before")]
fn thin_or_malformed_evidence_is_an_error(#[case] operations: Vec<Operation>, #[case] cause: &str) {
    let finding = judge_workload(&operations);
    assert!(finding.verdict == Verdict::Error && finding.message.contains(cause), "{finding:?}");
}
