//! Keys that are written once, to each member in turn, and read back. `durable` looks for them at the end.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use quorate_evidence::{Limits, Op, Purpose};
use quorate_plan::{Plan, Reads, StoreKind};

use super::{Clients, Workload};
use crate::observe::MemberHandle;
use crate::store::fingerprint;
use crate::util::lock;

pub(super) const PREFIX: &str = "quorate/once/";

/// The members take writes in turn, so with a minority silent an acknowledgement is still due every 125 ms
/// at most, and an outage of 200 ms stands out.
const WRITE_EVERY: Duration = Duration::from_millis(25);
/// How many writes are due within a limit on outages, so that the pace cannot be taken for an outage.
const WRITES_PER_LIMIT: u32 = 100;
const READ_EVERY: Duration = Duration::from_millis(100);
const PRELOAD_VALUE: u64 = 16 << 10;
const PRELOAD_AT_ONCE: usize = 8;
const REMEMBERED_KEYS: usize = 1024;

#[derive(Debug, thiserror::Error)]
#[error("a write was not acknowledged while the data was loaded: {0}")]
pub struct PreloadError(String);

#[derive(Default)]
pub(super) struct Written {
    count: AtomicU64,
    /// Keys lately acknowledged, for the readers.
    recent: Mutex<VecDeque<String>>,
}

pub(super) struct WriteOnce;

impl Workload for WriteOnce {
    fn start(&self, clients: &Arc<Clients>, plan: &Plan) {
        clients.repeat(write_every(plan.profile.store, &plan.limits), |clients, member, _| async move {
            drop(clients.write(&member, Purpose::Probe).await);
        });
        if plan.profile.store.info().has_consensus_reads {
            clients
                .repeat(READ_EVERY, |clients, member, turn| async move { clients.read(&member, turn).await });
        }
    }
}

fn write_every(store: StoreKind, limits: &Limits) -> Duration {
    let slowest = store.info().write_interval.unwrap_or(WRITE_EVERY);
    let tightest = Duration::from_millis(limits.election_allowance_ms.min(limits.max_gap_ms));
    (tightest / WRITES_PER_LIMIT).clamp(WRITE_EVERY, slowest)
}

impl Clients {
    /// Writes at least `bytes` of values, each of which must be acknowledged.
    pub async fn preload(&self, bytes: u64) -> Result<(), PreloadError> {
        let turns: Vec<MemberHandle> =
            self.voters().into_iter().cycle().take(bytes.div_ceil(PRELOAD_VALUE) as usize).collect();
        if turns.is_empty() {
            return Err(PreloadError("no voter answers".to_owned()));
        }
        let write = |member: MemberHandle| async move {
            self.write(&member, Purpose::Preload).await.map_err(PreloadError)
        };
        stream::iter(turns).map(Ok).try_for_each_concurrent(PRELOAD_AT_ONCE, write).await
    }

    /// A key that nothing else writes, and its value.
    pub(super) fn fresh_pair(&self) -> (String, Vec<u8>) {
        let number = self.written.count.fetch_add(1, Ordering::Relaxed);
        (format!("{PREFIX}{number:08}"), format!("{}-{number}", self.salt).into_bytes())
    }

    async fn write(&self, member: &MemberHandle, purpose: Purpose) -> Result<(), String> {
        let (key, mut value) = self.fresh_pair();
        if purpose == Purpose::Preload {
            value = value.into_iter().cycle().take(PRELOAD_VALUE as usize).collect();
        }
        let mut operation = self.begin(member, Op::Put, &key);
        operation.purpose = purpose;
        operation.value = Some(fingerprint(&value));
        let answer = self.answer(member.client.put(key.clone(), value)).await;
        self.finish(operation, &answer);

        answer.map_err(|failure| failure.cause)?;
        let mut recent = lock(&self.written.recent);
        recent.push_front(key);
        recent.truncate(REMEMBERED_KEYS);
        Ok(())
    }

    /// Reads back the newest acknowledged key and older ones by turns.
    async fn read(&self, member: &MemberHandle, turn: usize) {
        let key = {
            let recent = lock(&self.written.recent);
            let age = if turn.is_multiple_of(2) { Some(0) } else { (turn * 61).checked_rem(recent.len()) };
            age.and_then(|age| recent.get(age).cloned())
        };
        let Some(key) = key else { return };
        let operation = self.begin(member, Op::Get, &key);
        drop(self.perform(operation, Purpose::Probe, member.client.get(key, Reads::Consensus)).await);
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
