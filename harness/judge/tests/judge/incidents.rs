//! Real runs on cozystack/etcd-operator and akyriako/typesense-operator, with their operations and samples thinned.

use std::path::Path;

use quorate_evidence::{Check, Record};
use quorate_judge::{Verdict, judge};

use rstest::rstest;

use crate::support::expect;

fn record(name: &str) -> Record {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/records").join(name);
    Record::read(&dir).expect("every release reads it")
}

fn not_passed(record: &Record) -> Vec<String> {
    let checks = judge(record).checks.into_iter().filter(|check| check.verdict > Verdict::Pass);
    checks.map(|check| format!("{} {}", check.verdict, check.name)).collect()
}

#[rstest]
fn v0_5_4_refuses_the_third_eviction_but_its_status_still_claims_five(
    #[values("cozystack-0.5.4", "cozystack-upgrade")] name: &str,
) {
    let record = record(name);
    expect(&record, Check::OneBudget, Verdict::Pass, "(minAvailable 3:");
    assert_eq!(not_passed(&record), ["fail status-true"]);
    expect(&record, Check::QuorumFloor, Verdict::Pass, "the closest left 3 live voters of 5");
    expect(&record, Check::StatusTrue, Verdict::Fail, "claimed 5 ready members while 3 were");
}

#[test]
fn v0_5_3_is_evicted_down_to_two_voters_that_still_commit() {
    let record = record("cozystack-0.5.3");
    assert_eq!(
        not_passed(&record),
        ["fail quorum-floor", "fail converges", "fail membership", "fail status-true"]
    );
    expect(&record, Check::StatusTrue, Verdict::Fail, "claimed 5 ready members while 2 were");
    let floor = expect(&record, Check::QuorumFloor, Verdict::Fail, "left 2 live voters");
    assert_eq!(floor.step_id.as_ref().map(|id| &id[..1]), Some("3"), "{:?}", floor.step);
    let sums: Vec<&str> =
        floor.detail.iter().filter_map(|line| Some(line.split_once("maxUnavailable 2: ")?.1)).collect();
    let expected = [
        "5 expected, 5 healthy, 3 desired, 2 allowed); live voters 5 -> 4",
        "4 expected, 4 healthy, 2 desired, 2 allowed); live voters 4 -> 3",
        "3 expected, 3 healthy, 1 desired, 2 allowed); live voters 3 -> 2",
    ];
    assert_eq!(sums, expected);
}

#[test]
fn a_typesense_recovery_that_keeps_a_stale_member_loses_documents_and_nothing_else_shows_it() {
    let record = record("typesense-stale");
    assert_eq!(not_passed(&record), ["fail durable"]);
    let lost = expect(&record, Check::Durable, Verdict::Fail, "store-sts was scaled from 3 to 1").detail;
    assert!(lost.iter().any(|line| line.starts_with("quorate/once/00000729 = ")), "{lost:?}");
    expect(&record, Check::Agree, Verdict::Pass, "3 voters hold the same");
    expect(&record, Check::Converges, Verdict::Pass, "3 members healthy");
}

#[test]
fn the_same_recovery_from_an_up_to_date_member_passes() {
    let record = record("typesense-fresh");
    assert_eq!(not_passed(&record), [""; 0]);
    expect(&record, Check::Durable, Verdict::Pass, "are on each of 3 voters");
    expect(&record, Check::Quorum, Verdict::Pass, "apart from an excused one");
}
