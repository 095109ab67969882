//! The methods against an exhaustive checker, and the workload's check on histories that need no cluster.

mod exhaustive;
mod properties;
mod simulate;
mod workload;
