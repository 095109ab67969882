//! The lives of a store that a scenario deletes and makes again. Revisions and terms start afresh in each.

use quorate_evidence::{Event, Nanos, Record};

/// The end of one life, and the start of the next.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Return {
    pub deleted: Nanos,
    pub returned: Nanos,
    /// When the backup began from which it was restored.
    pub backup: Option<Nanos>,
}

/// In time order.
#[derive(Debug, Default)]
pub(crate) struct Lives(pub Vec<Return>);

impl Lives {
    pub fn of(record: &Record) -> Self {
        let (mut returns, mut starts) = (Vec::new(), Vec::new());
        for stamped in &record.events {
            match (&stamped.event, returns.last_mut()) {
                (Event::FaultStarted(fault), _) => starts.push((fault.id, stamped.at_ns)),
                (Event::StoreDeleted, _) => {
                    returns.push(Return { deleted: stamped.at_ns, returned: Nanos::MAX, backup: None });
                }
                (Event::StoreReturned { backup }, Some(last)) => {
                    last.returned = stamped.at_ns;
                    last.backup = starts.iter().find(|(id, _)| Some(*id) == *backup).map(|(_, at)| *at);
                }
                _ => {}
            }
        }
        Self(returns)
    }

    /// The number of the life, from 0, in which something began at this time.
    pub fn at(&self, at: Nanos) -> usize {
        self.0.partition_point(|it| it.returned <= at)
    }

    /// Whether what began at this time belongs to the store that is there at the end.
    pub fn is_last(&self, at: Nanos) -> bool {
        self.at(at) == self.0.len()
    }

    /// Whether the store was deleted at this time, so that a member may be of either life.
    pub fn is_between(&self, at: Nanos) -> bool {
        self.0.get(self.at(at)).is_some_and(|it| it.deleted <= at)
    }
}
