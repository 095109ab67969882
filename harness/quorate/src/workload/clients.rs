//! The clients that workloads share, which record each operation.

use std::sync::Arc;
use std::time::Duration;

use quorate_evidence::{Event, Op, Operation, Outcome, Purpose};
use quorate_judge::State;
use strum::EnumCount;
use tokio_util::sync::CancellationToken;

use super::ServiceRoute;
use super::write_once::Written;
use crate::observe::{MemberHandle, MemberRegistry};
use crate::record::{Recorder, TaskGroup};
use crate::store::{Failure, Reply, SENTINEL, fingerprint};
use crate::util::pace;

pub struct Clients {
    pub(super) tasks: TaskGroup,
    pub(super) service: ServiceRoute,
    /// In every value, so that data from another run is never taken for this one's.
    pub(super) salt: String,
    pub(super) written: Written,
    registry: MemberRegistry,
    abandoned: CancellationToken,
}

impl Clients {
    pub fn new(recorder: &Arc<Recorder>, registry: MemberRegistry, service: ServiceRoute) -> Arc<Self> {
        let tasks = TaskGroup::new(Arc::clone(recorder));
        let (salt, abandoned) = (crate::util::random_token()[..6].to_owned(), CancellationToken::new());
        Arc::new(Self { tasks, service, salt, written: Written::default(), registry, abandoned })
    }

    /// Writes the key by which a member of this cluster is told from one that has founded another.
    pub async fn plant_sentinel(&self) -> Result<(), String> {
        let member = self.voters().pop().ok_or("no voter answers")?;
        let planted = member.client.put(SENTINEL.to_owned(), self.salt.clone().into()).await;
        planted.map_err(|failure| failure.cause)?;
        self.tasks.recorder.event(Event::SentinelPlanted);
        Ok(())
    }

    pub(super) fn voters(&self) -> Vec<MemberHandle> {
        self.tasks.recorder.state(|state| {
            let voting =
                |member: &MemberHandle| state.live_voters().any(|(pod, _)| pod.uid == member.pod.uid);
            self.registry.members().into_iter().filter(voting).collect()
        })
    }

    /// How often the store has been made again, or `None` while it is deleted and the clients rest.
    pub(super) fn life(&self) -> Option<u32> {
        self.tasks.recorder.state(State::life)
    }

    /// The members that serve in turn, for a client that has one thing at a time to do, and only in this life.
    pub(super) fn serving(&self, turn: usize, life: u32) -> Option<MemberHandle> {
        let mut members = self.registry.members();
        self.tasks.recorder.state(|state| {
            members.retain(|it| state.answering().any(|(pod, view)| pod.uid == it.pod.uid && view.serving));
        });
        members.get(turn.checked_rem(members.len())?).filter(|_| self.life() == Some(life)).cloned()
    }

    /// Records one call, and gives its answer.
    pub(super) async fn perform(
        &self,
        mut operation: Operation,
        purpose: Purpose,
        call: impl Future<Output = Result<Reply, Failure>>,
    ) -> Result<Reply, Failure> {
        let answer = self.answer(call).await;
        operation.purpose = purpose;
        if operation.op == Op::Get {
            operation.value = answer.as_ref().ok().and_then(|reply| reply.value.as_deref().map(fingerprint));
        }
        self.finish(operation, &answer);
        answer
    }

    /// Starts an operation at each tick without awaiting earlier ones: a hung member must not hide the others.
    pub(super) fn repeat<F: Future<Output = ()> + Send + 'static>(
        self: &Arc<Self>,
        period: Duration,
        operate: impl Fn(Arc<Self>, MemberHandle, usize) -> F + Send + 'static,
    ) {
        let clients = Arc::clone(self);
        self.tasks.spawn(async move {
            let mut clock = pace(period);
            for turn in 0.. {
                clock.tick().await;
                if let Some(member) = clients.registry.member(turn).filter(|_| clients.life().is_some()) {
                    clients.tasks.spawn_to_end(operate(Arc::clone(&clients), member, turn));
                }
            }
        });
    }

    /// Starts no more operations, and waits until those under way are recorded.
    pub async fn stop(&self) {
        self.tasks.recorder.event(Event::WorkloadStopped);
        self.tasks.stop().await;
    }

    /// Ends the workload if it still runs, and gives up on operations under way: they are recorded as unknown.
    pub async fn abandon(&self) {
        if !self.tasks.is_stopped() {
            self.abandoned.cancel();
            self.stop().await;
        }
    }

    pub(super) async fn answer(
        &self,
        call: impl Future<Output = Result<Reply, Failure>>,
    ) -> Result<Reply, Failure> {
        let unanswered =
            || Err(Failure { outcome: Outcome::Unknown, cause: "the run ended first".to_owned() });
        self.abandoned.run_until_cancelled(call).await.unwrap_or_else(unanswered)
    }

    pub(super) fn begin(&self, member: &MemberHandle, op: Op, key: &str) -> Operation {
        let mut operation = Operation::default();
        operation.client = member.number * Op::COUNT as u64 + op as u64;
        operation.op = op;
        operation.key = key.to_owned();
        operation.pod = member.pod.clone();
        operation.start_ns = self.tasks.recorder.now();
        operation
    }

    pub(super) fn finish(&self, mut operation: Operation, answer: &Result<Reply, Failure>) {
        operation.end_ns = self.tasks.recorder.now();
        match answer {
            Ok(reply) => (operation.outcome, operation.revision) = (Outcome::Ok, reply.revision),
            Err(failure) => {
                (operation.outcome, operation.error) = (failure.outcome, Some(failure.cause.clone()))
            }
        }
        self.tasks.recorder.operation(operation);
    }
}
