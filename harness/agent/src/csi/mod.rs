//! A CSI driver whose volumes are XFS file systems of the requested size, on loop devices.
//!
//! The controller keeps the backing files on the control plane. Loop devices belong to the kernel that all nodes
//! share, so any node can mount one, and the kernel itself knows whether another node has. Each device frees itself
//! once nothing holds it, so none outlives its cluster, however that ends.

mod attach;
mod controller;
mod device;
mod disks;
mod manifests;
mod node;
mod provision;
mod registration;
mod resize;
mod wire;

use std::io;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

pub use self::controller::run_controller;
pub use self::manifests::{CLASSES, FIXED, TOOLS_ON_NODE, manifests};
pub use self::node::run_node;

/// The driver's name.
pub const DRIVER: &str = "disks.quorate.test";

/// What can go wrong in the driver.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no service account to work with.
    #[error("the driver runs only inside a cluster: {0}")]
    NotInCluster(#[from] kube::config::InClusterError),
    /// A call to the API server failed.
    #[error("Kubernetes: {0}")]
    Kubernetes(#[from] kube::Error),
    /// An object does not fit its Kubernetes type.
    #[error("malformed object: {0}")]
    Object(#[from] serde_json::Error),
    /// A file, a device or a socket failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The server for the kubelet ended.
    #[error(transparent)]
    Server(#[from] tonic::transport::Error),
    /// A program failed, and said this.
    #[error("{0}: {1}")]
    Tool(&'static str, String),
    /// The volume of this name has no loop device.
    #[error("{0} has no device")]
    NoDevice(String),
    /// The volume of this name is mounted on some node.
    #[error("{0} is still mounted")]
    InUse(String),
    /// More was asked for than a volume can have.
    #[error("a volume holds at most 64Gi")]
    TooLarge,
    /// A claim has this field, which the driver does not implement.
    #[error("the driver does not support {0}")]
    Unsupported(&'static str),
}

/// A Kubernetes quantity of storage in bytes, or 0 if there is none.
pub fn bytes(quantity: Option<&Quantity>) -> u64 {
    quantity.and_then(|it| parse_size::parse_size(&it.0).ok()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_read_as_kubernetes_writes_them() {
        let read = ["512Mi", "1Gi", "1500M", "1e9", "1024"].map(|text| bytes(Some(&Quantity(text.into()))));
        assert_eq!(read, [512 << 20, 1 << 30, 1_500_000_000, 1_000_000_000, 1024]);
    }
}
