//! Narrowing a key that has no order down to a few answers that have none either.
//!
//! Every change only forgets evidence, and is kept only if the search still finds no order. So what remains
//! is a contradiction, wherever the budget runs out.

use quorate_evidence::Nanos;

use super::budget::Budget;
use super::history::{Need, Step};
use super::search::{Answer, search};

/// The calls that contradict each other. `stuck` is how far the search got.
pub(super) fn shrink(steps: &[Step], stuck: Nanos, budget: &Budget) -> Vec<usize> {
    let mut budget = budget.for_shrinking();
    let mut fails = |steps: &[Step]| matches!(search(steps, &mut budget), Ok(Answer::Stuck(_)));
    let mut steps = steps.to_vec();

    let mut ends: Vec<Nanos> = steps.iter().filter_map(|step| step.end).filter(|&end| end >= stuck).collect();
    ends.sort_unstable();
    if let Some((_, shorter)) = first_failing(ends.len(), |index| until(&steps, ends[index]), &mut fails) {
        steps = shorter;
    }

    let shows_value = |step: &&Step| step.end.is_some() && !matches!(step.needs, Need::Not(_));
    let mut anchors: Vec<Step> = steps.iter().filter(shows_value).copied().collect();
    anchors.sort_by_key(|step| std::cmp::Reverse(step.end));
    // The anchor stays, since it is why the writes before it explain nothing.
    let mut anchor = None;
    if let Some((index, shorter)) =
        first_failing(anchors.len(), |index| since(&steps, anchors[index]), &mut fails)
    {
        (anchor, steps) = (Some(anchors[index].call), shorter);
    }

    // Forget answers in blocks of halving size, down to single ones.
    let answered = |steps: &[Step]| -> Vec<usize> {
        steps.iter().filter(|step| step.end.is_some()).map(|step| step.call).collect()
    };
    let (mut size, mut attempts) = (answered(&steps).len(), 1_000);
    while size > 1 {
        size = size.div_ceil(2);
        let mut calls = answered(&steps);
        calls.sort_unstable();
        for block in calls.chunks(size).take(attempts) {
            let forget = |step: &Step| match block.binary_search(&step.call) {
                Ok(_) if Some(step.call) != anchor => step.unanswered(),
                _ => Some(*step),
            };
            let fewer: Vec<Step> = steps.iter().filter_map(forget).collect();
            attempts -= 1;
            if fails(&fewer) {
                steps = fewer;
            }
        }
    }
    answered(&steps)
}

/// An early one of `count` candidates that fails: gallops to one that does, then bisects.
fn first_failing(
    count: usize,
    candidate: impl Fn(usize) -> Vec<Step>,
    fails: &mut impl FnMut(&[Step]) -> bool,
) -> Option<(usize, Vec<Step>)> {
    let (mut low, mut high, mut best) = (0, count, None);
    while low < high {
        let index = if best.is_some() { low.midpoint(high) } else { (2 * low).min(high - 1) };
        let steps = candidate(index);
        if fails(&steps) {
            (high, best) = (index, Some((index, steps)));
        } else {
            low = index + 1;
        }
    }
    best
}

/// The steps as they were known at `time`.
fn until(steps: &[Step], time: Nanos) -> Vec<Step> {
    let known =
        |step: &Step| if step.end.is_some_and(|end| end <= time) { Some(*step) } else { step.unanswered() };
    steps.iter().filter(|step| step.start <= time).filter_map(known).collect()
}

/// The steps from `anchor` on. It becomes a put of the value that it left, which stands for all before it.
fn since(steps: &[Step], anchor: Step) -> Vec<Step> {
    let put = Step { needs: Need::Any, writes: anchor.writes.or(anchor.needs.value()), ..anchor };
    let remains = |step: &Step| {
        if step.call == anchor.call {
            Some(put)
        } else if step.end.is_some_and(|end| end < anchor.start) {
            None
        } else if anchor.end.is_some_and(|end| end < step.start) {
            Some(*step)
        } else {
            step.unanswered()
        }
    };
    steps.iter().filter_map(remains).collect()
}
