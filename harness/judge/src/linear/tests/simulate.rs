//! Seeded histories of a correct store, and damage to them.

use std::collections::BTreeMap;

use quorate_evidence::{Op, Operation, Outcome, Purpose};

/// SplitMix64, so that a seed means the same history for ever.
pub(super) struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ (mixed >> 31)) % bound
    }

    pub fn chance(&mut self, percent: u64) -> bool {
        self.below(100) < percent
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    pub operations: u64,
    pub keys: u64,
    /// How many values there are, one of them the absent key. `None` for a new one each time.
    pub values: Option<u64>,
    /// How many ticks an operation may start before it takes effect, and end after. One takes effect each tick.
    pub reach: u64,
    pub unknown_percent: u64,
    /// How many of the cas operations that do not swap say what they found.
    pub found_percent: u64,
}

pub(super) fn history(shape: Shape, dice: &mut Dice) -> Vec<Operation> {
    let mut data: BTreeMap<String, Option<String>> = BTreeMap::new();
    let (mut history, mut revision) = (Vec::<Operation>::new(), 1);
    for tick in 0..shape.operations {
        let mut op = Operation::default();
        op.purpose = Purpose::Contended;
        op.pod.name = format!("etcd-{}", dice.below(3));
        op.key = format!("k{}", dice.below(shape.keys));
        op.op = [Op::Get, Op::Put, Op::Cas][dice.below(3) as usize];
        let lost = dice.chance(shape.unknown_percent);
        op.outcome = [Outcome::Ok, Outcome::Unknown][usize::from(lost)];
        if dice.chance(4) {
            op.outcome = Outcome::Refused;
        }
        // An unanswered write may take effect long after it was given up.
        let delay = if lost { dice.below(8) } else { 0 };
        op.start_ns = tick.saturating_sub(dice.below(shape.reach + 1) + delay);
        op.end_ns = if lost { op.start_ns } else { tick + dice.below(shape.reach + 1) };

        let held = data.entry(op.key.clone()).or_default();
        op.value = match (op.op, shape.values) {
            (Op::Get, _) => held.clone(),
            (_, Some(values)) => Some(dice.below(values)).filter(|&it| it > 0).map(|it| it.to_string()),
            (_, None) => Some(format!("v{tick}")),
        };
        if op.op == Op::Cas {
            let recent = history.iter().rev().nth(dice.below(6) as usize).and_then(|it| it.value.clone());
            op.expect = if dice.chance(60) { held.clone() } else { recent };
        }
        let writes = op.op == Op::Put || op.op == Op::Cas && op.expect == *held;
        revision += i64::from(dice.chance(15));
        if writes && (op.outcome == Outcome::Ok || op.outcome == Outcome::Unknown && dice.chance(70)) {
            *held = op.value.clone();
            revision += 1;
        }
        if op.outcome == Outcome::Ok {
            op.revision = Some(revision);
            op.swapped = (op.op == Op::Cas).then_some(writes);
            op.found = held.clone().filter(|_| op.swapped == Some(false) && dice.chance(shape.found_percent));
        }
        history.push(op);
    }
    for index in 1..history.len() {
        history.swap(index, dice.below(index as u64 + 1) as usize);
    }
    history
}

/// Changes one thing. The history stays well formed, and may well stay linearizable.
pub(super) fn corrupt(history: &mut [Operation], dice: &mut Dice) {
    let count = history.len() as u64;
    let other = history[dice.below(count) as usize].value.clone().filter(|_| dice.chance(85));
    let op = &mut history[dice.below(count) as usize];
    match (dice.below(7), op.op) {
        (0 | 1, Op::Get) => op.value = other,
        (0, Op::Cas) => op.expect = other,
        (1, Op::Cas) if op.swapped == Some(false) => op.found = other,
        (2, Op::Cas) => op.swapped = op.swapped.map(|swapped| !swapped),
        (3, _) => {
            op.start_ns = dice.below(count + 2);
            op.end_ns = op.start_ns + dice.below(3);
        }
        (4, _) => op.outcome = [Outcome::Refused, Outcome::Unknown][dice.below(2) as usize],
        _ => op.revision = op.revision.map(|revision| (revision + dice.below(5) as i64 - 2).max(1)),
    }
}
