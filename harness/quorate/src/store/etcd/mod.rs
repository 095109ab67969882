//! The etcd client.

mod errors;
mod extras;
mod login;
mod view;

use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use etcd_client::{Client, GetOptions, GetResponse, ResponseHeader};
use quorate_evidence::{Data, MemberView, Outcome};
use quorate_plan::Reads;
use tokio::time::timeout;

use self::errors::{NOT_LOGGED_IN, classify};
use self::login::{Login, LoginFailure};
use self::view::VIEW_TIMEOUT;
use super::transport::Route;
use super::{Extras, Failure, Reply, SENTINEL, StoreClient, fingerprint};
use crate::util::lock;

const OPERATION_TIMEOUT: Duration = Duration::from_secs(5);
const EXPORT_TIMEOUT: Duration = Duration::from_secs(15);
/// Keys in a page of an export. With the largest values that is under gRPC's limit of 4 MiB.
const PAGE: i64 = 200;

pub struct Etcd {
    route: Route,
    user: Option<(String, String)>,
    login: Mutex<Option<Login>>,
    client: Mutex<Option<Client>>,
}

impl Etcd {
    pub fn new(route: Route, user: Option<(String, String)>) -> Self {
        Self { route, user, login: Mutex::default(), client: Mutex::default() }
    }

    /// The login that is under way, or else a new one.
    async fn login(&self) -> Result<Login, String> {
        if let Some(login) = lock(&self.login).clone() {
            return Ok(login);
        }
        let login = Login::start(&self.route, self.user.clone()).await?;
        Ok(lock(&self.login).insert(login).clone())
    }

    async fn finish(&self, login: &Login) -> Result<Client, LoginFailure> {
        let result = login.result.clone().await;
        *lock(&self.login) = None;
        result.inspect(|client| *lock(&self.client) = Some(client.clone()))
    }

    /// A member that is a learner or has no leader cannot log anyone in. Newer ones then refuse their status too.
    async fn view_without_login(&self, anonymous: &Client) -> Result<MemberView, String> {
        match view::ask(anonymous).await {
            Ok((view, _)) => Ok(view),
            Err(failure) if NOT_LOGGED_IN.contains(&failure.cause.as_str()) => {
                view::from_metrics(&self.route).await
            }
            Err(failure) => Err(failure.cause),
        }
    }

    fn drop_void_login(&self, failure: &Failure) {
        lock(&self.client).take_if(|_| NOT_LOGGED_IN.contains(&failure.cause.as_str()));
    }

    /// Makes one call on the present connection.
    async fn call<T, F: Future<Output = Result<T, etcd_client::Error>>>(
        &self,
        within: Duration,
        call: impl FnOnce(Client) -> F,
    ) -> Result<T, Failure> {
        let Some(client) = lock(&self.client).clone() else {
            return Err(Failure { outcome: Outcome::Refused, cause: "not connected".to_owned() });
        };
        answer(within, call(client)).await.inspect_err(|failure| self.drop_void_login(failure))
    }

    async fn read(
        &self,
        within: Duration,
        key: impl Into<Vec<u8>>,
        options: Option<GetOptions>,
    ) -> Result<GetResponse, Failure> {
        self.call(within, |mut client| async move { client.get(key, options).await }).await
    }
}

#[async_trait]
impl StoreClient for Etcd {
    async fn connect(&self) -> Result<(), String> {
        if lock(&self.client).is_none() {
            self.finish(&self.login().await?).await.map_err(|failure| failure.cause)?;
        }
        Ok(())
    }

    async fn put(&self, key: String, value: Vec<u8>) -> Result<Reply, Failure> {
        let answer = self
            .call(OPERATION_TIMEOUT, |mut client| async move { client.put(key, value, None).await })
            .await?;
        Ok(written(answer.header()))
    }

    async fn delete(&self, key: String) -> Result<Reply, Failure> {
        let answer =
            self.call(OPERATION_TIMEOUT, |mut client| async move { client.delete(key, None).await }).await?;
        // With nothing to delete, there is no new revision either.
        Ok(written(answer.header().filter(|_| answer.deleted() > 0)))
    }

    async fn get(&self, key: String, reads: Reads) -> Result<Reply, Failure> {
        let options = (reads == Reads::Local).then(|| GetOptions::new().with_serializable());
        let answer = self.read(OPERATION_TIMEOUT, key, options).await?;
        let revision = answer.header().map(ResponseHeader::revision);
        Ok(Reply { value: value_in(&answer), revision, swapped: None })
    }

    async fn catch_up(&self) -> Result<i64, String> {
        let reply = self.get(SENTINEL.to_owned(), Reads::Consensus).await.map_err(|failure| failure.cause)?;
        reply.revision.ok_or_else(|| "its answer has no revision".to_owned())
    }

    async fn view(&self) -> Result<MemberView, String> {
        let present = lock(&self.client).clone();
        let client = match present {
            Some(client) => client,
            None => {
                let login = self.login().await?;
                match timeout(VIEW_TIMEOUT, self.finish(&login)).await {
                    Ok(Ok(client)) => client,
                    Ok(Err(failure)) if failure.is_denied => return Err(failure.cause),
                    _ => return self.view_without_login(&login.anonymous).await,
                }
            }
        };
        let (view, unserved) = view::ask(&client).await.map_err(|failure| {
            // A connection that was cut without a word would hang for minutes after the member is back.
            *lock(&self.client) = None;
            failure.cause
        })?;
        unserved.inspect(|failure| self.drop_void_login(failure));
        Ok(view)
    }

    async fn export(&self, prefix: &str) -> Result<Data, String> {
        let (mut data, mut from) = (Data::new(), prefix.as_bytes().to_vec());
        let end = [prefix.as_bytes(), &[0xFF]].concat();
        loop {
            // Serializable: from this member's own copy, without asking the leader.
            let options = GetOptions::new().with_range(end.clone()).with_serializable().with_limit(PAGE);
            let page =
                self.read(EXPORT_TIMEOUT, from, Some(options)).await.map_err(|failure| failure.cause)?;
            for pair in page.kvs() {
                data.insert(String::from_utf8_lossy(pair.key()).into_owned(), fingerprint(pair.value()));
            }
            match page.kvs().last() {
                Some(last) if page.more() => from = [last.key(), &[0]].concat(),
                _ => return Ok(data),
            }
        }
    }

    fn route(&self) -> &Route {
        &self.route
    }

    fn extras(&self) -> Extras<'_> {
        Extras {
            swap: Some(self),
            quota: Some(self),
            transactions: Some(self),
            history: Some(self),
            leases: Some(self),
            search: None,
        }
    }
}

fn written(header: Option<&ResponseHeader>) -> Reply {
    Reply { value: None, revision: header.map(ResponseHeader::revision), swapped: None }
}

fn value_in(answer: &GetResponse) -> Option<Vec<u8>> {
    answer.kvs().first().map(|pair| pair.value().to_vec())
}

async fn answer<T>(
    within: Duration,
    call: impl Future<Output = Result<T, etcd_client::Error>>,
) -> Result<T, Failure> {
    let late = |_| Failure {
        outcome: Outcome::Unknown,
        cause: format!("no answer within {}", crate::util::span(within)),
    };
    timeout(within, call).await.map_err(late)?.map_err(|error| classify(&error))
}
