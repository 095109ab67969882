//! A token-guarded TCP tunnel to the cluster's own addresses.
//!
//! It is how the harness reaches each member by pod address without root, a host route or a kubelet.
//! A client sends one line, `TOKEN ADDRESS` or `TOKEN echo`, and gets one back, `ok` or `no REASON`.
//! After `ok` the bytes pass untouched, so TLS ends at the member.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use ipnet::IpNet;
use subtle::ConstantTimeEq;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::timeout;

use crate::listen::next_client;

const MAX_LINE: usize = 512;
const GREETING_TIMEOUT: Duration = Duration::from_secs(5);
const DIAL_TIMEOUT: Duration = Duration::from_secs(1);
/// Connections come from the upper half of the ports, which is clear of those of Services.
const FIRST_PORT: u16 = 1 << 15;

/// Whom a relay serves, and where it may dial.
#[derive(Clone)]
pub struct Policy {
    /// What a client must present.
    pub token: String,
    /// The only addresses that it dials.
    pub ranges: Vec<IpNet>,
}

/// Serves until it is dropped.
pub async fn serve(listener: TcpListener, policy: Policy) {
    let policy = Arc::new(policy);
    loop {
        let (client, policy) = (next_client(&listener).await, Arc::clone(&policy));
        tokio::spawn(async move {
            if let Err(error) = tunnel(client, &policy).await {
                tracing::debug!(%error, "a tunnel ended");
            }
        });
    }
}

async fn tunnel(mut client: TcpStream, policy: &Policy) -> io::Result<()> {
    client.set_nodelay(true)?;
    let greeting = timeout(GREETING_TIMEOUT, read_line(&mut client)).await??;
    let (token, target) = greeting.split_once(' ').unwrap_or_default();
    if token.is_empty() || !bool::from(token.as_bytes().ct_eq(policy.token.as_bytes())) {
        return client.write_all(b"no wrong token\n").await;
    }
    if target == "echo" {
        client.write_all(b"ok\n").await?;
        let (mut from, mut to) = client.split();
        return tokio::io::copy(&mut from, &mut to).await.map(drop);
    }
    match reach(target, &policy.ranges).await {
        Ok(mut server) => {
            client.write_all(b"ok\n").await?;
            tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
        }
        Err(error) => client.write_all(format!("no {error}\n").as_bytes()).await,
    }
}

async fn reach(target: &str, ranges: &[IpNet]) -> io::Result<TcpStream> {
    // Never a name: the ranges could not be enforced on what it resolves to later.
    let address: SocketAddr = target.parse().map_err(|_| io::Error::other("not an address and port"))?;
    if !ranges.iter().any(|range| range.contains(&address.ip())) {
        return Err(io::Error::other("outside the cluster's ranges"));
    }
    let server = timeout(DIAL_TIMEOUT, from_next_port(address)?.connect(address))
        .await
        .map_err(|_| io::Error::other("no answer"))??;
    server.set_nodelay(true)?;
    Ok(server)
}

/// Takes the ports in turn, where the kernel may come back to one within seconds. For two minutes, conntrack sends whatever
/// comes from the port of an unanswered connection to the same endpoint again, although the Service has long dropped it.
fn from_next_port(to: SocketAddr) -> io::Result<TcpSocket> {
    static TURN: AtomicU16 = AtomicU16::new(0);
    let (socket, any): (TcpSocket, IpAddr) = match to {
        SocketAddr::V4(_) => (TcpSocket::new_v4()?, Ipv4Addr::UNSPECIFIED.into()),
        SocketAddr::V6(_) => (TcpSocket::new_v6()?, Ipv6Addr::UNSPECIFIED.into()),
    };
    for _ in FIRST_PORT..=u16::MAX {
        match socket.bind((any, FIRST_PORT | TURN.fetch_add(1, Ordering::Relaxed)).into()) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
            bound => return bound.map(|()| socket),
        }
    }
    Err(io::ErrorKind::AddrInUse.into())
}

/// Byte by byte, so that nothing after the line is consumed.
async fn read_line(stream: &mut TcpStream) -> io::Result<String> {
    let mut line = Vec::new();
    while line.len() < MAX_LINE {
        match stream.read_u8().await? {
            b'\n' => return Ok(String::from_utf8_lossy(&line).into_owned()),
            byte => line.push(byte),
        }
    }
    Err(io::Error::other("the line is too long"))
}

/// Why a tunnel was not opened. Either way, nothing was sent to the target.
#[derive(Debug, thiserror::Error)]
pub enum DialError {
    /// The relay itself could not be reached.
    #[error("cannot reach the relay: {0}")]
    Relay(#[from] io::Error),
    /// The relay would not or could not reach the target.
    #[error("{0}")]
    Declined(String),
}

/// The client's side of a relay. Its calls have no deadline of their own.
#[derive(Clone)]
pub struct Relay {
    address: SocketAddr,
    token: String,
}

impl Relay {
    /// A client of the relay at `address`.
    pub fn new(address: SocketAddr, token: String) -> Self {
        Self { address, token }
    }

    /// Opens a tunnel to `target`.
    pub async fn dial(&self, target: SocketAddr) -> Result<TcpStream, DialError> {
        self.open(&target.to_string()).await
    }

    /// Opens a stream that the relay itself echoes.
    pub async fn echo(&self) -> Result<TcpStream, DialError> {
        self.open("echo").await
    }

    async fn open(&self, target: &str) -> Result<TcpStream, DialError> {
        let mut stream = TcpStream::connect(self.address).await?;
        stream.set_nodelay(true)?;
        stream.write_all(format!("{} {target}\n", self.token).as_bytes()).await?;
        match read_line(&mut stream).await?.as_str() {
            "ok" => Ok(stream),
            other => Err(DialError::Declined(other.strip_prefix("no ").unwrap_or(other).to_owned())),
        }
    }
}
