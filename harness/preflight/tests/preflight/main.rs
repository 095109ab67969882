//! The crate as its callers see it, in one test binary to keep linking short.
#![allow(clippy::unwrap_used)]

mod command_line;
mod cuts;
mod drains;
mod input;
mod kit;
mod pools;
mod properties;
mod recorded;
mod stores;
mod waits;
