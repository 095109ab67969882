//! One client's requests, on their way to the API server and back.

use std::net::IpAddr;
use std::sync::Arc;

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING};
use hyper::{HeaderMap, Request, Response, StatusCode, upgrade};
use hyper_util::rt::TokioIo;
use quorate_evidence::Verb;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional};
use tokio::sync::Mutex;

use super::control::Sessions;
use super::request::{Target, account, ask_for_json};
use super::watch;
use super::wire::{Fate, Stored};

pub(super) type Error = Box<dyn std::error::Error + Send + Sync>;
pub(super) type Body = UnsyncBoxBody<Bytes, Error>;

struct Link {
    server: Mutex<SendRequest<Body>>,
    peer: IpAddr,
    sessions: Sessions,
}

/// Serves a client until it leaves. A request that cannot be forwarded ends the connection, with no answer.
pub(super) async fn connection(
    client: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    server: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    peer: IpAddr,
    sessions: Sessions,
) -> hyper::Result<()> {
    let (server, upstream) = handshake(TokioIo::new(server)).await?;
    let link = Arc::new(Link { server: Mutex::new(server), peer, sessions });
    let service = hyper::service::service_fn(move |request| Arc::clone(&link).forward(request));
    let serving = hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(client), service);
    let mut serving = std::pin::pin!(serving.with_upgrades());
    tokio::select! {
        served = &mut serving => served,
        // The client must not take a connection that the server has closed for one that it can use again.
        _ = upstream.with_upgrades() => {
            serving.as_mut().graceful_shutdown();
            serving.await
        }
    }
}

fn boxed(body: impl hyper::body::Body<Data = Bytes, Error: Into<Error>> + Send + 'static) -> Body {
    body.map_err(Into::into).boxed_unsync()
}

impl Link {
    async fn forward(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<Body>, Error> {
        if self.sessions.is_cut(self.peer) {
            return std::future::pending().await;
        }
        let mut request = request.map(boxed);
        // For the audit log.
        request.headers_mut().insert("x-forwarded-for", self.peer.to_string().parse()?);
        let Some((account, target)) = account(request.headers()).zip(Target::of(request.uri())) else {
            return self.pass(request).await;
        };
        self.sessions.note_caller(&account, self.peer);
        match target.verb(request.method()) {
            Some(verb) if self.sessions.concerns(&account, &target.namespace) => {
                self.write(request, verb, target).await
            }
            // Whoever it is, since a watch outlasts many sessions.
            None if target.is_watch && !request.headers().contains_key("upgrade") => {
                ask_for_json(request.headers_mut());
                let answer = self.send(request).await?.map(boxed);
                let follow = |events: Body| watch::follow(events, account, target.resource, &self.sessions);
                Ok(if answer.status() == StatusCode::OK { answer.map(follow) } else { answer })
            }
            _ => self.pass(request).await,
        }
    }

    async fn send(&self, request: Request<Body>) -> hyper::Result<Response<Incoming>> {
        let mut server = self.server.lock().await;
        server.ready().await?;
        server.send_request(request).await
    }

    async fn pass(&self, mut request: Request<Body>) -> Result<Response<Body>, Error> {
        let client = upgrade::on(&mut request);
        let mut answer = self.send(request).await?;
        // As for `exec` and `port-forward`.
        if answer.status() == StatusCode::SWITCHING_PROTOCOLS {
            let server = upgrade::on(&mut answer);
            tokio::spawn(async move {
                let (client, server) = tokio::try_join!(client, server)?;
                Ok::<_, Error>(
                    copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await?,
                )
            });
        }
        Ok(answer.map(boxed))
    }

    async fn write(
        &self,
        mut request: Request<Body>,
        verb: Verb,
        target: Target,
    ) -> Result<Response<Body>, Error> {
        ask_for_json(request.headers_mut());
        // Many an operator may write a status, and read it only with its object.
        let path = request.uri().path();
        let path = path
            .strip_suffix("/status")
            .filter(|_| target.subresource == "status")
            .unwrap_or(path)
            .to_owned();
        let before = if verb == Verb::Update {
            self.read(path, request.headers().clone()).await?
        } else {
            Value::Null
        };
        let (head, body) = self.send(request).await?.into_parts();
        let body = body.collect().await?.to_bytes();
        let after: Value = serde_json::from_slice(&body).unwrap_or_default();
        // Not by the version, which stays the same when the removal of a finalizer ends the object.
        let is_idle = before.is_object() && before == after;
        let verb =
            if verb == Verb::Update && head.status == StatusCode::CREATED { Verb::Create } else { verb };
        let answer = Response::from_parts(head, boxed(Full::new(body)));
        if !answer.status().is_success() || is_idle {
            return Ok(answer);
        }
        let name = after["metadata"]["name"].as_str().map_or(target.name, str::to_owned);
        let (resource, is_status) = (target.resource, target.subresource == "status");
        match self.sessions.ask(self.peer, Stored { verb, resource, name, is_status, before, after }).await {
            Fate::Deliver => Ok(answer),
            Fate::Lose => lost(),
            Fate::Cut => std::future::pending().await,
        }
    }

    /// The object that a request is about to change, as its sender may see it.
    async fn read(&self, path: String, headers: HeaderMap) -> Result<Value, Error> {
        let mut request = Request::get(path).body(Body::default())?;
        *request.headers_mut() = headers;
        for of_the_body in [CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING] {
            request.headers_mut().remove(of_the_body);
        }
        let answer = self.send(request).await?;
        let (is_found, body) = (answer.status().is_success(), answer.collect().await?.to_bytes());
        Ok(serde_json::from_slice(&body).ok().filter(|_| is_found).unwrap_or_default())
    }
}

/// As when the server's own etcd times out on a write that it then stores. Some clients would hide a 504 by a retry.
fn lost() -> Result<Response<Body>, Error> {
    let status = json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "InternalError", "code": 500,
        "message": "quorate has lost the answer to this request",
    });
    let head = Response::builder()
        .status(StatusCode::INTERNAL_SERVER_ERROR)
        .header(CONTENT_TYPE, "application/json");
    Ok(head.body(boxed(Full::new(Bytes::from(status.to_string()))))?)
}
