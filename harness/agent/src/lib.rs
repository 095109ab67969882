//! The part of quorate that runs inside the cluster.

pub mod api_proxy;
pub mod csi;
pub mod link;
mod listen;
pub mod peers;
pub mod relay;
pub mod tunnel;
