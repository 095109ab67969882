//! `capacity` and `undisturbed`. Sizes are in MiB, and volumes begin at 512 with a file system of 448.

use quorate_evidence::Check::{Capacity, Undisturbed};
use quorate_evidence::{ClaimView, Disk, Event, Expansion, Growth, Record};
use quorate_judge::Verdict::{self, Error, Fail, Pass, Skipped};
use rstest::rstest;

use crate::support::{Sim, expect};

/// The claim, the volume and the file system of the last member. The others have `usual`.
type Sizes = [u64; 3];
const BEFORE: Sizes = [512, 512, 448];
const GROWN: Sizes = [1024, 1024, 960];

fn measure(sim: &mut Sim, usual: Sizes, last: Sizes) {
    let mut disks = Vec::new();
    for (index, [claimed, volume, file_system]) in [usual, usual, last].into_iter().enumerate() {
        let mut claim = ClaimView::default();
        (claim.name, claim.requested, claim.capacity) =
            (format!("data-{index}"), claimed << 20, claimed << 20);
        let sizes = if file_system == 0 {
            Err("it does not run".into())
        } else {
            Ok((volume << 20, file_system << 20))
        };
        disks.push(Disk { pod: format!("store-{index}"), claim: claim.name.clone(), sizes });
        sim.change_pod(index, |pod| (pod.claim, pod.phase) = (Some(claim.name.clone()), "Running".into()));
        sim.event(Event::Claim(claim));
    }
    sim.event(Event::Disks(disks));
}

fn asked(answer: Growth, refusable: bool, online: bool) -> Sim {
    let mut sim = Sim::warm();
    measure(sim.event(Event::Watch { of: "claims".into(), broken: None }), BEFORE, BEFORE);
    let fault = sim.run(100).begin("expand", &[]);
    let ended = Expansion { fault, size: 1 << 30, online, refusable, timeout_ms: 1, answer };
    sim.event(Event::FaultConfirmed(fault)).run(100).event(Event::ExpansionEnded(ended));
    sim
}

pub fn grown() -> Sim {
    asked(Growth::Done, false, true)
}

pub fn ending(mut sim: Sim, usual: Sizes, last: Sizes) -> Record {
    measure(&mut sim, usual, last);
    sim.finish()
}

#[rstest]
#[case(GROWN, Pass, "grew from 448 MiB to 960 MiB")]
#[case(BEFORE, Fail, "was reported as done, but the claim data-2 asks for 512 MiB")]
#[case([1024, 512, 448], Fail, "store-2 has a volume of 512 MiB")]
#[case([1024, 1024, 448], Fail, "went from 448 MiB to 448 MiB")]
#[case([1024, 1024, 900], Fail, "went from 448 MiB to 900 MiB")]
#[case([1024, 1024, 80_000], Fail, "so nothing limits it")]
#[case([1024, 1024, 0], Error, "the file system of store-2 was not measured")]
fn every_layer_must_have_grown(#[case] last: Sizes, #[case] verdict: Verdict, #[case] phrase: &str) {
    expect(&ending(asked(Growth::Done, false, true), GROWN, last), Capacity, verdict, phrase);
}

#[rstest]
#[case(Growth::Refused("no".into()), true, BEFORE, Pass, "was refused: no")]
#[case(Growth::Refused("no".into()), true, GROWN, Fail, "yet the claim data-2")]
#[case(Growth::Refused("no".into()), false, BEFORE, Fail, "was refused: no")]
#[case(Growth::Done, true, BEFORE, Fail, "a refusal was due")]
#[case(Growth::Unfinished("silence".into()), true, BEFORE, Fail, "a refusal was due")]
#[case(Growth::Unfinished("silence".into()), false, BEFORE, Fail, "did not finish: silence")]
fn the_answer_must_be_the_expected_one(
    #[case] answer: Growth,
    #[case] refusable: bool,
    #[case] last: Sizes,
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    expect(&ending(asked(answer, refusable, true), BEFORE, last), Capacity, verdict, phrase);
}

#[test]
fn without_a_measurement_there_is_no_pass() {
    expect(&asked(Growth::Done, false, true).finish(), Capacity, Error, "not measured");
    expect(&Sim::warm().finish(), Capacity, Skipped, "no volume");
}

#[test]
fn an_online_expansion_may_touch_no_pod_that_a_fault_spares() {
    let sim = |online| asked(Growth::Done, false, online);
    expect(&sim(true).finish(), Undisturbed, Pass, "3 member pods kept");
    expect(&sim(true).remove(&[1]).revive(&[1]).finish(), Undisturbed, Fail, "store-1 was deleted");
    expect(
        &sim(true).change_pod(2, |pod| pod.restarts = 1).finish(),
        Undisturbed,
        Fail,
        "store-2 was restarted",
    );
    expect(&sim(true).kill(&[1]).revive(&[1]).finish(), Undisturbed, Pass, "2 member pods kept");
    expect(&sim(true).evict(&[1]).revive(&[1]).finish(), Undisturbed, Skipped, "disturbs members itself");
    expect(&sim(false).remove(&[1]).revive(&[1]).finish(), Undisturbed, Skipped, "no expansion promised it");
}
