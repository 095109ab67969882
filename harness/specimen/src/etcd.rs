//! Calls to one etcd, by pod address and with a short deadline.

use std::net::IpAddr;
use std::time::Duration;

use etcd_client::{Client, ConnectOptions, MemberAddOptions, WatchOptions};

use crate::Error;
use crate::view::{Answer, CLIENT_PORT, Roster, Seat, url};

/// A member that has no quorum, or no longer exists, hangs rather than refuses.
const DEADLINE: Duration = Duration::from_secs(1);
const MAINTENANCE: Duration = Duration::from_secs(5);

/// A key and its value.
pub type Pair = (Vec<u8>, Vec<u8>);

/// The etcd in the pod with this address.
#[derive(Clone, Copy, Debug)]
pub struct Etcd(pub IpAddr);

impl Etcd {
    async fn call<T, F>(self, request: impl FnOnce(Client) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, etcd_client::Error>>,
    {
        self.call_within(DEADLINE, request).await
    }

    /// Connects anew, since addresses pass from pod to pod.
    async fn call_within<T, F>(
        self,
        deadline: Duration,
        request: impl FnOnce(Client) -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<T, etcd_client::Error>>,
    {
        let options = ConnectOptions::new().with_connect_timeout(DEADLINE);
        let call = async { request(Client::connect([url(self.0, CLIENT_PORT)], Some(options)).await?).await };
        Ok(tokio::time::timeout(deadline, call).await.map_err(|_| Error::Timeout("etcd"))??)
    }

    /// What it says of itself.
    pub async fn status(self) -> Result<Answer, Error> {
        let status = self.call(|mut client| async move { client.status().await }).await?;
        let header = status
            .header()
            .ok_or_else(|| Error::Unusable { name: self.0.to_string(), problem: "sent no header" })?;
        Ok(Answer {
            cluster_id: header.cluster_id(),
            id: header.member_id(),
            leader: Some(status.leader()).filter(|&id| id != 0),
            learner: status.is_learner(),
        })
    }

    /// The current member list. Fails without a quorum.
    pub async fn roster(self) -> Result<Roster, Error> {
        let list = self
            .call(|mut client| async move {
                // The list is the member's own copy. A linearizable read brings that up to date.
                client.get("specimen", None).await?;
                client.member_list().await
            })
            .await?;
        let seats = list.members().iter().map(|member| Seat {
            id: member.id(),
            peer_url: member.peer_urls().first().cloned().unwrap_or_default(),
            learner: member.is_learner(),
            started: !member.name().is_empty(),
        });
        Ok(Roster { source: self.0, seats: seats.collect() })
    }

    /// Adds a learner. etcd refuses a URL that it has already, so a repeat is harmless.
    pub async fn add_learner(self, peer_url: String) -> Result<(), Error> {
        let options = Some(MemberAddOptions::new().with_is_learner());
        self.call(|mut client| async move { client.member_add([peer_url], options).await.map(drop) }).await
    }

    /// Gives a learner its vote. etcd refuses while it lags.
    pub async fn promote(self, id: u64) -> Result<(), Error> {
        self.call(|mut client| async move { client.member_promote(id).await.map(drop) }).await
    }

    /// Takes a member off the list.
    pub async fn remove(self, id: u64) -> Result<(), Error> {
        self.call(|mut client| async move { client.member_remove(id).await.map(drop) }).await
    }

    /// Gives the free pages of its database back.
    pub async fn defragment(self) -> Result<(), Error> {
        self.call_within(MAINTENANCE, |mut client| async move { client.defragment().await.map(drop) }).await
    }

    /// The keys and values that are written for a while.
    pub async fn changes_during(self, time: Duration) -> Result<Vec<Pair>, Error> {
        self.call_within(MAINTENANCE, |mut client| async move {
            let (mut changes, mut pairs) =
                (client.watch("", Some(WatchOptions::new().with_all_keys())).await?, Vec::new());
            let end = tokio::time::Instant::now() + time;
            while let Ok(Ok(Some(message))) = tokio::time::timeout_at(end, changes.message()).await {
                let written = message.events().iter().filter_map(|it| it.kv()).filter(|it| it.version() > 0);
                pairs.extend(written.map(|it| (it.key().to_vec(), it.value().to_vec())));
            }
            Ok(pairs)
        })
        .await
    }

    /// Writes them one by one.
    pub async fn put_all(self, pairs: impl Iterator<Item = Pair>) -> Result<(), Error> {
        self.call_within(MAINTENANCE, |mut client| async move {
            for (key, value) in pairs {
                client.put(key, value, None).await?;
            }
            Ok(())
        })
        .await
    }

    /// Hands leadership over. Only the leader accepts this.
    pub async fn move_leader(self, to: u64) -> Result<(), Error> {
        self.call(|mut client| async move { client.move_leader(to).await.map(drop) }).await
    }
}
