//! What can go wrong.

/// Why the operator could not start, or could not finish a pass.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no service account to work with.
    #[error("the specimen runs only inside a cluster: {0}")]
    NotInCluster(#[from] kube::config::InClusterError),
    /// A call to the API server failed.
    #[error("Kubernetes: {0}")]
    Kubernetes(#[from] kube::Error),
    /// A call to a member failed.
    #[error("etcd: {0}")]
    Etcd(#[source] Box<etcd_client::Error>),
    /// Something took too long.
    #[error("timed out waiting for {0}")]
    Timeout(&'static str),
    /// A manifest does not fit its Kubernetes type.
    #[error("malformed manifest: {0}")]
    Manifest(#[from] serde_json::Error),
    /// An object cannot be used as it stands.
    #[error("{name} {problem}")]
    Unusable {
        /// The object's name.
        name: String,
        /// What is wrong with it.
        problem: &'static str,
    },
}

impl From<etcd_client::Error> for Error {
    fn from(error: etcd_client::Error) -> Self {
        Self::Etcd(Box::new(error))
    }
}
