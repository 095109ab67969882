//! The record of a quorate run, and its versioned formats.

mod header;

pub use header::{Check, FORMAT, Header, Limits, Planned};
