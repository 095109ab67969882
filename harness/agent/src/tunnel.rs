//! Many TCP connections over one pair of byte streams, each as an HTTP/2 `CONNECT`.
//!
//! The far end runs in a node's network namespace, and dials only its loopback.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;

use http_body_util::Empty;
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http2::{self, SendRequest};
use hyper::upgrade::{self, Upgraded};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

use crate::listen::next_client;

/// So large that connections to a stalled member cannot use it up, and hold up the others.
const WINDOW: u32 = 1 << 30;

/// Serves the far end until the link closes.
pub async fn serve(link: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> hyper::Result<()> {
    hyper::server::conn::http2::Builder::new(TokioExecutor::new())
        .initial_connection_window_size(WINDOW)
        .max_concurrent_streams(None)
        // Clients give up on many calls during a fault, which a public server would take for an attack.
        .max_pending_accept_reset_streams(usize::MAX)
        .max_local_error_reset_streams(None)
        .serve_connection(TokioIo::new(link), hyper::service::service_fn(dial))
        .await
}

async fn dial(request: Request<Incoming>) -> Result<Response<Empty<Bytes>>, Infallible> {
    let mut response = Response::default();
    let port = request.uri().port_u16().filter(|_| request.method() == Method::CONNECT);
    match TcpStream::connect((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await {
        Ok(server) => drop(tokio::spawn(splice(server, upgrade::on(request)))),
        Err(_) => *response.status_mut() = StatusCode::BAD_GATEWAY,
    }
    Ok(response)
}

async fn splice(
    mut socket: TcpStream,
    stream: impl Future<Output = hyper::Result<Upgraded>>,
) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut stream = TokioIo::new(stream.await.map_err(io::Error::other)?);
    copy_bidirectional(&mut socket, &mut stream).await.map(drop)
}

/// The near end.
#[derive(Clone)]
pub struct Entrance(SendRequest<Empty<Bytes>>);

impl Entrance {
    /// Returns once the far end has answered.
    pub async fn over(link: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> hyper::Result<Self> {
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder.initial_connection_window_size(WINDOW).max_local_error_reset_streams(None);
        let (requests, connection) = builder.handshake(TokioIo::new(link)).await?;
        tokio::spawn(connection);
        Self(requests.clone()).connect(0).await.map(|_| Self(requests))
    }

    async fn connect(mut self, port: u16) -> hyper::Result<Response<Incoming>> {
        let mut request = Request::new(Empty::new());
        *request.method_mut() = Method::CONNECT;
        *request.uri_mut() = format!("localhost:{port}").parse().unwrap_or_default();
        self.0.send_request(request).await
    }

    /// Leads each connection of `listener` to `port` at the far end, until it is dropped. If nothing listens there,
    /// the connection is closed.
    pub async fn forward(&self, listener: TcpListener, port: u16) {
        loop {
            let client = next_client(&listener).await;
            let entrance = self.clone();
            tokio::spawn(splice(client, async move { upgrade::on(entrance.connect(port).await?).await }));
        }
    }
}
