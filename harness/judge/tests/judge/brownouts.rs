//! `responsive` and `service`.

use quorate_evidence::Check::{Available, Responsive, Service};
use quorate_evidence::{Event, Op, Operation, Record};
use quorate_judge::Verdict::{self, Error, Fail, Pass};
use rstest::rstest;

use crate::support::{Sim, expect};
use crate::traffic::{ALWAYS, delay, harm, refuse, with_all_clients};

/// Calm until a fault that takes nothing at +2 s. It ends at +32.4 s.
fn sound() -> Record {
    let mut sim = Sim::warm();
    let id = sim.begin("apply", &[]);
    with_all_clients(sim.event(Event::FaultConfirmed(id)).run(20_000).finish())
}

fn direct(op: &Operation) -> bool {
    !op.via_service
}

fn via_service(op: &Operation) -> bool {
    op.via_service
}

#[test]
fn a_sound_store_passes_both() {
    expect(&sound(), Responsive, Pass, "the longest brown-out was 0 ms");
    expect(&sound(), Service, Pass, "through store-client, 324 of 324 requests");
}

#[rstest]
#[case::most_writes(90, |op: &Operation| op.op == Op::Put, "writes to store-")]
#[case::a_fifth_of_the_writes(20, |op: &Operation| op.op == Op::Put, "writes to store-")]
#[case::one_members_own(100, |op: &Operation| op.pod.name == "store-1", "to store-1")]
#[case::every_read(100, |op: &Operation| op.op == Op::Get, "reads to store-")]
fn refused_requests_fail_although_writes_go_on(
    #[case] percent: usize,
    #[case] which: fn(&Operation) -> bool,
    #[case] phrase: &str,
) {
    let record = harm(sound(), 3_000..18_000, percent, |op| direct(op) && which(op), refuse);
    expect(&record, Available, Pass, "");
    expect(&record, Responsive, Fail, phrase);
}

#[rstest]
#[case::slower_than_the_calm_start(3_000..18_000, 300, Fail, "took over 250 ms")]
#[case::slow_but_soon_over(3_000..11_000, 3_000, Pass, "the longest brown-out was 8.0 s")]
#[case::slow_from_the_start(ALWAYS, 3_000, Fail, "took over 1 s")]
#[case::no_slower_than_ever(ALWAYS, 300, Pass, "the longest brown-out was 0 ms")]
#[case::cut_off_by_the_end(27_000..40_000, 3_000, Error, "the record ends in a brown-out")]
fn slow_answers_are_held_to_the_calm_start(
    #[case] time: std::ops::Range<u64>,
    #[case] ms: u64,
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    expect(&harm(sound(), time, 100, direct, delay(ms)), Responsive, verdict, phrase);
}

#[test]
fn nothing_is_expected_of_a_member_that_a_fault_holds_or_that_is_gone() {
    let mut sim = Sim::warm();
    let id = sim.begin("member-stall", &[0]);
    sim.members[0].up = false;
    sim.event(Event::FaultConfirmed(id)).run(15_000).event(Event::FaultHealed(id)).members[0].up = true;
    expect(&sim.finish(), Responsive, Pass, "");
    expect(&Sim::warm().evict(&[0]).run(15_000).revive(&[0]).finish(), Responsive, Pass, "");
}

/// The fault holds store-1 from +2 s to +17 s, so TCP tries again by +32 s.
#[rstest]
#[case::until_tcp_tries_again("partition", 31_000, Pass)]
#[case::for_longer("partition", 44_000, Fail)]
#[case::where_no_packet_was_lost("member-stall", 31_000, Fail)]
fn a_member_may_lag_after_a_partition_for_as_long_as_that_lasted(
    #[case] kind: &str,
    #[case] until: u64,
    #[case] verdict: Verdict,
) {
    let mut sim = Sim::warm();
    let id = sim.begin(kind, &[1]);
    sim.event(Event::FaultConfirmed(id)).run(15_000).event(Event::FaultHealed(id)).run(25_000);
    let its_own = |op: &Operation| direct(op) && op.pod.name == "store-1";
    expect(
        &harm(with_all_clients(sim.finish()), 2_000..until, 100, its_own, refuse),
        Responsive,
        verdict,
        "",
    );
}

#[test]
fn a_brown_out_is_told_by_its_commonest_error() {
    let says = |error: &'static str| {
        move |op: &mut Operation| {
            refuse(op);
            op.error = Some(error.to_owned());
        }
    };
    let record = harm(sound(), 3_000..15_000, 100, via_service, says("no answer"));
    let record = harm(record, 15_000..16_000, 100, via_service, says("no route"));
    expect(&record, Service, Fail, "failed (no answer)");
}

#[rstest]
#[case::no_endpoints(
    ALWAYS,
    100,
    Fail,
    "[33 s, 100% of requests] of 162 writes through store-client, 162 failed"
)]
#[case::one_bad_endpoint_of_three(3_000..10_000, 33, Fail, "through store-client")]
#[case::a_moment(3_000..7_000, 100, Pass, "the longest brown-out was 3.8 s")]
fn the_service_is_judged_apart_from_the_members(
    #[case] time: std::ops::Range<u64>,
    #[case] percent: usize,
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    let record = harm(sound(), time, percent, via_service, refuse);
    expect(&record, Responsive, Pass, "");
    let headline = expect(&record, Service, verdict, "").headline();
    assert!(headline.contains(phrase), "{headline}");
}

#[test]
fn an_endpoint_that_has_not_loaded_the_data_does_not_serve() {
    let record =
        harm(sound(), 3_000..10_000, 33, |op| op.via_service && op.op == Op::Get, |op| op.value = None);
    expect(&record, Service, Fail, "the data was missing");
}

#[rstest]
#[case(4, Fail)]
#[case(12, Pass)]
fn a_member_may_stay_an_endpoint_for_as_long_as_its_probe_takes(
    #[case] probe: u32,
    #[case] verdict: Verdict,
    #[values(false, true)] terminating: bool,
) {
    let mut sim = Sim::warm();
    let id = sim
        .change_pod(0, |pod| (pod.probe_seconds, pod.terminating) = (probe, terminating))
        .begin("member-stall", &[0]);
    sim.members[0].up = false;
    sim.event(Event::FaultConfirmed(id)).run(12_000).event(Event::FaultHealed(id)).members[0].up = true;
    expect(
        &harm(with_all_clients(sim.finish()), 2_000..14_000, 33, via_service, refuse),
        Service,
        verdict,
        "",
    );
}

#[test]
fn an_outage_of_the_members_is_one_cause_and_not_three() {
    let record = with_all_clients(Sim::warm().stall(12_000).finish());
    let record = harm(record, 2_000..14_000, 100, via_service, refuse);
    expect(&record, Available, Fail, "for 12.0 s");
    expect(&record, Responsive, Pass, "");
    expect(&record, Service, Pass, "");
}

#[test]
fn a_service_that_was_never_tried_does_not_pass() {
    expect(&Sim::warm().finish(), Service, Error, "no request was sent through a Service");
}
