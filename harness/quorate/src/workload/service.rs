//! The client that goes as an application does: through the Service, which knows only ready pods.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use quorate_evidence::{Event, Op, Outcome, PodRef};
use quorate_plan::{Reads, StoreKind};

use super::Shared;
use crate::observe::{Seat, pace};
use crate::store::{Failure, Member, SENTINEL, fingerprint};

const VISIT_EVERY: Duration = Duration::from_millis(200);
/// A login costs the store a password's hash, and Typesense slows down with each write.
const COSTLY_VISIT_EVERY: Duration = Duration::from_millis(500);

pub struct ServiceRoute {
    pub name: String,
    pub logs_in: bool,
    /// Makes a client with no connection yet. An open one would outlive its endpoint, and hide a Service that has none.
    pub client: Box<dyn Fn() -> Arc<dyn Member> + Send>,
}

pub(super) fn start(shared: &Arc<Shared>, store: StoreKind, route: ServiceRoute) {
    let is_costly = route.logs_in || store == StoreKind::Typesense;
    let (crew, shared) = (shared.crew.clone(), Arc::clone(shared));
    crew.spawn(async move {
        let mut clock = pace(if is_costly { COSTLY_VISIT_EVERY } else { VISIT_EVERY });
        let pod = PodRef { name: route.name, uid: String::new() };
        loop {
            clock.tick().await;
            // The members' seats count from 1.
            let seat = Seat { number: 0, pod: pod.clone(), client: (route.client)() };
            shared.crew.spawn_to_end(visit(Arc::clone(&shared), seat));
        }
    });
}

/// Connects, writes a key and reads the sentinel. The time to connect counts towards both.
async fn visit(shared: Arc<Shared>, seat: Seat) {
    let (key, value) = shared.fresh_pair();
    let [mut put, mut get] = [shared.begin(&seat, Op::Put, &key), shared.begin(&seat, Op::Get, SENTINEL)];
    (put.via_service, get.via_service, put.value) = (true, true, Some(fingerprint(&value)));
    let connection = seat.client.connect().shared();
    let connected =
        async || connection.clone().await.map_err(|cause| Failure { outcome: Outcome::Refused, cause });
    let write = async {
        let answer = shared
            .answer(async {
                connected().await?;
                seat.client.put(key, value).await
            })
            .await;
        shared.finish(put, &answer);
    };
    let read = async {
        let answer = shared
            .answer(async {
                connected().await?;
                seat.client.get(SENTINEL.to_owned(), Reads::Consensus).await
            })
            .await;
        get.value = answer.as_ref().ok().and_then(|reply| reply.value.as_deref().map(fingerprint));
        shared.finish(get, &answer);
        shared.crew.recorder.event(Event::Service { error: answer.err().map(|failure| failure.cause) });
    };
    tokio::join!(write, read);
}
