//! A small etcd operator with switchable defects, to calibrate quorate's checks.
//!
//! Each pass over a cluster has three stages: `observe` reads Kubernetes and etcd into a view, `decide`
//! turns that view into actions without side effects, and `act` carries them out. Nothing is remembered
//! between passes, so the operator may die between any two calls. Each deviation from correct behaviour is
//! marked `DEFECT` in the source.

mod act;
mod budget;
mod cache;
mod controller;
mod decide;
mod defect;
mod defragment;
mod error;
mod etcd;
mod expand;
#[cfg(test)]
mod fixtures;
mod manifests;
mod observe;
mod overreact;
mod pod;
mod resources;
mod standbys;
mod status;
mod view;

pub use controller::run;
pub use defect::Defect;
pub use error::Error;
