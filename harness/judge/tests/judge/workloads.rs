//! `updates`, `atomic`, `watches` and `leases`. Times are in milliseconds.

use quorate_evidence::Check::{Atomic, Leases, Updates, Watches};
use quorate_evidence::{Data, Delivery, Event, Op, Operation, Outcome, Purpose, Record, Watched};
use quorate_judge::Verdict::{self, Error, Fail, Pass};
use rstest::rstest;

use crate::support::{MS, Sim, expect};

fn op(purpose: Purpose, op: Op, key: &str, value: Option<&str>, at: u64) -> Operation {
    let mut it = Operation::default();
    (it.purpose, it.op, it.key, it.value) = (purpose, op, key.into(), value.map(String::from));
    (it.outcome, it.start_ns, it.end_ns, it.pod.name) =
        (Outcome::Ok, at * MS, (at + 1) * MS, "store-0".into());
    it
}

/// The key `a` is written, updated and deleted, the last with this outcome. The key `b` is deleted.
pub fn updated(outcome: Outcome, stored: Option<&str>, found: Option<Option<&str>>) -> Record {
    let data = |value: Option<&str>| Data::from_iter(value.map(|it| ("a".to_owned(), it.to_owned())));
    let mut sim = Sim::warm();
    sim.members[1].data.extend(data(stored));
    let mut record = sim.finish();
    for (at, (kind, value)) in
        (1..).zip([(Op::Put, Some("early")), (Op::Put, Some("revised")), (Op::Delete, None)])
    {
        record.history.push(op(Purpose::Updated, kind, "a", value, at * 10));
    }
    record.history.last_mut().unwrap().outcome = outcome;
    record.history.push(op(Purpose::Updated, Op::Delete, "b", None, 50));
    for stamped in &mut record.events {
        if let Event::Copy(copy) = &mut stamped.event {
            copy.found = found.map(data);
        }
    }
    record
}

#[rstest]
#[case(Outcome::Ok, None, None, Pass, "2 of them deleted")]
#[case(Outcome::Ok, Some("revised"), None, Fail, "store-1 has a = \"revised\", which was deleted")]
#[case(Outcome::Unknown, Some("revised"), None, Pass, "")]
#[case(Outcome::Unknown, Some("early"), None, Fail, "last set to \"revised\"")]
#[case(Outcome::Refused, Some("revised"), None, Fail, "store-0 has nothing for a")]
#[case(Outcome::Ok, None, Some(None), Pass, "and in their searches")]
#[case(Outcome::Ok, None, Some(Some("early")), Fail, "but a search finds it by \"early\"")]
fn the_last_acknowledged_change_stands(
    #[case] deletion: Outcome,
    #[case] stored: Option<&str>,
    #[case] found: Option<Option<&str>>,
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    expect(&updated(deletion, stored, found), Updates, verdict, phrase);
}

pub fn grouped(values: Option<&str>) -> Record {
    let mut record = Sim::warm().finish();
    record.history.push(op(Purpose::Grouped, Op::Get, "g/", values, 10));
    record
}

#[rstest]
#[case(Some("t1 t1 t1"), Pass)]
#[case(Some("t1 t2 t2"), Fail)]
#[case(Some("t1 t1 nothing"), Fail)]
#[case(None, Error)]
fn a_read_sees_a_transaction_whole(#[case] values: Option<&str>, #[case] verdict: Verdict) {
    expect(&grouped(values), Atomic, verdict, "");
}

/// The key `kN` is written at revision N, from 1 to 5. Each watch is `FROM: KEY@REVISION ...`, where `N` stands for
/// `N@N`, and `!N` for being told of a compaction at N.
pub fn watched(watches: &[&str]) -> Record {
    let mut sim = Sim::warm();
    for text in watches {
        let (from, words) = text.split_once(':').unwrap();
        let mut watch = Watched { from: from.parse().unwrap(), ..Watched::default() };
        for word in words.split_whitespace() {
            let (key, revision) = word.split_once('@').unwrap_or((word, word));
            match word.strip_prefix('!') {
                Some(revision) => watch.compacted = revision.parse().ok(),
                None => watch.deliveries.push(Delivery {
                    revision: revision.parse().unwrap(),
                    key: format!("k{key}"),
                    value: Some("v".into()),
                }),
            }
        }
        sim.event(Event::Watched(watch));
    }
    let mut record = sim.finish();
    for revision in 1..=5 {
        record.history.push(op(Purpose::Updated, Op::Put, &format!("k{revision}"), Some("v"), 10));
        record.history.last_mut().unwrap().revision = Some(revision);
    }
    record
}

