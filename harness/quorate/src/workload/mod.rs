//! The clients: writers and readers that go to each member directly and through the Service, and record every operation.

mod service;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use quorate_evidence::{Event, Limits, Op, Operation, Outcome, Purpose};
use quorate_plan::{Reads, StoreKind};
use tokio_util::sync::CancellationToken;

pub use self::service::ServiceRoute;
use crate::lock;
use crate::observe::{Crew, Roster, Seat, pace};
use crate::recorder::Recorder;
use crate::store::{Failure, Reply, SENTINEL, fingerprint};

/// The keys that are written once.
pub const PREFIX: &str = "quorate/once/";

/// The members take writes in turn, so with a minority silent an acknowledgement is still due every 125 ms
/// at most, and an outage of 200 ms stands out.
const WRITE_EVERY: Duration = Duration::from_millis(25);
/// Each write leaves Typesense 0.24 a range tombstone that every later one must sort. At the full pace the members
/// take ever more of the processors, and one that replays its log after some minutes cannot catch up.
const WRITE_TO_TYPESENSE_EVERY: Duration = Duration::from_millis(200);
/// How many writes are due within a limit on outages, so that the pace cannot be taken for an outage.
const WRITES_PER_LIMIT: u32 = 100;
const READ_EVERY: Duration = Duration::from_millis(100);
const CONTEND_EVERY: Duration = Duration::from_millis(50);
const CONTENDED_KEYS: usize = 4;
const PRELOAD_VALUE: u64 = 16 << 10;
const PRELOAD_AT_ONCE: usize = 8;
const REMEMBERED_KEYS: usize = 1024;

#[derive(Debug, thiserror::Error)]
#[error("a write was not acknowledged while the data was loaded: {0}")]
pub struct PreloadError(String);

#[derive(Clone)]
pub struct Workload(Arc<Shared>);

struct Shared {
    crew: Crew,
    roster: Roster,
    /// In every value, so that data from another run is never taken for this one's.
    salt: String,
    written: AtomicU64,
    abandoned: CancellationToken,
    /// Keys lately acknowledged, for the readers.
    recent: Mutex<VecDeque<String>>,
    reads: Reads,
    /// What each contended key was last seen to hold, which the next swap expects.
    seen: Mutex<[Option<String>; CONTENDED_KEYS]>,
}

impl Workload {
    pub fn new(recorder: &Arc<Recorder>, roster: Roster, reads: Reads) -> Self {
        let (crew, salt) = (Crew::new(Arc::clone(recorder)), crate::random_token()[..6].to_owned());
        let (written, abandoned, recent, seen) = Default::default();
        Self(Arc::new(Shared { crew, roster, salt, written, abandoned, recent, reads, seen }))
    }

    /// Writes at least `bytes` of values, each of which must be acknowledged.
    pub async fn preload(&self, bytes: u64) -> Result<(), PreloadError> {
        let turns: Vec<Seat> =
            self.voters().into_iter().cycle().take(bytes.div_ceil(PRELOAD_VALUE) as usize).collect();
        if turns.is_empty() {
            return Err(PreloadError("no voter answers".to_owned()));
        }
        let write =
            |seat: Seat| async move { self.0.write(&seat, Purpose::Preload).await.map_err(PreloadError) };
        stream::iter(turns).map(Ok).try_for_each_concurrent(PRELOAD_AT_ONCE, write).await
    }

    /// Writes the key by which a member of this cluster is told from one that has founded another.
    pub async fn plant_sentinel(&self) -> Result<(), String> {
        let seat = self.voters().pop().ok_or("no voter answers")?;
        seat.client
            .put(SENTINEL.to_owned(), self.0.salt.clone().into())
            .await
            .map_err(|failure| failure.cause)?;
        self.0.crew.recorder.event(Event::SentinelPlanted);
        Ok(())
    }

    fn voters(&self) -> Vec<Seat> {
        self.0.crew.recorder.state(|state| {
            let voting = |seat: &Seat| state.live_voters().any(|(pod, _)| pod.uid == seat.pod.uid);
            self.0.roster.seats().into_iter().filter(voting).collect()
        })
    }

    /// Starts the writers and, where the store can read with consensus, the readers.
    pub fn start(&self, store: StoreKind, limits: &Limits, service: ServiceRoute) {
        self.0.crew.recorder.event(Event::WorkloadStarted);
        service::start(&self.0, store, service);
        self.repeat(write_every(store, limits), |shared, seat, _| async move {
            drop(shared.write(&seat, Purpose::Probe).await);
        });
        if !store.has_consensus_reads() {
            return;
        }
        self.repeat(READ_EVERY, |shared, seat, turn| async move { shared.read(&seat, turn).await });
        self.repeat(CONTEND_EVERY, |shared, seat, turn| async move { shared.contend(&seat, turn).await });
    }

    /// Starts an operation at each tick without awaiting earlier ones: a hung member must not hide the others.
    fn repeat<F: Future<Output = ()> + Send + 'static>(
        &self,
        period: Duration,
        operate: fn(Arc<Shared>, Seat, usize) -> F,
    ) {
        let shared = Arc::clone(&self.0);
        self.0.crew.spawn(async move {
            let mut clock = pace(period);
            for turn in 0.. {
                clock.tick().await;
                if let Some(seat) = shared.roster.seat(turn) {
                    shared.crew.spawn_to_end(operate(Arc::clone(&shared), seat, turn));
                }
            }
        });
    }

    /// Starts no more operations, and waits until those under way are recorded.
    pub async fn stop(&self) {
        self.0.crew.recorder.event(Event::WorkloadStopped);
        self.0.crew.stop().await;
    }

    /// Ends the workload if it still runs, and gives up on operations under way: they are recorded as unknown.
    pub async fn abandon(&self) {
        if !self.0.crew.is_stopped() {
            self.0.abandoned.cancel();
            self.stop().await;
        }
    }
}

