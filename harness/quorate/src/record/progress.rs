//! What a run tells of itself while it lasts.

use std::sync::Arc;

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
    /// This went into its record.
    Event(&'a Stamped),
    /// The store acknowledged a write.
    Acknowledged,
    /// The scenario is judged.
    Finished(&'a RunReport),
    /// The run waits for `Options::resume`. This command reaches the cluster.
    Paused(&'a str),
    /// Something that belongs to no scenario.
    Notice(&'a str),
}
