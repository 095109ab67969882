//! A depth-first search for an order of one key's steps, which never visits a state twice.
//!
//! It is the search of Wing and Gong with Lowe's memory of states. A state names only the steps in flight, so
//! its size does not grow with the history. Reads are placed as soon as they fit, and an unanswered write only
//! where a step in flight has a use for it.

use quorate_evidence::Nanos;
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::{Budget, Limit};
use super::history::{ABSENT, Name, Need, Step};
use super::problem::{Problem, Sure};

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
        && let Ok(stuck @ Answer::Stuck(_)) = (Search { problem, counting: false }).run(budget)
    {
        return Ok(stuck);
    }
    Search { problem, counting: true }.run(budget)
}

/// Which steps are placed, and what the key then holds.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Position {
    held: Name,
    /// The steps from this one on are not in flight yet.
    called: u32,
    /// The steps before `called` that are not placed, in the order of their ends. Any of them can be next.
    open: Vec<u32>,
    /// Whether an unanswered write was placed that nothing has seen yet. Overwriting it would waste it.
    bridging: bool,
}

/// How many writes of each pool are used up, in the order of the pools.
#[derive(Debug, Clone, Default)]
struct Spent(Vec<(u32, u32)>);

impl Spent {
    fn of(&self, pool: u32) -> u32 {
        self.0.binary_search_by_key(&pool, |it| it.0).map_or(0, |index| self.0[index].1)
    }

    fn add(&mut self, pool: u32) {
        match self.0.binary_search_by_key(&pool, |it| it.0) {
            Ok(index) => self.0[index].1 += 1,
            Err(index) => self.0.insert(index, (pool, 1)),
        }
    }

    fn within(&self, other: &Self) -> bool {
        self.0.iter().all(|&(pool, count)| count <= other.of(pool))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Move {
    Step(u32),
    Pool(u32),
}

struct Search<'a> {
    problem: &'a Problem,
    /// Whether an unanswered write takes effect once at most.
    counting: bool,
}

impl Search<'_> {
    fn run(&self, budget: &mut Budget) -> Result<Answer, Limit> {
        let mut visited: FxHashMap<Position, Vec<Spent>> = FxHashMap::default();
        let mut stack: Vec<(Position, Spent, Vec<Move>)> = Vec::new();
        let (mut memory, mut furthest) = (0, 0);
        let mut position = Position { held: ABSENT, called: 0, open: Vec::new(), bridging: false };
        let mut spent = Spent::default();
        self.advance(&mut position);
        while let Some(&first) = position.open.first() {
            furthest = furthest.max(self.step(first).end);
            let size = position.open.len() + 2 * spent.0.len();
            let earlier = visited.entry(position.clone()).or_default();
            budget.spend(STATE_WORK + size + earlier.len() * (1 + spent.0.len()))?;
            // Having been here with more unanswered writes to spare covers whatever can follow now.
            if !earlier.iter().any(|other| other.within(&spent)) {
                earlier.retain(|other| !spent.within(other));
                earlier.push(spent.clone());
                let moves = self.moves(&position, &spent, budget)?;
                memory += STATE_BYTES + 8 * (size + moves.capacity());
                if memory > budget.memory {
                    return Err(Limit::Memory);
                }
                stack.push((position, spent, moves));
            }
            (position, spent) = loop {
                let Some((position, spent, moves)) = stack.last_mut() else {
                    return Ok(Answer::Stuck(furthest));
                };
                match moves.pop() {
                    Some(next) => break self.after(position, spent, next),
                    None => stack.pop(),
                };
            };
            budget.spend(stack.last().map_or(0, |(from, ..)| position.called - from.called) as usize)?;
        }
        Ok(Answer::Ordered)
    }

    fn step(&self, index: u32) -> &Sure {
        &self.problem.steps[index as usize]
    }

