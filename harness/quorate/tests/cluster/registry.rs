//! A real registry on loopback, with a second address at which it refuses each repository's first pull.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;

/// Long enough for all the requests of one pull.
const REFUSAL: Duration = Duration::from_secs(1);

/// When each repository was first asked for.
type Asked = Arc<Mutex<BTreeMap<String, Instant>>>;

pub struct Registry {
    pub direct: SocketAddr,
    /// With TLS, which Helm insists on.
    pub unwilling: SocketAddr,
    pub authority: PathBuf,
    asked: Asked,
    server: Child,
    _front: Runtime,
}

impl Registry {
    pub fn start(dir: &Path) -> Self {
        let direct = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (config, authority) = (dir.join("registry.yaml"), dir.join("registry.crt"));
        let storage = serde_json::json!({"filesystem": {"rootdirectory": dir.join("registry")}});
        std::fs::write(&config, format!("{{version: 0.1, storage: {storage}, http: {{addr: '{direct}'}}}}"))
            .unwrap();
        let mut server = Command::new("docker-registry");
        let server =
            server.arg("serve").arg(config).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();

        let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        std::fs::write(&authority, issued.cert.pem()).unwrap();
        #[allow(deprecated, reason = "quorate's own clients use it too")]
        let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
        let tls = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth();
        let tls = TlsAcceptor::from(Arc::new(
            tls.with_single_cert(vec![issued.cert.der().clone()], issued.signing_key.into()).unwrap(),
        ));
        let (front, asked) = (Runtime::new().unwrap(), Asked::default());
        let listener = front.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (unwilling, seen) = (listener.local_addr().unwrap(), Arc::clone(&asked));
        front.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(answer(tls.accept(client), direct, Arc::clone(&seen)));
            }
        });

        let registry = Self { direct, unwilling, authority, asked, server, _front: front };
        let listens = |_| {
            TcpStream::connect(direct).inspect_err(|_| std::thread::sleep(Duration::from_millis(100))).is_ok()
        };
        assert!((0..300).any(listens));
        registry
    }

    /// The repositories of which a pull was refused.
    pub fn refused(&self) -> Vec<String> {
        self.asked.lock().unwrap().keys().cloned().collect()
    }
}

/// Takes one request, so that each is seen.
async fn answer(
    client: tokio_rustls::Accept<tokio::net::TcpStream>,
    registry: SocketAddr,
    asked: Asked,
) -> std::io::Result<()> {
    let (mut client, mut request) = (BufReader::new(client.await?), String::new());
    client.read_line(&mut request).await?;
    let repository = request.split_once("/v2/").and_then(|(_, rest)| rest.split_once("/manifests/"));
    let is_early = |(name, _): (&str, &str)| {
        asked.lock().unwrap().entry(name.to_owned()).or_insert_with(Instant::now).elapsed() < REFUSAL
    };
    if repository.is_some_and(is_early) {
        // Neither client tries again by itself after this answer.
        client.write_all(b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: 0\r\n\r\n").await?;
        return client.shutdown().await;
    }
    let mut server = tokio::net::TcpStream::connect(registry).await?;
    server.write_all(format!("{request}Connection: close\r\n").as_bytes()).await?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
