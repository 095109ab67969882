//! The states of the search, and the moves that are worth trying in each.
//!
//! If any order exists, so does one in which each read comes as early as it fits, and each put or unanswered
//! write as late as possible: just before a step that has a use for it, or at its own end. Only those are tried.

use quorate_evidence::Nanos;
use rustc_hash::FxHashSet;

use super::budget::{Budget, Limit};
use super::history::{ABSENT, Name, Need};
use super::problem::{Problem, Sure};

/// Which steps are placed, and what the key then holds.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Position {
    held: Name,
    /// The steps from this one on are not in flight yet.
    pub called: u32,
    /// The steps before `called` that are not placed, in the order of their ends. Any of them can be next.
    pub open: Vec<u32>,
    /// The open puts before this one were in flight when another was placed, and may have been overwritten by it.
    covered: u32,
    /// Whether an unanswered write was placed that nothing has seen yet. Overwriting it would waste it.
    bridging: bool,
}

/// How many writes of each pool are used up, in the order of the pools.
#[derive(Debug, Clone, Default)]
pub(super) struct Spent(Vec<(u32, u32)>);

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

    pub fn pools(&self) -> usize {
        self.0.len()
    }

    pub fn within(&self, other: &Self) -> bool {
        self.0.iter().all(|&(pool, count)| count <= other.of(pool))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Move {
    /// Places an answered write.
    Step(u32),
    /// Places the oldest unanswered write of a pool.
    Pool(u32),
    /// Takes the first open step, a covered put, to have been overwritten unseen.
    Hide,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Rules<'a> {
    pub problem: &'a Problem,
    /// Whether an unanswered write takes effect once at most.
    pub counting: bool,
}

impl Rules<'_> {
    fn step(&self, index: u32) -> &Sure {
        &self.problem.steps[index as usize]
    }

    pub fn start(&self) -> Position {
        let mut position =
            Position { held: ABSENT, called: 0, open: Vec::new(), covered: 0, bridging: false };
        self.advance(&mut position);
        position
    }

    /// The first end of a step that is not placed. `None` once all are.
    pub fn horizon(&self, position: &Position) -> Option<Nanos> {
        position.open.first().map(|&first| self.step(first).end)
    }

    /// Places every read that fits, and takes in the steps that start before the first open one ends.
    fn advance(&self, position: &mut Position) {
        let Position { held, called, open, covered, bridging } = position;
        let fits = |step: &Sure| step.writes.is_none() && step.needs.met_by(*held);
        let before = open.len();
        open.retain(|&index| !fits(self.step(index)));
        *bridging &= open.len() == before;
        // The least number that covers the same puts, so that equal states compare equal.
        let puts = open.iter().filter(|&&index| index < *covered && self.step(index).may_go_unseen);
        *covered = puts.max().map_or(0, |last| last + 1);
        while let Some(step) = self.problem.steps.get(*called as usize)
            && open.first().is_none_or(|&first| step.start <= self.step(first).end)
        {
            if !fits(step) {
                open.insert(open.partition_point(|&other| self.step(other).end <= step.end), *called);
            }
            *called += 1;
        }
    }

    pub fn after(&self, position: &Position, spent: &Spent, next: Move) -> (Position, Spent) {
        let (mut position, mut spent) = (position.clone(), spent.clone());
        position.bridging = matches!(next, Move::Pool(_));
        let blind = match next {
            Move::Step(index) => {
                position.open.retain(|&other| other != index);
                position.held = self.step(index).writes.unwrap_or(position.held);
                self.step(index).needs == Need::Any
            }
            Move::Pool(index) => {
                let pool = &self.problem.pools[index as usize];
                position.held = pool.value;
                if self.counting && pool.counted {
                    spent.add(index);
                }
                pool.expect.is_none()
            }
            Move::Hide => {
                position.open.remove(0);
                false
            }
        };
        if blind {
            position.covered = position.called;
        }
        self.advance(&mut position);
        (position, spent)
    }

    /// What can come next, the most promising last.
    pub fn moves(&self, position: &Position, spent: &Spent, budget: &mut Budget) -> Result<Vec<Move>, Limit> {
        let &Position { held, called, ref open, covered, bridging } = position;
        let first = open[0];
        let hide = (!bridging && first < covered && self.step(first).may_go_unseen).then_some(Move::Hide);
        // A value that never returns must stay until all that need it are placed.
        let last_need = self.problem.needed_until.get(&held);
        if last_need.is_some_and(|&last| last >= called) {
            return Ok(Vec::from_iter(hide));
        }
        let needed = |need: Need| open.iter().any(|&index| self.step(index).needs == need);
        let pinned = last_need.is_some() && needed(Need::Is(held));
        // Any change will do for a cas that did not swap.
        let restless = needed(Need::Not(held));
        let (wanted, pools) =
            if pinned { Default::default() } else { self.wanted(position, spent, restless, budget)? };

        let mut moves = Vec::new();
        for &index in open {
            let &Sure { needs, writes, .. } = self.step(index);
            let useful = || index == first || restless || writes.is_some_and(|value| wanted.contains(&value));
            let fits = if needs == Need::Any { !bridging && !pinned && useful() } else { needs.met_by(held) };
            // Of two equal writes, the one that ends first may as well go first.
            let equal = |other: &Sure| (other.needs, other.writes) == (needs, writes);
            if fits && !moves.iter().any(|it| matches!(*it, Move::Step(other) if equal(self.step(other)))) {
                moves.push(Move::Step(index));
            }
        }
        budget.spend(open.len() * (4 + (moves.len() + pools.len()) / 2))?;
        moves.extend(hide.into_iter().chain(pools.into_iter().map(Move::Pool)));
        moves.sort_by_cached_key(|&next| self.promise(position, next));
        moves.reverse();
        Ok(moves)
    }

    /// Lower for a move that is more likely right. It changes how soon an order is found, never whether.
    fn promise(&self, position: &Position, next: Move) -> (bool, usize) {
        let served = |value: Option<Name>| {
            let serves = |&index: &u32| self.step(index).needs.value().is_some_and(|it| Some(it) == value);
            position.open.iter().position(serves)
        };
        match next {
            // A swap that fits now may not get another chance.
            Move::Step(index) if self.step(index).needs != Need::Any => (false, 0),
            // The first open step is due: it is better hidden than placed, unless another step needs it.
            Move::Step(index) if index == position.open[0] => {
                (false, if served(self.step(index).writes).is_some() { 1 } else { 3 })
            }
            Move::Hide => (false, 2),
            Move::Step(index) => (false, served(self.step(index).writes).map_or(usize::MAX, |rank| 4 + rank)),
            Move::Pool(index) => {
                let rank = served(Some(self.problem.pools[index as usize].value));
                (rank != Some(0), rank.map_or(usize::MAX, |rank| 4 + rank))
            }
        }
    }

    /// The values from which unanswered swaps, or none, lead to what an open step needs; and the unanswered
    /// writes that are of use now.
    fn wanted(
        &self,
        position: &Position,
        spent: &Spent,
        restless: bool,
        budget: &mut Budget,
    ) -> Result<(FxHashSet<Name>, Vec<u32>), Limit> {
        let (problem, held, horizon) = (self.problem, position.held, self.horizon(position));
        // Writing what the key already holds has one use: to cover a put.
        let exposed = |&index: &u32| index >= position.covered && self.step(index).may_go_unseen;
        let covering = position.open.iter().any(exposed);
        let available = |&index: &u32| {
            let pool = &problem.pools[index as usize];
            let started = pool.starts.get(spent.of(index) as usize).is_some_and(|&it| Some(it) <= horizon);
            started && (covering || pool.value != held) && !(position.bridging && pool.expect.is_none())
        };
        let (mut wanted, mut useful) = (FxHashSet::default(), Vec::new());
        let mut queue: Vec<Name> =
            position.open.iter().filter_map(|&it| self.step(it).needs.value()).collect();
        let mut next = 0;
        while let Some(&value) = queue.get(next) {
            next += 1;
            let new = wanted.insert(value);
            let Some(pools) = problem.writing.get(&value).filter(|_| new) else { continue };
            budget.spend(2 * pools.len())?;
            for index in pools.iter().copied().filter(available) {
                let expect = problem.pools[index as usize].expect;
                queue.extend(expect);
                useful.extend(expect.is_none_or(|expect| expect == held).then_some(index));
            }
        }
        if restless {
            for pools in [Some(held), None].iter().filter_map(|expect| problem.expecting.get(expect)) {
                budget.spend(2 * pools.len())?;
                let new = |index: &u32| !wanted.contains(&problem.pools[*index as usize].value);
                useful.extend(pools.iter().copied().filter(available).filter(new));
            }
        }
        Ok((wanted, useful))
    }
}
