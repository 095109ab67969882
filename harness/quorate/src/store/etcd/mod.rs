//! The etcd client.

mod errors;

use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use etcd_client::{
    AlarmAction, AlarmOptions, AlarmType, Channel, Client, CompactionOptions, Compare, CompareOp,
    ConnectOptions, GetOptions, GetResponse, ResponseHeader, Txn, TxnOp, TxnOpResponse,
};
use hyper_util::rt::TokioIo;
use quorate_evidence::{Data, MemberView, Outcome};
use quorate_plan::Reads;
use tokio::time::timeout;
use tonic::transport::Endpoint;

use self::errors::{NOT_LOGGED_IN, classify, describe, root_cause};
use super::transport::Route;
use super::{Extras, Failure, Quota, Reply, SENTINEL, StoreClient, Swap, fingerprint};
use crate::util::{chain, lock};

const OPERATION_TIMEOUT: Duration = Duration::from_secs(5);
const VIEW_TIMEOUT: Duration = Duration::from_secs(1);
/// Checking a password is slow by design.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(4);
const MAINTENANCE_TIMEOUT: Duration = Duration::from_secs(60);
const EXPORT_TIMEOUT: Duration = Duration::from_secs(15);
/// Keys in a page of an export. With the largest values that is under gRPC's limit of 4 MiB.
const PAGE: i64 = 200;

pub struct Etcd {
    route: Route,
    login: Option<(String, String)>,
    client: Mutex<Option<Client>>,
}

impl Etcd {
    pub fn new(route: Route, login: Option<(String, String)>) -> Self {
        Self { route, login, client: Mutex::new(None) }
    }

    async fn open(&self) -> Result<Client, String> {
        let route = self.route.clone();
        let connector = tower::service_fn(move |_| {
            let route = route.clone();
            async move { route.open("h2").await.map(TokioIo::new) }
        });
        let endpoint =
            Endpoint::from_shared(format!("http://{}", self.route.address)).map_err(|error| chain(&error))?;
        let channel = endpoint.connect_with_connector(connector).await.map_err(|error| root_cause(&error))?;
        let open =
            |options: Option<ConnectOptions>| Client::from_channel(Channel::Tonic(channel.clone()), options);

        let options =
            self.login.as_ref().map(|(user, password)| ConnectOptions::new().with_user(user, password));
        let login = timeout(LOGIN_TIMEOUT, open(options)).await;
        let client = match login.map_err(|_| "no answer to the login")? {
            // Some operators make the password long before they turn authentication on.
            Err(error) if describe(&error) == "etcdserver: authentication is not enabled" => open(None).await,
            other => other,
        };
        client.map_err(|error| describe(&error))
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
        match timeout(within, call(client)).await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(error)) => {
                let failure = classify(&error);
                if NOT_LOGGED_IN.contains(&failure.cause.as_str()) {
                    *lock(&self.client) = None;
                }
                Err(failure)
            }
            Err(_) => Err(Failure {
                outcome: Outcome::Unknown,
                cause: format!("no answer within {}", crate::util::span(within)),
            }),
        }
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
            let client = self.open().await?;
            *lock(&self.client) = Some(client);
        }
        Ok(())
    }

    async fn put(&self, key: String, value: Vec<u8>) -> Result<Reply, Failure> {
        let answer = self
            .call(OPERATION_TIMEOUT, |mut client| async move { client.put(key, value, None).await })
            .await?;
        Ok(Reply { value: None, revision: answer.header().map(ResponseHeader::revision), swapped: None })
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
        self.connect().await?;
        let (status, list, read) = tokio::join!(
            self.call(VIEW_TIMEOUT, |mut client| async move { client.status().await }),
            self.call(VIEW_TIMEOUT, |mut client| async move { client.member_list().await }),
            self.read(VIEW_TIMEOUT, SENTINEL, None),
        );
        let (status, list) = status.and_then(|status| Ok((status, list?))).map_err(|failure| {
            // A connection that was cut without a word would hang for minutes after the member is back.
            *lock(&self.client) = None;
            failure.cause
        })?;
        let header = status.header().ok_or("its status has no header")?;
        let ids = |learners: bool| {
            let members = list.members().iter().filter(|it| it.is_learner() == learners);
            let mut ids: Vec<String> = members.map(|it| hex(it.id())).collect();
            ids.sort();
            ids
        };
        let mut view = MemberView::default();
        view.cluster = hex(header.cluster_id());
        view.id = hex(header.member_id());
        view.leader = (status.leader() != 0).then(|| hex(status.leader()));
        view.term = status.raft_term();
        view.committed = status.raft_index();
        view.applied = status.raft_applied_index();
        view.voters = ids(false);
        view.learners = ids(true);
        view.serving = read.is_ok();
        view.sentinel = read.is_ok_and(|answer| !answer.kvs().is_empty());
        let alarms = status.errors().iter().filter(|it| *it != "etcdserver: no leader");
        view.alarms = alarms.map(|it| it.trim().to_owned()).collect();
        view.version = format!("etcd {}", status.version());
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

    fn extras(&self) -> Extras<'_> {
        Extras { swap: Some(self), quota: Some(self) }
    }
}

#[async_trait]
impl Swap for Etcd {
    async fn cas(&self, key: String, expect: Option<String>, value: String) -> Result<Reply, Failure> {
        let holds = match expect {
            Some(expected) => Compare::value(key.clone(), CompareOp::Equal, expected),
            None => Compare::version(key.clone(), CompareOp::Equal, 0),
        };
        let txn = Txn::new()
            .when([holds])
            .and_then([TxnOp::put(key.clone(), value, None)])
            .or_else([TxnOp::get(key, None)]);
        let answer = self.call(OPERATION_TIMEOUT, |mut client| async move { client.txn(txn).await }).await?;
        Ok(Reply {
            value: match answer.op_responses().first() {
                Some(TxnOpResponse::Get(found)) => value_in(found),
                _ => None,
            },
            revision: answer.header().map(ResponseHeader::revision),
            swapped: Some(answer.succeeded()),
        })
    }
}

#[async_trait]
impl Quota for Etcd {
    async fn shrink(&self) -> Result<(), String> {
        let shrink = self.call(MAINTENANCE_TIMEOUT, |mut client| async move {
            let revision = client.get(SENTINEL, None).await?.header().map_or(0, ResponseHeader::revision);
            match client.compact(revision, Some(CompactionOptions::new().with_physical())).await {
                // That has been done through another member, if nothing has been written since.
                Err(error) if !describe(&error).ends_with("has been compacted") => Err(error),
                _ => client.defragment().await.map(drop),
            }
        });
        shrink.await.map_err(|failure| failure.cause)
    }

    async fn clear_alarms(&self) -> Result<(), String> {
        let clear = self.call(MAINTENANCE_TIMEOUT, |mut client| async move {
            for alarm in client.alarm(AlarmAction::Get, AlarmType::None, None).await?.alarms() {
                let mut options = AlarmOptions::new();
                options.with_member(alarm.member_id());
                client.alarm(AlarmAction::Deactivate, AlarmType::Nospace, Some(options)).await?;
            }
            Ok(())
        });
        clear.await.map_err(|failure| failure.cause)
    }
}

fn value_in(answer: &GetResponse) -> Option<Vec<u8>> {
    answer.kvs().first().map(|pair| pair.value().to_vec())
}

/// As etcd's logs and etcdctl print it.
fn hex(id: u64) -> String {
    format!("{id:x}")
}
