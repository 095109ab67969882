//! The checks and reports, on simulated records and on a stored real one.

mod brownouts;
mod claims;
mod converges;
mod data;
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
mod worst;
