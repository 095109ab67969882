//! What has become of the store since its clients started.

use quorate_evidence::PodView;

use super::State;

impl State {
    /// Whether every member pod that was there when the clients started is gone.
    pub fn has_replaced_all(&self) -> bool {
        !self.originals.is_empty() && self.unreplaced() == 0
    }

    /// How many of those pods are left.
    pub fn unreplaced(&self) -> usize {
        self.originals.iter().filter(|uid| self.pods.contains_key(*uid)).count()
    }

    /// The member pod that appeared last, if that was after the clients had started, and it is still there.
    pub fn newest_pod(&self) -> Option<&PodView> {
        self.pods.get(self.newest.as_ref()?)
    }

    /// How often the store has been made again, or `None` while it is deleted.
    pub fn life(&self) -> Option<u32> {
        (!self.is_deleted).then_some(self.life)
    }

    /// The revision at which a step last compacted the store, in its present life.
    pub fn compacted(&self) -> Option<i64> {
        self.compacted
    }
}
