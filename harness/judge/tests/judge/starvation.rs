//! A starved machine withholds the verdicts that it could explain, and no others.

use quorate_evidence::Check::{self, *};
use quorate_evidence::{Event, Operation, Record};
use quorate_judge::Verdict::{self, Error, Fail, Pass};
use rstest::rstest;

use crate::operator::{exit, request, watched};
use crate::support::{Sim, expect};
use crate::traffic::{delay, harm, refuse, with_all_clients};

/// A violation of this check, from +2 s on, during which timers waited for this share of the time.
fn violation(check: Check, percent: u64) -> Record {
    let mut sim = watched();
    let mut browned_out = |how: &dyn Fn(&mut Operation)| {
        let record = with_all_clients(sim.run(15_000).starved(15_000, percent).finish());
        harm(record, 2_000..17_000, 50, |_| true, how)
    };
    match check {
        Responsive | Service => browned_out(&refuse),
        Quorum | Available => sim.stall(12_000).starved(12_000, percent).finish(),
        Converges => sim.evict(&[0]).event(Event::Recovering).run(31_000).starved(31_000, percent).end(),
        Reconciles => request(&mut sim, 3).starved(10_000, percent).finish(),
        OperatorStable => exit(sim.run(8_000).starved(8_000, percent), "op", "Error").finish(),
        Placement => sim.place("aaa", [0, 0, 0]).run(8_000).starved(8_000, percent).finish(),
        QuorumFloor => {
            sim.run(4_000).starved(6_000, percent).evict(&[0, 1]).run(1_000).revive(&[0, 1]).finish()
        }
        _ => {
            sim.run(8_000).starved(10_000, percent).members[0].data.pop_first();
            sim.finish()
        }
    }
}

#[rstest]
fn what_is_only_late_gets_no_verdict(
    #[values(Quorum, Available, Responsive, Service, Converges, Reconciles, OperatorStable)] check: Check,
) {
    expect(&violation(check, 15), check, if check == Service { Error } else { Fail }, "");
    expect(&violation(check, 50), check, Error, "the machine was starved");
}

#[rstest]
fn lost_data_and_bad_choices_fail_all_the_same(
    #[values(Durable, Agree, Placement, QuorumFloor)] check: Check,
) {
    expect(&violation(check, 90), check, Fail, "");
}

#[test]
fn only_the_starved_part_of_an_outage_is_withheld() {
    let record = Sim::warm().stall(3_000).starved(3_000, 90).stall(9_000).finish();
    expect(&record, Quorum, Fail, "for 12.0 s");
    expect(&record, Available, Error, "for 4 s of it the machine was starved");
    expect(&Sim::warm().run(9_000).starved(9_000, 90).finish(), Quorum, Pass, "");
}

#[test]
fn a_strained_machine_explains_slow_answers() {
    let slow = |sim: &mut Sim| harm(sim.finish(), 2_000..17_000, 100, |_| true, delay(2_000));
    expect(&slow(Sim::warm().run(15_000)), Responsive, Fail, "took over");
    expect(&slow(Sim::warm().run(15_000).starved(15_000, 15)), Responsive, Error, "the machine was starved");
}

#[test]
fn so_does_a_late_heartbeat_while_the_timers_are_on_time() {
    let mut record = harm(Sim::warm().run(15_000).finish(), 2_000..17_000, 100, |_| true, delay(2_000));
    record.events.retain(|it| it.event != Event::Heartbeat || (it.at_ns / 50_000_000).is_multiple_of(3));
    expect(&record, Responsive, Error, "the machine was starved");
}

#[test]
fn a_slow_api_server_explains_stale_endpoints_and_not_a_members_refusals() {
    let record = with_all_clients(Sim::warm().run(15_000).event(Event::ApiServerSlow(15_000)).finish());
    let record = harm(record, 2_000..17_000, 50, |_| true, refuse);
    expect(&record, Service, Error, "starved");
    expect(&record, Responsive, Fail, "");
}

#[rstest]
#[case("OOMKilled", Fail)]
#[case("Error", Error)]
fn no_lack_of_processors_explains_a_lack_of_memory(#[case] reason: &str, #[case] verdict: Verdict) {
    expect(
        &exit(watched().run(8_000).starved(8_000, 90), "op", reason).finish(),
        OperatorStable,
        verdict,
        reason,
    );
}
