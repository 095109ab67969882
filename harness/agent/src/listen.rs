//! Taking connections, for each of the agent's servers.

use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};

/// The next connection, however often accepting fails first.
pub(crate) async fn next_client(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((client, _)) => return client,
            Err(error) => {
                // Out of descriptors, most likely: give open connections time to close.
                tracing::warn!(%error, "cannot accept");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}
