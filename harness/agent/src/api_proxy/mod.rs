//! A proxy between pods and the API server, which tells the harness what an operator writes and sees, and keeps
//! answers and events from it on request.
//!
//! It has no identity of its own: each request goes on with the token that it came with. It decides nothing either.
//! While no harness is connected, everything passes.

mod control;
mod forward;
mod request;
#[cfg(test)]
mod tests;
mod watch;
mod wire;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, ServerConfig, crypto};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use self::control::Sessions;
pub use self::wire::{Delivery, Fate, Greeting, Hold, Order, Report, Stored, receive, send};
use crate::listen::next_client;

/// Where pods reach it.
pub const PORT: u16 = 8443;
/// Where the harness reaches it.
pub const CONTROL_PORT: u16 = 7980;
/// The files of kubeadm's that it needs. With the server's own certificate, no client needs to be told of it.
pub const FILES: [&str; 3] = ["ca.crt", "apiserver.crt", "apiserver.key"];

/// Serves until it is dropped. `folder` has the [`FILES`], and a harness must present `token`.
pub async fn serve(folder: &Path, server: SocketAddr, token: String) -> io::Result<()> {
    let (acceptor, connector) = tls(folder).map_err(io::Error::other)?;
    let pods = TcpListener::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
    let harnesses = TcpListener::bind((Ipv4Addr::UNSPECIFIED, CONTROL_PORT)).await?;
    let sessions = Sessions::default();
    let forward = |client: TcpStream| {
        let (acceptor, connector, sessions) = (acceptor.clone(), connector.clone(), sessions.clone());
        async move {
            let (peer, upstream) = (client.peer_addr()?.ip(), TcpStream::connect(server).await?);
            upstream.set_nodelay(true)?;
            let upstream = connector.connect(ServerName::from(server.ip()), upstream);
            let (client, upstream) = tokio::try_join!(acceptor.accept(client), upstream)?;
            forward::connection(client, upstream, peer, sessions).await.map_err(io::Error::other)
        }
    };
    let obey = |harness: TcpStream| sessions.clone().obey(harness, token.clone());
    tokio::join!(accept(pods, forward), accept(harnesses, obey));
    Ok(())
}

async fn accept<F: Future<Output = io::Result<()>> + Send + 'static>(
    listener: TcpListener,
    serve: impl Fn(TcpStream) -> F,
) {
    loop {
        let client = next_client(&listener).await;
        if client.set_nodelay(true).is_ok() {
            tokio::spawn(serve(client));
        }
    }
}

/// Neither side offers HTTP/2, so that each connection of a client has one to the server, and ends with it.
fn tls(folder: &Path) -> Result<(TlsAcceptor, TlsConnector), Box<dyn std::error::Error + Send + Sync>> {
    let [authority, certificate, key] = FILES.map(|name| folder.join(name));
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<_, _>>()?;
    #[allow(
        deprecated,
        reason = "kube uses ring too, and a throwaway cluster needs no post-quantum key exchange"
    )]
    let provider = Arc::new(crypto::ring::default_provider());
    let server = ServerConfig::builder_with_provider(Arc::clone(&provider))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?;
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(authority)?)?;
    let client = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok((Arc::new(server).into(), Arc::new(client).into()))
}
