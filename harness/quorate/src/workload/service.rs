//! The client that goes as an application does: through the Service, which knows only ready pods.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use quorate_evidence::{Event, Op, Outcome, PodRef};
use quorate_plan::{Plan, Reads};

use super::{Clients, Workload};
use crate::observe::MemberHandle;
use crate::store::{Failure, SENTINEL, StoreClient, fingerprint};
use crate::util::pace;

const VISIT_EVERY: Duration = Duration::from_millis(200);
/// A login costs the store a password's hash, and some stores slow down with each write.
const COSTLY_VISIT_EVERY: Duration = Duration::from_millis(500);

pub struct ServiceRoute {
    pub name: String,
    pub logs_in: bool,
    /// Makes a client with no connection yet. An open one would outlive its endpoint, and hide a Service that has none.
    pub client: Box<dyn Fn() -> Arc<dyn StoreClient> + Send + Sync>,
}

pub(super) struct Service;

impl Workload for Service {
    fn start(&self, clients: &Arc<Clients>, plan: &Plan) {
        let is_costly = clients.service.logs_in || plan.profile.store.info().write_interval.is_some();
        let (tasks, clients) = (&clients.tasks, Arc::clone(clients));
        tasks.spawn(async move {
            let mut clock = pace(if is_costly { COSTLY_VISIT_EVERY } else { VISIT_EVERY });
            let pod = PodRef { name: clients.service.name.clone(), uid: String::new() };
            loop {
                clock.tick().await;
                if clients.life().is_none() {
                    continue;
                }
                // The members' numbers count from 1.
                let member = MemberHandle { number: 0, pod: pod.clone(), client: (clients.service.client)() };
                clients.tasks.spawn_to_end(visit(Arc::clone(&clients), member));
            }
        });
    }
}

/// Connects, writes a key and reads the sentinel. The time to connect counts towards both.
async fn visit(clients: Arc<Clients>, member: MemberHandle) {
    let (key, value) = clients.fresh_pair();
    let [mut put, mut get] =
        [clients.begin(&member, Op::Put, &key), clients.begin(&member, Op::Get, SENTINEL)];
    (put.via_service, get.via_service, put.value) = (true, true, Some(fingerprint(&value)));
    let connection = member.client.connect().shared();
    let connected =
        async || connection.clone().await.map_err(|cause| Failure { outcome: Outcome::Refused, cause });
    let write = async {
        let answer = clients
            .answer(async {
                connected().await?;
                member.client.put(key, value).await
            })
            .await;
        clients.finish(put, &answer);
    };
    let read = async {
        let answer = clients
            .answer(async {
                connected().await?;
                member.client.get(SENTINEL.to_owned(), Reads::Consensus).await
            })
            .await;
        get.value = answer.as_ref().ok().and_then(|reply| reply.value.as_deref().map(fingerprint));
        clients.finish(get, &answer);
        clients.tasks.recorder.event(Event::Service { error: answer.err().map(|failure| failure.cause) });
    };
    tokio::join!(write, read);
}
