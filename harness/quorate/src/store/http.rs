//! HTTP/1.1 to one member, over connections that are kept. No request is ever sent twice.

use std::sync::Mutex;
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::Request;
use hyper::body::Bytes;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use quorate_evidence::Outcome;
use tokio::time::timeout;

use super::{Failure, Route};
use crate::util::{chain, lock, span};

const KEPT: usize = 8;
/// Twice the largest preload.
const MAX_BODY: usize = 2 << 30;

pub(super) struct Http {
    pub route: Route,
    idle: Mutex<Vec<SendRequest<Full<Bytes>>>>,
}

impl Http {
    pub fn new(route: Route) -> Self {
        Self { route, idle: Mutex::default() }
    }

    async fn connection(&self) -> Result<SendRequest<Full<Bytes>>, String> {
        let kept = std::iter::from_fn(|| lock(&self.idle).pop()).find(SendRequest::is_ready);
        if let Some(kept) = kept {
            return Ok(kept);
        }
        let stream = self.route.open("http/1.1").await.map_err(|error| error.to_string())?;
        let (sender, connection) = handshake(TokioIo::new(stream)).await.map_err(|error| chain(&error))?;
        // It ends with its sender.
        tokio::spawn(connection);
        Ok(sender)
    }

    /// The status and the body.
    pub async fn send(
        &self,
        request: Request<Full<Bytes>>,
        within: Duration,
    ) -> Result<(u16, Bytes), Failure> {
        let mut sender =
            self.connection().await.map_err(|cause| Failure { outcome: Outcome::Refused, cause })?;
        let exchange = async {
            let response = sender.send_request(request).await.map_err(|error| chain(&error))?;
            let status = response.status().as_u16();
            let body = Limited::new(response.into_body(), MAX_BODY).collect().await;
            Ok((status, body.map_err(|error| chain(&*error))?.to_bytes()))
        };
        let answer = timeout(within, exchange)
            .await
            .unwrap_or_else(|_| Err(format!("no answer within {}", span(within))));
        let mut idle = lock(&self.idle);
        match answer {
            Ok(_) if idle.len() < KEPT => idle.push(sender),
            Ok(_) => {}
            // They have most likely been cut without a word as well.
            Err(_) => idle.clear(),
        }
        answer.map_err(|cause| Failure { outcome: Outcome::Unknown, cause })
    }
}
