//! What kubectl cannot say: which pods form quorum stores, and what a drain costs them.

mod advice;
mod find;
mod pool;
mod quorum;
mod rule;

use std::fmt;

pub(crate) use find::find;
pub(crate) use pool::{Pool, plan};
pub use rule::StoreRule;

use crate::object::Pod;

/// One etcd or Typesense cluster.
pub(crate) struct Store<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub kind: &'a str,
    pub profile: &'a str,
    pub members: Vec<Member<'a>>,
    /// The declared number of voters. A member that is missing is down, not absent.
    pub size: usize,
    /// What declares the size. `None` if it had to be inferred.
    pub size_from: Option<String>,
    forbids_budget: bool,
}

pub(crate) struct Member<'a> {
    pub pod: &'a Pod,
    pub votes: bool,
    /// It votes, and is ready and staying.
    pub live: bool,
}

impl<'a> Store<'a> {
    pub fn majority(&self) -> usize {
        self.size / 2 + 1
    }

    pub fn live(&self) -> usize {
        self.members.iter().filter(|member| member.live).count()
    }

    /// How many live voters it can lose.
    fn spare(&self) -> usize {
        self.live().saturating_sub(self.majority())
    }

    fn has(&self, pod: &Pod) -> bool {
        self.members.iter().any(|member| std::ptr::eq(member.pod, pod))
    }
}

impl fmt::Display for Store<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}
