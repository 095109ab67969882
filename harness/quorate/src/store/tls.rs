//! A client's side of TLS, which follows the store's certificates as they are renewed.

use std::io;
use std::sync::{Arc, Mutex};

use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::client::danger::ServerCertVerifier;
use tokio_rustls::rustls::client::{Resumption, WebPkiServerVerifier};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};

use super::any_name::AnyName;
use super::transport::Stream;
use super::{Error, TlsMaterial};
use crate::util::lock;

/// A member's certificate, and then those of the authorities in between.
pub type Chain = Vec<CertificateDer<'static>>;

/// Its clones share their certificates.
#[derive(Clone)]
pub struct Tls {
    current: Arc<Mutex<Settings>>,
    server_name: String,
    checks_name: bool,
}

#[derive(Clone)]
struct Settings {
    config: ClientConfig,
    verifier: Arc<WebPkiServerVerifier>,
    roots: RootCertStore,
}

impl Settings {
    fn new(material: &TlsMaterial, mut roots: RootCertStore) -> Result<Self, Error> {
        let bad = |what: &str, cause: &dyn std::fmt::Display| Error::Material(format!("{what}: {cause}"));
        let certificates = |what: &str, pem: &[u8]| match CertificateDer::pem_slice_iter(pem)
            .collect::<Result<Vec<_>, _>>()
        {
            Ok(found) if !found.is_empty() => Ok(found),
            _ => Err(bad(what, &"it holds no certificate in PEM")),
        };
        for certificate in certificates("ca", &material.ca)? {
            roots.add(certificate).map_err(|error| bad("ca", &error))?;
        }
        #[allow(
            deprecated,
            reason = "kube uses ring too, and a throwaway cluster needs no post-quantum key exchange"
        )]
        let provider = Arc::new(crypto::ring::default_provider());
        let verifier =
            WebPkiServerVerifier::builder_with_provider(Arc::new(roots.clone()), Arc::clone(&provider))
                .build()
                .map_err(|error| bad("ca", &error))?;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| bad("versions", &error))?
            .with_webpki_verifier(Arc::clone(&verifier));
        let mut config = match &material.identity {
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
        // A resumed session would show the certificate that the member had before.
        config.resumption = Resumption::disabled();
        Ok(Self { config, verifier, roots })
    }
}

impl Tls {
    pub fn new(material: &TlsMaterial) -> Result<Self, Error> {
        let current = Arc::new(Mutex::new(Settings::new(material, RootCertStore::empty())?));
        Ok(Self { current, server_name: material.server_name.clone(), checks_name: true })
    }

    /// For later connections. Earlier authorities stay trusted, so that a member which lags behind can be seen to.
    pub fn renew(&self, material: &TlsMaterial) -> Result<(), Error> {
        let mut current = lock(&self.current);
        *current = Settings::new(material, current.roots.clone())?;
        Ok(())
    }

    /// Tells whether a chain leads to an authority that is trusted now, whatever is trusted later.
    pub fn authorities(&self) -> impl Fn(&Chain) -> bool + use<> {
        let verifier = AnyName(Arc::clone(&lock(&self.current).verifier));
        let name = ServerName::from(std::net::Ipv4Addr::UNSPECIFIED);
        move |chain| {
            let verify =
                |(leaf, rest)| verifier.verify_server_cert(leaf, rest, &name, &[], UnixTime::now()).is_ok();
            chain.split_first().is_some_and(verify)
        }
    }

    /// For a connection through a Service, where a name that depends on the pod cannot be checked.
    pub fn for_any_member(self) -> Self {
        Self { checks_name: !self.server_name.contains("{pod}"), ..self }
    }

    /// `protocol` is as ALPN names it.
    pub(super) async fn connect<S: Stream>(
        &self,
        stream: S,
        pod: &str,
        protocol: &str,
    ) -> io::Result<TlsStream<S>> {
        let name = ServerName::try_from(self.server_name.replace("{pod}", pod)).map_err(io::Error::other)?;
        let Settings { mut config, verifier, .. } = lock(&self.current).clone();
        config.alpn_protocols = vec![protocol.into()];
        if !self.checks_name {
            config.dangerous().set_certificate_verifier(Arc::new(AnyName(verifier)));
        }
        TlsConnector::from(Arc::new(config)).connect(name, stream).await
    }
}
