//! quorate's checks and reports: pure functions of a run's record.
//!
//! [`judge`] turns a [`Record`](quorate_evidence::Record) into a [`RunReport`]; a [`Summary`] of those is
//! written as JSON, JUnit or text. A check fails on evidence of a violation, passes on evidence that there
//! was none, and is an error otherwise.

mod brownout;
mod checks;
mod compare;
mod departure;
mod excuse;
mod fallout;
mod linear;
mod lives;
mod lost_voters;
mod nodes;
mod outage;
pub mod report;
mod size;
mod span;
mod spread;
mod starvation;
mod state;
mod timeline;
mod verdict;
mod victims;

pub use brownout::{QUICK_NS, window};
pub use checks::{is_settled, judge};
pub use compare::{Comparison, Difference, Drift, Shift, compare};
pub use linear::judge_history;
pub use nodes::Nodes;
pub use size::Size;
pub use span::SECOND;
pub use spread::well_placed;
pub use state::{STEADY_NS, State, back_off, majority};
pub use verdict::{CheckReport, Excuse, RunReport, Summary, Verdict};
