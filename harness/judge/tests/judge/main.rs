//! The checks and reports, on simulated records and on a stored real one.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic as tests do")]

mod brownouts;
mod claims;
mod converges;
mod data;
mod day_two;
mod drains;
mod excuses;
mod floor;
mod grey;
mod identity;
mod incidents;
mod nodes;
mod operator;
mod outages;
mod page;
mod placement;
mod recovery;
mod reports;
mod runs;
mod self_harm;
mod sizes;
mod starvation;
mod support;
mod traffic;
mod versions;
mod volumes;
mod workloads;
mod worst;