    /// Places every read that fits, and takes in the steps that start before the first open one ends.
    fn advance(&self, position: &mut Position) {
        let Position { held, called, open, bridging } = position;
        let fits = |step: &Sure| step.writes.is_none() && step.needs.met_by(*held);
        let before = open.len();
        open.retain(|&index| !fits(self.step(index)));
        *bridging &= open.len() == before;
        while let Some(step) = self.problem.steps.get(*called as usize)
            && open.first().is_none_or(|&first| step.start <= self.step(first).end)
        {
            if !fits(step) {
                open.insert(open.partition_point(|&other| self.step(other).end <= step.end), *called);
            }
            *called += 1;
        }
    }

    fn after(&self, position: &Position, spent: &Spent, next: Move) -> (Position, Spent) {
        let (mut position, mut spent) = (position.clone(), spent.clone());
        position.bridging = matches!(next, Move::Pool(_));
        match next {
            Move::Step(index) => {
                position.open.retain(|&other| other != index);
                position.held = self.step(index).writes.unwrap_or(position.held);
            }
            Move::Pool(index) => {
                let pool = &self.problem.pools[index as usize];
                position.held = pool.value;
                if self.counting && pool.counted {
                    spent.add(index);
                }
            }
        }
        self.advance(&mut position);
        (position, spent)
    }

    /// The writes that can come next, the most promising last.
    fn moves(&self, position: &Position, spent: &Spent, budget: &mut Budget) -> Result<Vec<Move>, Limit> {
        let &Position { held, called, ref open, bridging } = position;
        // A value that never returns must stay until all that need it are placed.
        let last_need = self.problem.needed_until.get(&held);
        if last_need.is_some_and(|&last| last >= called) {
            return Ok(Vec::new());
        }
        let pinned = last_need.is_some() && open.iter().any(|&it| self.step(it).needs == Need::Is(held));
        let mut moves = Vec::new();
        for &index in open {
            let step = self.step(index);
            let fits = if step.needs == Need::Any { !bridging && !pinned } else { step.needs.met_by(held) };
            // Of two equal writes, the one that ends first may as well go first.
            let twin = |other: &Move| matches!(*other, Move::Step(it) if (self.step(it).needs, self.step(it).writes) == (step.needs, step.writes));
            if fits && !moves.iter().any(twin) {
                moves.push(Move::Step(index));
            }
        }
        budget.spend(open.len() * moves.len() / 4)?;
        if !pinned && !self.problem.pools.is_empty() {
            moves.extend(self.useful_pools(position, spent, budget)?.into_iter().map(Move::Pool));
        }
        moves.reverse();
        Ok(moves)
    }

    /// The unanswered writes that can take effect now, and that lead towards what an open step needs.
    fn useful_pools(
        &self,
        position: &Position,
        spent: &Spent,
        budget: &mut Budget,
    ) -> Result<Vec<u32>, Limit> {
        let (problem, held) = (self.problem, position.held);
        let horizon = self.step(position.open[0]).end;
        let available = |&index: &u32| {
            let pool = &problem.pools[index as usize];
            let started = pool.starts.get(spent.of(index) as usize).is_some_and(|&start| start <= horizon);
            started && pool.value != held && !(position.bridging && pool.expect.is_none())
        };
        let needs = || position.open.iter().map(|&index| self.step(index).needs);
        let (mut useful, mut known) = (Vec::new(), FxHashSet::default());
        let mut wanted: Vec<Name> =
            needs().filter_map(|need| if let Need::Is(value) = need { Some(value) } else { None }).collect();
        let mut next = 0;
        while let Some(&value) = wanted.get(next) {
            next += 1;
            let Some(pools) = problem.writing.get(&value).filter(|_| known.insert(value)) else { continue };
            budget.spend(2 * pools.len())?;
            for index in pools.iter().copied().filter(available) {
                match problem.pools[index as usize].expect {
                    Some(expect) if expect != held => wanted.push(expect),
                    _ => useful.push(index),
                }
            }
        }
        // Any change will do for a cas that did not swap.
        if needs().any(|need| need == Need::Not(held)) {
            for pools in [Some(held), None].iter().filter_map(|expect| problem.expecting.get(expect)) {
                budget.spend(2 * pools.len())?;
                let new = |index: &u32| !known.contains(&problem.pools[*index as usize].value);
                useful.extend(pools.iter().copied().filter(available).filter(new));
            }
        }
        Ok(useful)
    }
}
