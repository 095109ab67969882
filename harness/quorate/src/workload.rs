//! The clients: writers and readers that go to each member directly, and record every operation.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use quorate_evidence::{Event, Op, Operation, Outcome, Purpose};
use tokio_util::sync::CancellationToken;

use crate::lock;
use crate::observe::{Crew, Roster, Seat, pace};
use crate::recorder::Recorder;
use crate::store::{Failure, Reply, fingerprint};

/// The keys that are written once. Nothing else in the store is read or judged.
pub const PREFIX: &str = "quorate/once/";

/// The members take writes in turn, so with a minority silent an acknowledgement is still due every 125 ms
/// at most, and an outage of 200 ms stands out.
const WRITE_EVERY: Duration = Duration::from_millis(25);
const READ_EVERY: Duration = Duration::from_millis(100);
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
}

impl Workload {
    pub fn new(recorder: &Arc<Recorder>, roster: Roster) -> Self {
        let (crew, salt) = (Crew::new(Arc::clone(recorder)), crate::random_token()[..6].to_owned());
        let (written, abandoned, recent) = Default::default();
        Self(Arc::new(Shared { crew, roster, salt, written, abandoned, recent }))
    }

    /// Writes at least `bytes` of values, each of which must be acknowledged.
    pub async fn preload(&self, bytes: u64) -> Result<(), PreloadError> {
        let seats = self.0.crew.recorder.state(|state| {
            let voting = |seat: &Seat| state.live_voters().any(|(pod, _)| pod.uid == seat.pod.uid);
            self.0.roster.seats().into_iter().filter(voting).collect::<Vec<_>>()
        });
        let turns: Vec<Seat> =
            seats.into_iter().cycle().take(bytes.div_ceil(PRELOAD_VALUE) as usize).collect();
        if turns.is_empty() {
            return Err(PreloadError("no voter answers".to_owned()));
        }
        let write =
            |seat: Seat| async move { self.0.write(&seat, Purpose::Preload).await.map_err(PreloadError) };
        stream::iter(turns).map(Ok).try_for_each_concurrent(PRELOAD_AT_ONCE, write).await
    }

    pub fn start(&self) {
        self.0.crew.recorder.event(Event::WorkloadStarted);
        self.repeat(
            WRITE_EVERY,
            |shared, seat, _| async move { drop(shared.write(&seat, Purpose::Probe).await) },
        );
        self.repeat(READ_EVERY, |shared, seat, turn| async move { shared.read(&seat, turn).await });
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

impl Shared {
    async fn write(&self, seat: &Seat, purpose: Purpose) -> Result<(), String> {
        let number = self.written.fetch_add(1, Ordering::Relaxed);
        let key = format!("{PREFIX}{number:08}");
        let mut value = format!("{}-{number}", self.salt).into_bytes();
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
        let answer = self.answer(seat.client.get(key)).await;
        operation.value = answer.as_ref().ok().and_then(|reply| reply.value.as_deref().map(fingerprint));
        self.finish(operation, &answer);
    }

    async fn answer(&self, call: impl Future<Output = Result<Reply, Failure>>) -> Result<Reply, Failure> {
        let unanswered =
            || Err(Failure { outcome: Outcome::Unknown, cause: "the run ended first".to_owned() });
        self.abandoned.run_until_cancelled(call).await.unwrap_or_else(unanswered)
    }

    fn begin(&self, seat: &Seat, op: Op, key: &str) -> Operation {
        let mut operation = Operation::default();
        operation.client = seat.number * 2 + u64::from(op == Op::Get);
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
