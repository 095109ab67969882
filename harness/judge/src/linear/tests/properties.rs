//! Every method gives the exhaustive checker's verdict, on small histories both valid and corrupted.

use std::time::Instant;

use quorate_evidence::{Op, Operation, Outcome};
use rstest::rstest;

use super::exhaustive::{Rules, linearizable};
use super::simulate::{Dice, Shape, corrupt, history};
use crate::linear::budget::Budget;
use crate::linear::history::{Act, History, Step};
use crate::linear::search::{Answer, search};
use crate::linear::violation::{Kind, Violation};
use crate::linear::{Decision, general, judge_bare, judge_workload, revisions};
use crate::verdict::Verdict;

const BARE: Rules = Rules { revisions: false };
const RECORDED: Rules = Rules { revisions: true };
const LONG: Shape =
    Shape { operations: 10_000, keys: 2, values: None, reach: 6, unknown_percent: 5, found_percent: 100 };

fn recorded(operations: &[Operation]) -> History {
    let mut history = History::default();
    operations.iter().for_each(|op| history.add_recorded(op).unwrap());
    history
}

/// As the operations read from a file, where a missing `found` says nothing.
fn bare(operations: &[Operation]) -> History {
    let mut history = recorded(operations);
    for (call, op) in history.calls.iter_mut().zip(operations) {
        if let Act::Miss { found, .. } = &mut call.act {
            *found = found.filter(|_| op.found.is_some());
        }
    }
    history
}

fn violation(decision: Decision) -> Option<Violation> {
    match decision {
        Decision::Linearizable => None,
        Decision::Violated(violation) => Some(violation),
        Decision::Open(cause) => panic!("{cause}"),
    }
}

/// How many histories each property is tried on.
fn cases() -> u64 {
    std::env::var("QUORATE_CASES").map_or(4_000, |cases| cases.parse().unwrap())
}

/// Compares `holds` with the exhaustive checker.
fn compare(
    values: Option<u64>,
    found_percent: u64,
    rules: Rules,
    mut holds: impl FnMut(&[Operation]) -> bool,
) {
    let (cases, mut violations) = (cases(), 0);
    for seed in 0..cases {
        let dice = &mut Dice(seed);
        let (operations, keys, reach) = (3 + dice.below(8), 1 + dice.below(4) / 3, dice.below(5));
        let shape = Shape { operations, keys, values, reach, unknown_percent: dice.below(60), found_percent };
        let mut operations = history(shape, dice);
        let damage = dice.below(8);
        (0..damage).for_each(|_| corrupt(&mut operations, dice));
        let expected = linearizable(&operations, rules);
        assert!(expected || damage > 0, "seed {seed}: the simulated store is wrong");
        assert_eq!(holds(&operations), expected, "seed {seed}: {operations:?}");
        violations += u64::from(!expected);
    }
    assert!((cases / 10..cases * 9 / 10).contains(&violations), "{violations} violations in {cases}");
}

/// The operations shown are a contradiction, even if no other answer is believed.
fn assert_convincing(operations: &[Operation], violation: &Violation, rules: Rules) {
    let shown = || violation.calls.iter().map(|&index| &operations[index]);
    // The search also relies on the writes that ended before its first operation began being over.
    let begins = shown().map(|op| op.start_ns).min().filter(|_| violation.kind == Kind::NoOrder).unwrap_or(0);
    let mut doubted = operations.to_vec();
    for (index, op) in doubted.iter_mut().enumerate() {
        if op.outcome != Outcome::Ok || violation.calls.contains(&index) {
            continue;
        } else if op.op == Op::Get || op.swapped == Some(false) {
            op.outcome = Outcome::Refused;
        } else if op.end_ns >= begins {
            op.outcome = Outcome::Unknown;
        }
    }
    assert!(!linearizable(&doubted, rules), "{violation:?} in {operations:?}");
    assert_eq!(shown().filter(|op| op.outcome == Outcome::Ok).map(|op| op.end_ns).max(), Some(violation.at));
}

#[test]
fn revisions_decide_as_the_definition_does() {
    let mut kinds = Vec::new();
    compare(None, 100, RECORDED, |operations| {
        let found = violation(revisions::decide(&recorded(operations)));
        found.iter().for_each(|it| assert_convincing(operations, it, RECORDED));
        kinds.extend(found.as_ref().map(|it| it.kind));
        found.is_none()
    });
    for kind in [Kind::Backwards, Kind::SharedRevision, Kind::AgainstRevisions, Kind::NoRevisionLeft] {
        assert!(kinds.contains(&kind), "{kind:?} never came up");
    }
}

