//! The way to one member: through the relay, and then TLS from end to end.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quorate_agent::relay::Relay;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::WebPkiServerVerifier;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};

use super::any_name::AnyName;
use super::{Error, TlsMaterial};

const CONNECT_TIMEOUT: Duration = Duration::from_millis(1500);

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// No connection was made, so nothing was sent.
#[derive(Debug, thiserror::Error)]
#[error("cannot connect: {0}")]
pub struct Unreachable(String);

#[derive(Clone)]
pub struct Tls {
    config: ClientConfig,
    verifier: Arc<WebPkiServerVerifier>,
    server_name: String,
}

impl Tls {
    pub fn new(material: &TlsMaterial) -> Result<Self, Error> {
        let bad = |what: &str, cause: &dyn std::fmt::Display| Error::Material(format!("{what}: {cause}"));
        let certificates = |what: &str, pem: &[u8]| match CertificateDer::pem_slice_iter(pem)
            .collect::<Result<Vec<_>, _>>()
        {
            Ok(found) if !found.is_empty() => Ok(found),
            _ => Err(bad(what, &"it holds no certificate in PEM")),
        };
        let mut roots = RootCertStore::empty();
        for certificate in certificates("ca", &material.ca)? {
            roots.add(certificate).map_err(|error| bad("ca", &error))?;
        }
        #[allow(
            deprecated,
            reason = "kube uses ring too, and a throwaway cluster needs no post-quantum key exchange"
        )]
        let provider = Arc::new(crypto::ring::default_provider());
        let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), Arc::clone(&provider))
            .build()
            .map_err(|error| bad("ca", &error))?;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| bad("versions", &error))?
            .with_webpki_verifier(Arc::clone(&verifier));
        let config = match &material.identity {
            None => builder.with_no_client_auth(),
            Some((certificate, key)) => {
                // The parser's own message may quote the key.
                let key = PrivateKeyDer::from_pem_slice(key)
                    .map_err(|_| bad("key", &"it holds no private key in PEM"))?;
                builder
                    .with_client_auth_cert(certificates("cert", certificate)?, key)
                    .map_err(|error| bad("key", &error))?
            }
        };
        Ok(Self { config, verifier, server_name: material.server_name.clone() })
    }

    /// For a connection through a Service, where a name that depends on the pod cannot be checked.
    pub fn for_any_member(mut self) -> Self {
        if self.server_name.contains("{pod}") {
            self.config.dangerous().set_certificate_verifier(Arc::new(AnyName(Arc::clone(&self.verifier))));
        }
        self
    }
}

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
        let name =
            ServerName::try_from(tls.server_name.replace("{pod}", &self.pod)).map_err(io::Error::other)?;
        let mut config = tls.config.clone();
        config.alpn_protocols = vec![protocol.into()];
        Ok(Box::new(TlsConnector::from(Arc::new(config)).connect(name, stream).await?))
    }
}
