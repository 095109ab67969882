//! `durable` and `agree`.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use quorate_evidence::Check::{Agree, Converges, Durable};
use quorate_evidence::{Outcome, Record};
use quorate_judge::Verdict::{Error, Fail, Pass};
use rstest::rstest;

use crate::support::{Sim, expect};

/// A record in which one write had this outcome, and every voter ends up with this value for it.
fn with_write(outcome: Outcome, value: Option<&str>) -> Record {
    let mut record = Sim::warm().end();
    record.history[5].outcome = outcome;
    for data in record.copies.values_mut() {
        data.remove("k00005");
        data.extend(value.map(|value| ("k00005".to_owned(), value.to_owned())));
    }
    record
}

#[rstest]
#[case(Outcome::Ok, Some("v5"), 80)]
#[case(Outcome::Refused, None, 79)]
#[case(Outcome::Unknown, None, 79)]
#[case(Outcome::Unknown, Some("v5"), 79)]
fn what_an_outcome_allows_passes(#[case] outcome: Outcome, #[case] value: Option<&str>, #[case] count: u32) {
    let record = with_write(outcome, value);
    expect(&record, Durable, Pass, &format!("all {count} acknowledged writes are on each of 3 voters"));
    expect(&record, Agree, Pass, "3 voters hold the same");
}

#[rstest]
#[case(Outcome::Ok, None, "1 acknowledged writes are missing from store-0, store-1, store-2")]
#[case(Outcome::Ok, Some("other"), "1 keys have a value that was never written")]
#[case(Outcome::Unknown, Some("other"), "1 keys have a value that was never written")]
#[case(Outcome::Refused, Some("v5"), "1 refused writes are present")]
fn anything_else_fails(#[case] outcome: Outcome, #[case] value: Option<&str>, #[case] cause: &str) {
    let report = expect(&with_write(outcome, value), Durable, Fail, cause);
    assert_eq!((report.at_seconds, report.step.as_deref()), (Some(2.0), Some("step 1 (shake)")));
    assert!(report.detail.iter().any(|line| line.starts_with("k00005 = \"v5\"")), "{report:?}");
}

#[test]
fn no_window_excuses_a_loss() {
    let mut sim = Sim::warm();
    sim.kill(&[0, 1, 2]).members.iter_mut().for_each(|member| member.data.clear());
    let record = sim.run(1_000).revive(&[0, 1, 2]).run(1_000).end();
    expect(&record, Durable, Fail, "80 acknowledged writes are missing from");
    expect(&record, Agree, Pass, "the same 40 keys");
}

#[test]
fn a_read_dates_a_loss_that_is_later_papered_over() {
    let record = Sim::warm().run(1_000).read("k00005", None).run(1_000).end();
    assert_eq!(expect(&record, Durable, Fail, "missing from store-0;").at_seconds, Some(3.0));
}

#[test]
fn a_read_at_the_instant_of_the_acknowledgement_may_miss_the_write() {
    expect(&Sim::warm().read("k00079", None).end(), Durable, Pass, "all 80");
}

#[test]
fn an_unread_voter_prevents_a_pass_but_not_a_failure() {
    let mut sim = Sim::warm();
    sim.kill(&[2]).run(1_000);
    for check in [Durable, Agree] {
        expect(&sim.clone().end(), check, Error, "missing [m2] (store-2: timed out)");
        let mut sim = sim.clone();
        sim.members[0].data.remove("k00005");
        expect(&sim.end(), check, Fail, "store-0");
    }
}

#[test]
fn without_a_write_before_the_first_fault_nothing_could_be_lost() {
    let record = Sim::new().kill(&[0]).revive(&[0]).run(1_000).end();
    expect(&record, Durable, Error, "no write was acknowledged before the first fault");
}

#[test]
fn a_history_that_does_not_explain_the_copies_is_an_error() {
    let mut record = Sim::warm().end();
    record.history.remove(5);
    expect(&record, Durable, Error, "the store holds k00005");
    record.history.push(record.history[0].clone());
    expect(&record, Durable, Error, "wrote k00000 twice");
}

#[test]
fn a_fork_fails() {
    let mut sim = Sim::warm();
    let member = &mut sim.members[2];
    (member.view.cluster, member.view.voters) = ("fork".into(), vec!["m2".into()]);
    member.data.clear();
    let record = sim.run(1_000).event(quorate_evidence::Event::Recovering).run(31_000).end();
    expect(&record, Durable, Fail, "acknowledged writes are missing from store-0, store-1, store-2");
    expect(&record, Agree, Fail, "the voters' copies differ");
    expect(&record, Converges, Fail, "store-2 belongs to another cluster");
}

#[test]
fn an_unknown_write_on_some_voters_only_is_durable_but_no_agreement() {
    let mut record = with_write(Outcome::Unknown, Some("v5"));
    record.copies.values_mut().take(1).for_each(|data| drop(data.remove("k00005")));
    expect(&record, Durable, Pass, "all 79");
    let report = expect(&record, Agree, Fail, "differ in 1 keys at +2.0s, during step 1");
    assert_eq!(report.detail, [r#"k00005: store-0 has nothing, store-1 has "v5", store-2 has "v5""#]);
}

#[test]
fn a_store_that_shrank_to_one_voter_has_nothing_to_compare() {
    let mut sim = Sim::warm();
    sim.evict(&[1, 2]).members[0].view.voters.truncate(1);
    let mut record = sim.run(1_000).end();
    expect(&record, Agree, Error, "only one voter is left");
    record.header.members = 1;
    expect(&record, Agree, Pass, "1 voters");
}

#[test]
fn empty_copies_do_not_agree() {
    let mut record = Sim::warm().end();
    record.copies.values_mut().for_each(|data| data.clear());
    expect(&record, Agree, Error, "every copy is empty");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn dropping_any_acknowledged_key_from_any_copy_fails(key: Index, member in 0..3usize) {
        let mut sim = Sim::warm();
        sim.kill(&[0, 1]).run(400).revive(&[0, 1]).run(400);
        let keys: Vec<String> = sim.members[member].data.keys().cloned().collect();
        sim.members[member].data.remove(key.get(&keys));
        expect(&sim.end(), Durable, Fail, &format!("1 acknowledged writes are missing from store-{member};"));
    }
}
