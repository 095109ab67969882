//! The program on real kind clusters. `ci/test` runs these beside an engine; without one they fail.
#![allow(clippy::unwrap_used)]

mod calibration;
mod crash_points;
mod day_two;
mod effects;
mod endings;
mod engines;
mod existing;
mod explore;
mod faults;
mod grey;
mod helm;
mod images;
mod installation;
mod jobs;
mod kubernetes;
mod lab;
mod leftovers;
mod preflight;
mod registry;
mod reuse;
mod saved;
mod secrets;
mod smoke;
mod starved;
mod typesense;
mod verdicts;
mod volumes;
