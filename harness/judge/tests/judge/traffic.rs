//! Changing what the clients of a finished record met. Times are in milliseconds.

use std::ops::Range;

use quorate_evidence::{Op, Operation, Outcome, PodRef, Record};

use crate::support::MS;

pub const ALWAYS: Range<u64> = 0..u64::MAX;

/// Adds a read from each member in turn, and a write and a read through the Service, all of which succeed.
pub fn with_all_clients(mut record: Record) -> Record {
    let service = PodRef { name: "store-client".into(), uid: String::new() };
    let mut added = Vec::new();
    for (number, write) in record.history.iter().enumerate() {
        let mut read = write.clone();
        read.op = Op::Get;
        let visit = |op| {
            let mut visit = write.clone();
            (visit.op, visit.via_service, visit.pod, visit.outcome) =
                (op, true, service.clone(), Outcome::Ok);
            visit
        };
        added.extend(number.is_multiple_of(4).then_some(read));
        added.extend([Op::Put, Op::Get].map(visit).into_iter().filter(|_| number.is_multiple_of(8)));
    }
    record.history.extend(added);
    record
}

pub fn refuse(op: &mut Operation) {
    (op.outcome, op.error) = (Outcome::Refused, Some("no".into()));
}

pub fn delay(ms: u64) -> impl Fn(&mut Operation) {
    move |op| op.end_ns = op.start_ns + ms * MS
}

/// Harms `percent` of the requests in `time` that `which` picks, evenly in each series.
pub fn harm(
    mut record: Record,
    time: Range<u64>,
    percent: usize,
    which: impl Fn(&Operation) -> bool,
    how: impl Fn(&mut Operation),
) -> Record {
    let mut counts = std::collections::BTreeMap::new();
    for op in record.history.iter_mut().filter(|op| time.contains(&(op.start_ns / MS)) && which(op)) {
        let count: &mut usize = counts.entry((op.pod.clone(), op.op == Op::Get)).or_default();
        *count += 1;
        if *count * percent / 100 > (*count - 1) * percent / 100 {
            how(op);
        }
    }
    record
}
