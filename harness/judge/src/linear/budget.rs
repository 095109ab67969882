//! The limits of the search. Work and memory are counted, so that a verdict does not depend on the machine.

use std::time::{Duration, Instant};

/// The work that all searches of a history share, in units of about one operation looked at.
const SHARED_WORK: u64 = 1_000_000_000;
/// The work that a key gets for each of its operations, so that a hard key cannot starve the others.
const OWN_WORK: u64 = 500;
/// The work that may go into narrowing a violation down.
const SHRINK_WORK: u64 = 200_000_000;
const MEMORY: usize = 1 << 30;
/// Only a backstop, for a machine that is starved.
const TIME: Duration = Duration::from_secs(600);

/// The limit that was reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(super) enum Limit {
    #[error("its limit of work")]
    Work,
    #[error("its limit of {} MiB of memory", MEMORY >> 20)]
    Memory,
    #[error("its limit of {} s", TIME.as_secs())]
    Time,
}

#[derive(Debug, Clone)]
pub(super) struct Budget {
    pub shared: u64,
    pub per_operation: u64,
    /// The bytes that one search may hold.
    pub memory: usize,
    pub deadline: Instant,
    own: u64,
    until_clock: u64,
}

impl Budget {
    pub fn standard() -> Self {
        let deadline = Instant::now() + TIME;
        Self {
            shared: SHARED_WORK,
            per_operation: OWN_WORK,
            memory: MEMORY,
            deadline,
            own: 0,
            until_clock: 0,
        }
    }

    pub fn for_shrinking(&self) -> Self {
        Self { shared: SHRINK_WORK, per_operation: 0, own: 0, ..*self }
    }

    /// Begins a search of this many operations.
    pub fn begin(&mut self, operations: usize) {
        self.own = self.per_operation * operations as u64;
    }

    pub fn spend(&mut self, work: usize) -> Result<(), Limit> {
        let work = work as u64;
        let excess = work.saturating_sub(self.own);
        self.own = self.own.saturating_sub(work);
        self.shared = self.shared.checked_sub(excess).ok_or(Limit::Work)?;
        self.until_clock = match self.until_clock.checked_sub(work) {
            Some(left) => left,
            None if Instant::now() >= self.deadline => return Err(Limit::Time),
            None => 1 << 16,
        };
        Ok(())
    }
}
