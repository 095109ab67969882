//! Linearizability of gets, puts and compare-and-swaps.
//!
//! A run's workload is decided by [`revisions`]. A bare history is decided key by key in [`general`]:
//! by [`zones`] where no value is written twice, and otherwise by a [`search`].

mod budget;
mod general;
mod history;
mod moves;
mod problem;
mod revisions;
mod search;
mod shrink;
#[cfg(test)]
mod tests;
mod violation;
mod zones;

use std::collections::BTreeSet;
use std::path::Path;

use quorate_evidence::{Environment, Measure, Op, Operation, Outcome, Purpose, ReadError, read_history};

use self::budget::Budget;
use self::history::History;
use self::violation::Violation;
use crate::size::Size;
use crate::span::seconds;
use crate::verdict::{Finding, RunReport};

/// What a method made of a history.
#[derive(Debug)]
enum Decision {
    Linearizable,
    Violated(Violation),
    /// Why there is no verdict.
    Open(String),
}

/// Judges the contended operations of a run.
pub(crate) fn judge_workload<'a>(operations: impl IntoIterator<Item = &'a Operation> + Clone) -> Finding {
    let contended = || operations.clone().into_iter().filter(|op| op.purpose == Purpose::Contended);
    let mut history = History::default();
    for operation in contended() {
        if let Err(flaw) = history.add_recorded(operation) {
            let start = seconds(operation.start_ns);
            return Finding::error(format!("the operation on {} at +{start:.6}s {flaw}", operation.key));
        }
    }
    // The search ends at the first violation, so each key is asked again on its own for the size.
    let is_violated = |key: &&String| {
        let mut own = History::default();
        contended().filter(|op| op.key == **key).all(|op| own.add_recorded(op).is_ok())
            && matches!(revisions::decide(&own), Decision::Violated(_))
    };
    match revisions::decide(&history) {
        Decision::Violated(violation) => {
            let keys: BTreeSet<&String> = contended().map(|op| &op.key).collect();
            let size = Size::of(Measure::Keys, keys.into_iter().filter(is_violated).count().max(1));
            Finding { size, ..violation.finding(&history) }
        }
        Decision::Open(cause) => Finding::error(cause),
        Decision::Linearizable if !history.answered().any(|call| call.writes().is_some()) => {
            Finding::error("no write to a contended key was acknowledged")
        }
        Decision::Linearizable if !contended().any(|op| op.op == Op::Get && op.outcome == Outcome::Ok) => {
            Finding::error("no read of a contended key was answered")
        }
        Decision::Linearizable => pass(&history, "values, revisions and real time"),
    }
}

/// Judges a bare history: a file of client operations, one JSON object on each line.
///
/// The report has the one check `linearizable`, and is named after the file. Its verdict rests on values
/// and real time alone. It is an error if no operation is `ok`, or if the search reaches a limit.
pub fn judge_history(path: &Path) -> Result<RunReport, ReadError> {
    let mut history = History::default();
    read_history(path, |line| history.add_line(&line))?;
    let finding = judge_bare(&history, &mut Budget::standard());
    let first = history.answered().map(|call| call.start).min().unwrap_or(0);
    let last = history.answered().map(|call| call.end).max().unwrap_or(0);
    Ok(RunReport {
        turn: None,
        kubernetes: None,
        outage_seconds: None,
        recovery_seconds: None,
        excused: None,
        load_seconds: None,
        failed_before: false,
        scenario: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        operator: "history".to_owned(),
        started: String::new(),
        seconds: seconds(last - first),
        verdict: finding.verdict,
        checks: vec![finding.report("linearizable", None)],
        notes: Vec::new(),
        seed: 0,
        rerun: format!("quorate check {}", shell_words::quote(&path.to_string_lossy())),
        environment: Environment::default(),
    })
}

fn judge_bare(history: &History, budget: &mut Budget) -> Finding {
    if history.answered().next().is_none() {
        return Finding::error("no operation has the outcome `ok`, so the history shows nothing");
    }
    match general::decide(history, budget) {
        Decision::Linearizable => pass(history, "values and real time"),
        Decision::Violated(violation) => violation.finding(history),
        Decision::Open(cause) => Finding::error(cause),
    }
}

fn pass(history: &History, evidence: &str) -> Finding {
    let answered = history.answered().count();
    let unknown = history.calls.iter().filter(|call| call.outcome == Outcome::Unknown).count();
    Finding::pass(format!(
        "one order fits the {evidence} of all operations: {answered} answered, {unknown} of unknown outcome"
    ))
}
