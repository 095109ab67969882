//! What a run tells of itself while it lasts.

use std::sync::Arc;
use std::time::Duration;

use quorate_evidence::{Header, Stamped};
use quorate_judge::RunReport;

/// Hears of a run's progress. It is called from several threads, and must not block.
pub type Listener = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// The one stream of news that every reporter is fed from.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// A scenario begins.
    Started(&'a Header),
    /// This went into the record of the run with this name.
    Event(&'a str, &'a Stamped),
    /// The store of the run with this name acknowledged a write.
    Acknowledged(&'a str),
    /// The scenario is judged.
    Finished(&'a RunReport),
    /// How far all runs have got, before the first and after each.
    Outlook(Outlook),
    /// The run waits for `Options::resume`. This command reaches the cluster.
    Paused(&'a str),
    /// Something that belongs to no scenario.
    Notice(&'a str),
}

/// How far all runs have got.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Outlook {
    /// How many are judged.
    pub done: usize,
    /// Of how many.
    pub total: usize,
    /// How many may be under way at once.
    pub jobs: u32,
    /// How long the rest is expected to take.
    pub left: Duration,
}
