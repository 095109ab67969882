//! What etcd can do beyond reading and writing one key.

use std::time::Duration;

use async_trait::async_trait;
use etcd_client::{
    AlarmAction, AlarmOptions, AlarmType, CompactionOptions, Compare, CompareOp, EventType, PutOptions,
    ResponseHeader, Txn, TxnOp, TxnOpResponse, WatchOptions,
};
use quorate_evidence::{Delivery, Outcome, Watched};

use super::errors::describe;
use super::{Etcd, OPERATION_TIMEOUT, value_in, written};
use crate::store::{
    Failure, History, Lease, Leases, Quota, Reply, SENTINEL, Swap, Transactions, fingerprint,
};

const MAINTENANCE_TIMEOUT: Duration = Duration::from_secs(60);
/// Short, so that there is time to try another member before the lease runs out.
const RENEWAL_TIMEOUT: Duration = Duration::from_secs(1);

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

#[async_trait]
impl Transactions for Etcd {
    async fn put_all(&self, keys: Vec<String>, value: String) -> Result<Reply, Failure> {
        let txn = Txn::new()
            .and_then(Vec::from_iter(keys.into_iter().map(|key| TxnOp::put(key, value.clone(), None))));
        let answer = self.call(OPERATION_TIMEOUT, |mut client| async move { client.txn(txn).await }).await?;
        Ok(written(answer.header()))
    }

    async fn get_all(&self, keys: Vec<String>) -> Result<Reply, Failure> {
        let txn = Txn::new().and_then(Vec::from_iter(keys.into_iter().map(|key| TxnOp::get(key, None))));
        let answer = self.call(OPERATION_TIMEOUT, |mut client| async move { client.txn(txn).await }).await?;
        let found = |it: &TxnOpResponse| if let TxnOpResponse::Get(it) = it { value_in(it) } else { None };
        let values: Vec<Option<Vec<u8>>> = answer.op_responses().iter().map(found).collect();
        let shown = Vec::from_iter(values.iter().map(|it| it.as_deref().unwrap_or(b"nothing"))).join(&b' ');
        Ok(Reply { value: values.iter().any(Option::is_some).then_some(shown), ..written(answer.header()) })
    }
}

#[async_trait]
impl History for Etcd {
    async fn watch(&self, prefix: &str, watch: &mut Watched) {
        let options = WatchOptions::new().with_prefix().with_start_revision(watch.from);
        let opened = self
            .call(OPERATION_TIMEOUT, |mut client| async move { client.watch(prefix, Some(options)).await });
        let Ok(mut stream) = opened.await else { return };
        while let Ok(Some(message)) = stream.message().await {
            watch.deliveries.extend(message.events().iter().filter_map(|event| {
                let (pair, is_put) = (event.kv()?, event.event_type() == EventType::Put);
                let key = String::from_utf8_lossy(pair.key()).into_owned();
                Some(Delivery {
                    revision: pair.mod_revision(),
                    key,
                    value: is_put.then(|| fingerprint(pair.value())),
                })
            }));
            if message.canceled() {
                watch.compacted = Some(message.compact_revision()).filter(|revision| *revision > 0);
                return;
            }
        }
    }

    async fn compact(&self, revision: i64) -> Result<(), String> {
        let options = Some(CompactionOptions::new().with_physical());
        let compact = self
            .call(MAINTENANCE_TIMEOUT, |mut client| async move { client.compact(revision, options).await });
        compact.await.map(drop).map_err(|failure| failure.cause)
    }
}

#[async_trait]
impl Leases for Etcd {
    async fn grant(&self, ttl: Duration) -> Result<Lease, Failure> {
        let seconds = ttl.as_secs().cast_signed();
        let answer = self
            .call(OPERATION_TIMEOUT, |mut client| async move { client.lease_grant(seconds, None).await })
            .await?;
        Ok(Lease { id: answer.id(), ttl: Duration::from_secs(answer.ttl().unsigned_abs()) })
    }

    async fn put_under(&self, lease: Lease, key: String, value: String) -> Result<Reply, Failure> {
        let options = Some(PutOptions::new().with_lease(lease.id));
        let answer = self
            .call(OPERATION_TIMEOUT, |mut client| async move { client.put(key, value, options).await })
            .await?;
        Ok(written(answer.header()))
    }

    async fn renew(&self, lease: Lease) -> Result<Reply, Failure> {
        // Opening the stream renews the lease once.
        let renew = self.call(RENEWAL_TIMEOUT, |mut client| async move {
            match client.lease_keep_alive(lease.id).await {
                Err(etcd_client::Error::LeaseKeepAliveError(cause)) => Ok(Some(cause)),
                other => other.map(|_| None),
            }
        });
        renew.await?.map_or(Ok(written(None)), |cause| Err(Failure { outcome: Outcome::Refused, cause }))
    }
}