fn write_every(store: StoreKind, limits: &Limits) -> Duration {
    let slowest = if store == StoreKind::Typesense { WRITE_TO_TYPESENSE_EVERY } else { WRITE_EVERY };
    let tightest = Duration::from_millis(limits.election_allowance_ms.min(limits.max_gap_ms));
    (tightest / WRITES_PER_LIMIT).clamp(WRITE_EVERY, slowest)
}

impl Shared {
    /// A key that nothing else writes, and its value.
    fn fresh_pair(&self) -> (String, Vec<u8>) {
        let number = self.written.fetch_add(1, Ordering::Relaxed);
        (format!("{PREFIX}{number:08}"), format!("{}-{number}", self.salt).into_bytes())
    }

    async fn write(&self, seat: &Seat, purpose: Purpose) -> Result<(), String> {
        let (key, mut value) = self.fresh_pair();
        if purpose == Purpose::Preload {
            value = value.into_iter().cycle().take(PRELOAD_VALUE as usize).collect();
        }
        let mut operation = self.begin(seat, Op::Put, &key);
        operation.purpose = purpose;
        operation.value = Some(fingerprint(&value));
        let answer = self.answer(seat.client.put(key.clone(), value)).await;
        self.finish(operation, &answer);

        answer.map_err(|failure| failure.cause)?;
        let mut recent = lock(&self.recent);
        recent.push_front(key);
        recent.truncate(REMEMBERED_KEYS);
        Ok(())
    }

    /// Reads back the newest acknowledged key and older ones by turns.
    async fn read(&self, seat: &Seat, turn: usize) {
        let key = {
            let recent = lock(&self.recent);
            let age = if turn.is_multiple_of(2) { Some(0) } else { (turn * 61).checked_rem(recent.len()) };
            age.and_then(|age| recent.get(age).cloned())
        };
        let Some(key) = key else { return };
        let mut operation = self.begin(seat, Op::Get, &key);
        let answer = self.answer(seat.client.get(key, Reads::Consensus)).await;
        operation.value = answer.as_ref().ok().and_then(|reply| reply.value.as_deref().map(fingerprint));
        self.finish(operation, &answer);
    }

    /// Reads, writes or swaps one of the contended keys.
    async fn contend(&self, seat: &Seat, turn: usize) {
        // At random, since any fixed cycle would fall into step with the members' turns.
        let index = rand::random_range(..CONTENDED_KEYS);
        let op = [Op::Get, Op::Get, Op::Put, Op::Cas][rand::random_range(..4_usize)];
        let (key, value) = (format!("quorate/contended/{index}"), format!("{}-c{turn}", self.salt));
        let mut operation = self.begin(seat, op, &key);
        operation.purpose = Purpose::Contended;
        operation.value = (op != Op::Get).then(|| value.clone());
        let call = match op {
            Op::Put => seat.client.put(key, value.into()),
            Op::Cas => {
                operation.expect.clone_from(&lock(&self.seen)[index]);
                seat.client.cas(key, operation.expect.clone(), value)
            }
            _ => seat.client.get(key, self.reads),
        };
        let answer = self.answer(call).await;
        if let Ok(reply) = &answer {
            let found = reply.value.as_deref().map(fingerprint);
            operation.swapped = reply.swapped;
            lock(&self.seen)[index] = match (op, reply.swapped) {
                (Op::Get, _) => {
                    operation.value.clone_from(&found);
                    found
                }
                (_, Some(false)) => {
                    operation.found.clone_from(&found);
                    found
                }
                _ => operation.value.clone(),
            };
        }
        self.finish(operation, &answer);
    }

    async fn answer(&self, call: impl Future<Output = Result<Reply, Failure>>) -> Result<Reply, Failure> {
        let unanswered =
            || Err(Failure { outcome: Outcome::Unknown, cause: "the run ended first".to_owned() });
        self.abandoned.run_until_cancelled(call).await.unwrap_or_else(unanswered)
    }

    fn begin(&self, seat: &Seat, op: Op, key: &str) -> Operation {
        let mut operation = Operation::default();
        operation.client = seat.number * 3 + op as u64;
        operation.op = op;
        operation.key = key.to_owned();
        operation.pod = seat.pod.clone();
        operation.start_ns = self.crew.recorder.now();
        operation
    }

    fn finish(&self, mut operation: Operation, answer: &Result<Reply, Failure>) {
        operation.end_ns = self.crew.recorder.now();
        match answer {
            Ok(reply) => (operation.outcome, operation.revision) = (Outcome::Ok, reply.revision),
            Err(failure) => {
                (operation.outcome, operation.error) = (failure.outcome, Some(failure.cause.clone()))
            }
        }
        self.crew.recorder.operation(operation);
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(StoreKind::Etcd, 20_000, 20_000, 25)]
    #[case(StoreKind::Typesense, 60_000, 60_000, 200)]
    #[case(StoreKind::Typesense, 5_000, 20_000, 50)]
    #[case(StoreKind::Typesense, 20_000, 150, 25)]
    fn typesense_is_written_to_more_slowly_as_far_as_the_limits_allow(
        #[case] store: StoreKind,
        #[case] election_allowance_ms: u64,
        #[case] max_gap_ms: u64,
        #[case] every_ms: u64,
    ) {
        let mut limits = Limits::default();
        (limits.election_allowance_ms, limits.max_gap_ms) = (election_allowance_ms, max_gap_ms);
        assert_eq!(write_every(store, &limits), Duration::from_millis(every_ms));
    }
}
