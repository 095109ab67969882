//! A depth-first search for an order of one key's steps, which never visits a state twice.
//!
//! It is the search of Wing and Gong with Lowe's memory of states. A state names only the steps in flight, so
//! its size does not grow with the history.

use quorate_evidence::Nanos;
use rustc_hash::FxHashMap;

use super::budget::{Budget, Limit};
use super::history::Step;
use super::moves::{Move, Position, Rules, Spent};
use super::problem::Problem;

/// The bytes of a state beyond its lists, with the allocator's share and the table's while it grows.
const STATE_BYTES: usize = 320;
/// The work of making a state and looking it up, beyond its lists.
const STATE_WORK: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Ordered,
    /// No order exists, and no attempt got past this time.
    Stuck(Nanos),
}

pub(super) fn search(steps: &[Step], budget: &mut Budget) -> Result<Answer, Limit> {
    budget.begin(steps.len());
    budget.spend(steps.len() * 8)?;
    let problem = &Problem::new(steps);
    // Letting unanswered writes take effect any number of times leaves far fewer states, and most
    // violations remain violations.
    if problem.pools.iter().any(|pool| pool.counted)
        && let Ok(stuck @ Answer::Stuck(_)) = explore(Rules { problem, counting: false }, budget)
    {
        return Ok(stuck);
    }
    explore(Rules { problem, counting: true }, budget)
}

fn explore(rules: Rules<'_>, budget: &mut Budget) -> Result<Answer, Limit> {
    let mut visited: FxHashMap<Position, Vec<Spent>> = FxHashMap::default();
    let mut stack: Vec<(Position, Spent, Vec<Move>)> = Vec::new();
    let (mut memory, mut furthest) = (0, 0);
    let (mut position, mut spent) = (rules.start(), Spent::default());
    while let Some(horizon) = rules.horizon(&position) {
        furthest = furthest.max(horizon);
        let size = position.open.len() + 2 * spent.pools();
        let earlier = visited.entry(position.clone()).or_default();
        budget.spend(STATE_WORK + size + earlier.len() * (1 + spent.pools()))?;
        // Having been here with more unanswered writes to spare covers whatever can follow now.
        if !earlier.iter().any(|other| other.within(&spent)) {
            earlier.retain(|other| !spent.within(other));
            earlier.push(spent.clone());
            let moves = rules.moves(&position, &spent, budget)?;
            memory += STATE_BYTES + 8 * (size + moves.capacity());
            if memory > budget.memory {
                return Err(Limit::Memory);
            }
            stack.push((position, spent, moves));
        }
        (position, spent) = loop {
            let Some((from, spent, moves)) = stack.last_mut() else { return Ok(Answer::Stuck(furthest)) };
            if let Some(next) = moves.pop() {
                let (to, spent) = rules.after(from, spent, next);
                budget.spend((to.called - from.called) as usize)?;
                break (to, spent);
            }
            stack.pop();
        };
    }
    Ok(Answer::Ordered)
}
