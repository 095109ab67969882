//! `atomic`: each transaction gives one value to several keys, so every read of those finds them equal.

use quorate_evidence::{Measure, Op, Outcome, Purpose};

use super::copies::failure;
use crate::timeline::Timeline;
use crate::verdict::Finding;

pub(super) fn check(timeline: &Timeline<'_>) -> Finding {
    let operations = timeline.operations(Purpose::Grouped);
    let answered = operations.iter().filter(|op| op.op == Op::Get && op.outcome == Outcome::Ok);
    let reads: Vec<_> = answered.filter_map(|read| Some((read, read.value.as_ref()?))).collect();
    let torn = reads.iter().filter(|(_, values)| {
        let first = values.split(' ').next();
        values.split(' ').any(|value| Some(value) != first)
    });
    let anomalies = torn.map(|(read, values)| {
        let text = format!(
            "{} showed part of a transaction: the keys under {} had {values}",
            read.pod.name, read.key
        );
        (read.end_ns, (*values).clone(), text)
    });
    failure(timeline, Measure::Writes, anomalies.collect()).unwrap_or_else(|| match reads.len() {
        0 => Finding::error("no read found the keys of a transaction"),
        count => Finding::pass(format!("each of {count} reads saw whole transactions")),
    })
}
