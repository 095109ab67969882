//! The part of quorate that runs inside the cluster.

pub mod csi;
pub mod relay;