#[rstest]
#[case::resumed(&["1: 1 2", "3:", "3: 3 4 5"], Pass, "3 watches delivered 5 changes")]
#[case::replayed(&["1: 1 2 3 4 5", "2: 2 3"], Pass, "")]
#[case::told_of_a_compaction(&["1: 1", "2: !4", "4: 4 5"], Pass, "")]
#[case::a_gap(&["1: 1 2 4 5"], Fail, "the write of k3 at revision 3")]
#[case::a_gap_between_watches(&["1: 1 2", "4: 4 5"], Fail, "no watch delivered the write of k3")]
#[case::a_gap_in_a_replay(&["1: 1 2 3 4 5", "2: 3 4"], Fail, "from revision 2 missed the write of k2")]
#[case::out_of_order(&["1: 1 3 2 4 5"], Fail, "out of order")]
#[case::twice(&["1: 1 2 2 3 4 5"], Fail, "a second time")]
#[case::again_at_another_revision(&["1: 1 2 3 4 5 2@6"], Fail, "at revision 6 a second time")]
#[case::before_its_start(&["1: 1 2 3", "4: 3 4 5"], Fail, "out of order")]
#[case::made_up(&["1: 1 2 3 4 5 6"], Fail, "no client made that change")]
#[case::stalled(&["1: 1 2", "3:"], Error, "awaiting a change")]
#[case::silent(&["1:"], Error, "no watch delivered")]
fn a_watch_delivers_each_change_once_and_in_order(
    #[case] watches: &[&str],
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    expect(&watched(watches), Watches, verdict, phrase);
}

/// A lease of 4 s from +1 s, whose key is read at once, and again at `read`.
pub fn leased(sim: &mut Sim, renewals: &[u64], read: u64, is_there: bool) -> Record {
    let mut record = sim.run(10_000).finish();
    let mut put = op(Purpose::Leased, Op::Put, "l", Some("v"), 1_000);
    put.ttl_ms = Some(4_000);
    record.history.extend([put, op(Purpose::Leased, Op::Get, "l", Some("v"), 1_010)]);
    record.history.extend(renewals.iter().map(|at| op(Purpose::Leased, Op::Renew, "l", None, *at)));
    record.history.push(op(Purpose::Leased, Op::Get, "l", is_there.then_some("v"), read));
    record
}

#[rstest]
#[case::kept(&[2_500, 4_000, 5_500], 7_000, true, Pass, "2 reads")]
#[case::gone_although_kept(&[2_500, 4_000, 5_500], 7_000, false, Fail, "although its lease was kept")]
#[case::renewed_too_late_to_be_sure(&[2_500, 5_500], 7_000, false, Pass, "1 other keys expired")]
#[case::gone_at_once(&[], 2_000, false, Fail, "although its lease was kept")]
#[case::a_little_late(&[], 9_000, true, Pass, "")]
#[case::immortal(&[], 11_000, true, Fail, "outlived its lease of 4 s")]
fn a_key_lasts_as_long_as_its_lease(
    #[case] renewals: &[u64],
    #[case] read: u64,
    #[case] is_there: bool,
    #[case] verdict: Verdict,
    #[case] phrase: &str,
) {
    expect(&leased(&mut Sim::warm(), renewals, read, is_there), Leases, verdict, phrase);
}

#[test]
fn a_new_leader_gives_a_lease_its_time_again() {
    let mut sim = Sim::warm();
    sim.run(2_000).members.iter_mut().for_each(|member| member.view.term += 1);
    expect(&leased(&mut sim, &[], 11_000, true), Leases, Pass, "");
}

#[rstest]
#[case(3, Pass)]
#[case(2, Fail)]
fn a_watch_delivers_a_transaction_whole(#[case] keys: usize, #[case] verdict: Verdict) {
    let deliver = |key| Delivery { revision: 1, key: format!("g/{key}"), value: Some("t".into()) };
    let watch = Watched { from: 1, deliveries: (0..keys).map(deliver).collect(), ..Watched::default() };
    let mut record = Sim::warm().event(Event::Watched(watch)).finish();
    record.history.push(op(Purpose::Grouped, Op::Put, "g/", Some("t"), 10));
    record.history.last_mut().unwrap().revision = Some(1);
    expect(&record, Watches, verdict, "");
}
