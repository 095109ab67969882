//! The definition of linearizability, tried on every order. It shares no code with the methods.

use std::collections::BTreeMap;

use quorate_evidence::{Op, Operation, Outcome};

/// What counts as evidence beside values and real time.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rules {
    /// Also makes a missing `found` mean an absent key, as in a run's record.
    pub revisions: bool,
}

#[derive(Clone, Default)]
struct Store<'a> {
    data: BTreeMap<&'a str, Option<&'a str>>,
    revision: i64,
}

pub(super) fn linearizable(history: &[Operation], rules: Rules) -> bool {
    let left: Vec<&Operation> = history.iter().filter(|op| op.outcome != Outcome::Refused).collect();
    extend(&left, &Store::default(), rules)
}

fn extend<'a>(left: &[&'a Operation], store: &Store<'a>, rules: Rules) -> bool {
    let answered = || left.iter().filter(|op| op.outcome == Outcome::Ok);
    answered().next().is_none()
        || left.iter().enumerate().any(|(index, op)| {
            answered().all(|other| other.end_ns >= op.start_ns)
                && apply(op, store, rules).is_some_and(|store| {
                    extend(&[&left[..index], &left[index + 1..]].concat(), &store, rules)
                })
        })
}

fn apply<'a>(op: &'a Operation, store: &Store<'a>, rules: Rules) -> Option<Store<'a>> {
    let held = store.data.get(op.key.as_str()).copied().flatten();
    let writes = op.op == Op::Put || op.op == Op::Cas && held == op.expect.as_deref();
    let fits = match (op.outcome, op.op) {
        // An unanswered operation that changes nothing is as good as one that never happens.
        (Outcome::Unknown, _) => writes,
        (_, Op::Get) => held == op.value.as_deref(),
        (_, Op::Cas) if !writes => {
            op.swapped == Some(false)
                && (held == op.found.as_deref() || op.found.is_none() && !rules.revisions)
        }
        (_, Op::Cas) => op.swapped == Some(true),
        _ => true,
    };
    // Writes to other keys may advance the revision by any amount.
    let least = store.revision + i64::from(writes);
    let revision = op.revision.filter(|_| rules.revisions && op.outcome == Outcome::Ok).unwrap_or(least);
    (fits && revision >= least).then(|| {
        let mut data = store.data.clone();
        data.extend(writes.then_some((op.key.as_str(), op.value.as_deref())));
        Store { data, revision }
    })
}
