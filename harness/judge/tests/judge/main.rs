//! The checks and reports, on simulated records and on a stored real one.

mod claims;
mod converges;
mod data;
mod drains;
mod excuses;
mod floor;
mod identity;
mod incidents;
mod nodes;
mod outages;
mod page;
mod recovery;
mod reports;
mod runs;
mod self_harm;
mod support;
mod volumes;
