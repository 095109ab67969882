//! The way to one member: through the relay, and then TLS from end to end.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use quorate_agent::relay::Relay;
use tokio::io::{AsyncRead, AsyncWrite};

use super::{Chain, Tls};

const CONNECT_TIMEOUT: Duration = Duration::from_millis(1500);

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// No connection was made, so nothing was sent.
#[derive(Debug, thiserror::Error)]
#[error("cannot connect: {0}")]
pub struct Unreachable(String);

#[derive(Clone)]
pub struct Route {
    pub relay: Relay,
    pub address: SocketAddr,
    pub pod: String,
    pub tls: Option<Tls>,
}

impl Route {
    /// Opens a stream on which to speak `protocol`, as ALPN names it.
    pub async fn open(&self, protocol: &str) -> Result<Box<dyn Stream>, Unreachable> {
        match tokio::time::timeout(CONNECT_TIMEOUT, self.handshake(protocol)).await {
            Ok(opened) => opened.map_err(|error| Unreachable(error.to_string())),
            Err(_) => Err(Unreachable("no answer".to_owned())),
        }
    }

    async fn handshake(&self, protocol: &str) -> io::Result<Box<dyn Stream>> {
        let stream = self.relay.dial(self.address).await.map_err(io::Error::other)?;
        let Some(tls) = &self.tls else { return Ok(Box::new(stream)) };
        Ok(Box::new(tls.connect(stream, &self.pod, protocol).await?))
    }

    /// The certificates that the member shows on a new connection, if it takes one.
    pub async fn certificates(&self) -> Option<Chain> {
        let handshake = async {
            let stream = self.relay.dial(self.address).await.ok()?;
            let stream = self.tls.as_ref()?.connect(stream, &self.pod, "http/1.1").await.ok()?;
            stream.get_ref().1.peer_certificates().map(<[_]>::to_vec)
        };
        tokio::time::timeout(CONNECT_TIMEOUT, handshake).await.ok()?
    }
}
