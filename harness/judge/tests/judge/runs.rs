//! Whole runs: waivers, trouble, records that are cut short or odd, and stored formats.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use quorate_evidence::{Check, Ending, Event, Record};
use quorate_judge::Verdict::{self, Error, Fail, Pass, Skipped};
use quorate_judge::judge;

use crate::support::{Sim, expect};

/// A real run of `smoke`, with its operations, samples and Kubernetes events thinned. Never regenerate it.
fn format_1() -> Record {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/records/format-1");
    Record::read(&dir).expect("every release reads format 1")
}

fn verdicts(record: &Record) -> Vec<Verdict> {
    judge(record).checks.iter().map(|check| check.verdict).collect()
}

#[test]
fn a_record_of_format_1_opens_whole_and_keeps_its_verdicts() {
    let record = format_1();
    assert_eq!((record.events.len(), record.history.len(), record.copies.len()), (699, 125, 3));
    assert_eq!(verdicts(&record), [Pass; 8]);
    let run = judge(&record);
    assert_eq!((run.verdict, run.seconds), (Pass, 62.328));
    assert_eq!(run.environment.versions["store"], "etcd 3.5.16");
}

/// A whole run of `smoke` on the specimen, but for its logs. Never regenerate it.
#[test]
fn a_record_of_format_2_opens_whole_and_keeps_its_verdicts() {
    let record = Record::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/records/format-2")).unwrap();
    assert_eq!((record.header.format, record.history.len(), record.copies.len()), (2, 2206, 3));
    let passed = verdicts(&record).into_iter().filter(|verdict| *verdict == Pass).count();
    assert_eq!((judge(&record).verdict, passed), (Pass, 17));
}

#[test]
fn a_waiver_skips_a_failing_check_and_prints_its_reason() {
    let mut record = Sim::warm().stall(6_000).finish();
    assert_eq!(judge(&record).verdict, Fail);
    record.header.checks[0].waived = Some("slow by design".into());
    expect(&record, Check::Quorum, Skipped, "waived: slow by design");
    assert_eq!(judge(&record).verdict, Pass);
    record.header.checks.iter_mut().for_each(|planned| planned.waived = Some("no".into()));
    assert_eq!(judge(&record).verdict, Skipped);
    record.events.pop();
    assert_eq!(judge(&record).verdict, Error);
}

#[test]
fn trouble_spoils_every_pass_but_no_failure() {
    let record = Sim::warm().stall(6_000).event(Event::HarnessError("no target".into())).finish();
    assert_eq!(verdicts(&record), [Fail, Error, Error, Error, Error, Error]);
    expect(&record, Check::Durable, Error, "no target");
    assert_eq!(judge(&record).verdict, Fail);
}

#[test]
fn an_interruption_says_when_it_came() {
    let record = Sim::warm().close(Ending::Interrupted("SIGTERM".into()));
    assert_eq!(verdicts(&record), [Error; 6]);
    expect(&record, Check::Quorum, Error, "interrupted by SIGTERM at +2.0s, during step 1");
}

#[test]
fn a_fault_that_never_took_hold_passes_nothing() {
    let mut sim = Sim::warm();
    sim.begin("pod-kill", &[0]);
    assert_eq!(verdicts(&sim.finish()), [Error; 6]);
}

#[test]
fn a_run_without_an_acknowledged_write_passes_nothing() {
    let record = Sim::new().stall(1_000).end();
    assert_eq!(verdicts(&record), [Error; 6]);
    expect(&record, Check::Agree, Error, "no write was acknowledged (last answer: no leader)");
}

#[test]
fn an_empty_record_is_an_error_unless_the_scenario_was_skipped() {
    let mut record = Record::new(Sim::new().record.header);
    expect(&record, Check::Quorum, Error, "never started");
    record.header.skipped = Some("needs volumes".into());
    expect(&record, Check::Quorum, Skipped, "needs volumes");
    assert_eq!(judge(&record).verdict, Skipped);
}

#[test]
fn extreme_limits_and_times_do_not_overflow() {
    for (limit, verdict) in [(0, Fail), (u64::MAX, Pass)] {
        let mut record = Sim::warm().kill(&[0, 1]).run(400).revive(&[0, 1]).finish();
        let limits = &mut record.header.limits;
        (limits.election_allowance_ms, limits.max_gap_ms, limits.recovery_ms) = (limit, limit, limit);
        let shift = u64::MAX - record.events.last().unwrap().at_ns;
        for stamped in &mut record.events {
            stamped.at_ns += shift;
            if let Event::Sample(sample) = &mut stamped.event {
                sample.asked_ns += shift;
            }
        }
        record
            .history
            .iter_mut()
            .for_each(|op| (op.start_ns, op.end_ns) = (op.start_ns + shift, op.end_ns + shift));
        assert_eq!(judge(&record).verdict, verdict);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn no_prefix_of_a_passing_record_passes_or_fails(cut: Index, near_the_end: bool) {
        let mut record = format_1();
        let whole = record.events.len();
        record.events.truncate(if near_the_end { whole - 1 - cut.index(12) } else { cut.index(whole) });
        let end = record.events.last().map_or(0, |stamped| stamped.at_ns);
        record.history.retain(|op| op.end_ns <= end);
        prop_assert_eq!(verdicts(&record), [Error; 8]);
    }
}