#[rstest]
#[case::zones(None, 100)]
#[case::zones_and_search(None, 0)]
#[case::two_values(Some(2), 0)]
#[case::four_values(Some(4), 30)]
#[case::values_that_seldom_repeat(Some(12), 30)]
fn general_histories_are_decided_as_the_definition_does(#[case] values: Option<u64>, #[case] found: u64) {
    compare(values, found, BARE, |operations| {
        let found = violation(general::decide(&bare(operations), &mut Budget::standard()));
        found.iter().for_each(|it| assert_convincing(operations, it, BARE));
        found.is_none()
    });
}

/// Too long for the exhaustive checker, but a correct store's. A shortcut that loses an order shows here.
#[test]
fn the_search_finds_the_order_of_a_correct_store() {
    for seed in 0..cases() {
        let dice = &mut Dice(seed);
        let (values, reach, unknown_percent) = (Some(2 + dice.below(8)), dice.below(6), dice.below(30));
        let shape = Shape { operations: 30, keys: 1, values, reach, unknown_percent, found_percent: 30 };
        let decision = general::decide(&bare(&history(shape, dice)), &mut Budget::standard());
        assert!(matches!(decision, Decision::Linearizable), "seed {seed}: {decision:?}");
    }
}

/// The zones would otherwise keep most violations among unique values from the search.
#[test]
fn the_search_alone_decides_unique_values() {
    compare(None, 0, BARE, |operations| {
        let mut history = bare(operations);
        if operations.iter().any(|op| op.found.is_some()) {
            return violation(general::decide(&history, &mut Budget::standard())).is_none();
        }
        history.calls.sort_by_key(|call| call.key);
        let steps: Vec<Step> = (0..operations.len()).filter_map(|index| history.step(index)).collect();
        let mut keys = steps.chunk_by(|a, b| history.calls[a.call].key == history.calls[b.call].key);
        keys.all(|steps| search(steps, &mut Budget::standard()) == Ok(Answer::Ordered))
    });
}

/// Makes a read in the middle return what its key held long before.
fn stale_read(operations: &mut [Operation]) {
    let read = |op: &Operation, after: u64| {
        op.op == Op::Get
            && op.outcome == Outcome::Ok
            && op.key == "k0"
            && (after..after + 200).contains(&op.start_ns)
    };
    let old = operations.iter().find(|op| read(op, 4_000)).unwrap().clone();
    let late = operations.iter_mut().find(|op| read(op, 5_000)).unwrap();
    (late.value, late.revision) = (old.value, old.revision);
}

#[rstest]
fn long_histories_need_only_linear_work(#[values(100, 0)] found_percent: u64) {
    let mut budget = Budget::standard();
    budget.shared = 0;
    let mut operations = history(Shape { found_percent, ..LONG }, &mut Dice(1));
    assert_eq!(judge_bare(&bare(&operations), &mut budget).verdict, Verdict::Pass);
    stale_read(&mut operations);
    let finding = judge_bare(&bare(&operations), &mut budget);
    assert!(finding.verdict == Verdict::Fail && finding.detail.len() <= 8, "{finding:#?}");
}

#[test]
fn a_long_workload_passes_until_one_read_is_stale() {
    let mut operations = history(LONG, &mut Dice(2));
    assert_eq!(judge_workload(&operations).verdict, Verdict::Pass);
    stale_read(&mut operations);
    let finding = judge_workload(&operations);
    assert_eq!((finding.verdict, finding.detail.len()), (Verdict::Fail, 2));
}

#[rstest]
#[case::work(|it: &mut Budget| (it.shared, it.per_operation) = (5_000, 0), "limit of work")]
#[case::memory(|it: &mut Budget| it.memory = 5_000, "of memory")]
#[case::time(|it: &mut Budget| it.deadline = Instant::now(), "limit of 600 s")]
fn a_limit_is_an_error(#[case] tighten: fn(&mut Budget), #[case] cause: &str) {
    let history = bare(&history(Shape { operations: 500, values: Some(5), ..LONG }, &mut Dice(3)));
    let mut budget = Budget::standard();
    assert_eq!(judge_bare(&history, &mut budget.clone()).verdict, Verdict::Pass);
    tighten(&mut budget);
    let finding = judge_bare(&history, &mut budget);
    assert!(finding.verdict == Verdict::Error && finding.message.contains(cause), "{finding:?}");
}

#[test]
fn a_violation_outranks_a_limit_on_another_key() {
    let shape = Shape { operations: 500, keys: 1, values: Some(5), ..LONG };
    let mut operations = history(shape, &mut Dice(3));
    for (time, kind) in [Op::Put, Op::Put, Op::Get].into_iter().enumerate() {
        let mut op = Operation::default();
        (op.op, op.outcome, op.key, op.revision) = (kind, Outcome::Ok, "small".to_owned(), Some(1));
        (op.start_ns, op.end_ns, op.value) = (time as u64, time as u64, (kind == Op::Put).then(String::new));
        operations.push(op);
    }
    let mut budget = Budget::standard();
    budget.memory = 5_000;
    assert_eq!(judge_bare(&bare(&operations), &mut budget).verdict, Verdict::Fail);
}
