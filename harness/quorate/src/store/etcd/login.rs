//! Connecting to a member, and logging in. A login needs a quorum, so it may fail on a member that is alive.

use std::time::Duration;

use etcd_client::{Channel, Client, ConnectOptions};
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use hyper_util::rt::TokioIo;
use tokio::time::timeout;
use tonic::Code;
use tonic::transport::Endpoint;

use super::errors::{describe, root_cause};
use crate::store::transport::Route;
use crate::util::chain;

/// Checking a password is slow by design.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub(super) struct LoginFailure {
    /// Whether the member has looked at the password, and refused it.
    pub is_denied: bool,
    pub cause: String,
}

/// A connection whose login is under way. That goes on if a caller stops waiting for it.
#[derive(Clone)]
pub(super) struct Login {
    pub anonymous: Client,
    pub result: Shared<BoxFuture<'static, Result<Client, LoginFailure>>>,
}

impl Login {
    pub async fn start(route: &Route, user: Option<(String, String)>) -> Result<Self, String> {
        let endpoint =
            Endpoint::from_shared(format!("http://{}", route.address)).map_err(|error| chain(&error))?;
        let route = route.clone();
        let connector = tower::service_fn(move |_| {
            let route = route.clone();
            async move { route.open("h2").await.map(TokioIo::new) }
        });
        let channel = endpoint.connect_with_connector(connector).await.map_err(|error| root_cause(&error))?;
        let anonymous = Client::from_channel(Channel::Tonic(channel.clone()), None).await;
        let anonymous = anonymous.map_err(|error| describe(&error))?;

        // Signed tokens run out however much they are used.
        let options = user.map(|(user, password)| {
            ConnectOptions::new().with_user(user, password).with_auto_token_refresh(true)
        });
        let without = anonymous.clone();
        let result = timeout(LOGIN_TIMEOUT, Client::from_channel(Channel::Tonic(channel), options)).map(|it| match it {
            Ok(Ok(client)) => Ok(client),
            // Some operators make the password long before they turn authentication on.
            Ok(Err(error)) if describe(&error) == "etcdserver: authentication is not enabled" => Ok(without),
            Ok(Err(error)) => Err(LoginFailure {
                is_denied: matches!(&error, etcd_client::Error::GRpcStatus(it) if it.code() == Code::InvalidArgument),
                cause: describe(&error),
            }),
            Err(_) => Err(LoginFailure { is_denied: false, cause: "no answer to the login".to_owned() }),
        });
        Ok(Self { anonymous, result: result.boxed().shared() })
    }
}
