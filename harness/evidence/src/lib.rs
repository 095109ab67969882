//! The record of a quorate run, and its versioned formats.
//!
//! A run directory holds a [`Header`], a stream of [`Event`]s and a history of [`Operation`]s on one
//! clock, and each voter's final copy of the data. [`Writer`] appends to it and [`Record`] reads it back.
//! Every line is written as it happens, so a directory is readable wherever its run was cut short.

pub mod input;
pub mod statements;

mod audit;
mod bare;
mod check;
mod cluster;
mod effect;
mod end_state;
mod event;
mod fault;
mod header;
mod history;
mod member;
mod operator;
mod read;
mod volume;
mod write;

pub use audit::{Actor, Change};
pub use bare::{HistoryLine, read_history};
pub use check::{Check, Measure};
pub use cluster::{BudgetView, Disruption, Environment, Image, KubeEvent, LeaseView, NodeView, PodView};
pub use effect::Effect;
pub use end_state::{Difference, EndState, Objects};
pub use event::{Ending, Event, Stamped};
pub use fault::{Answer, Drain, Eviction, Fault, Forecast, Leftover, Measurement};
pub use header::{FORMAT, Header, KnownFailure, Limits, Planned, Promises, run_name};
pub use history::{Delivery, Op, Operation, Outcome, Purpose, Watched};
pub use member::{FinalCopy, MemberView, PodRef, Sample};
pub use operator::{OperatorExit, Request, Verb, Write};
pub use read::{Data, ReadError, Record};
pub use volume::{ClaimView, Disk, Expansion, Growth};
pub use write::Writer;

/// Nanoseconds on the run's monotonic clock, which reads zero when its directory is created.
pub type Nanos = u64;

/// The file that holds the [`Header`], and marks a folder as a run's.
pub const HEADER_FILE: &str = "run.json";
/// The file of the [`Event`]s.
pub const EVENTS_FILE: &str = "events.jsonl";
/// The file of the [`Operation`]s.
pub const HISTORY_FILE: &str = "history.jsonl";
/// The folder of the voters' final copies.
pub const COPIES_FOLDER: &str = "copies";
