//! Taking a scenario's steps.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};
use quorate_evidence::{BudgetView, Event, Record};
use quorate_judge::{State, Verdict, judge};
use quorate_plan::{Action, Settle, Settled, Step};

use super::setup::Site;
use super::upgrade::upgrade;
use crate::fault::{self, Nemesis};
use crate::span;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("step {0}: {1}")]
    Fault(String, fault::Error),
    #[error("step {0}: {1}")]
    Upgrade(String, Box<super::scenario::Error>),
    #[error("step {0}: this quorate cannot take it")]
    Unknown(String),
    #[error("step {step}: `{what}` did not settle within {}: {health}", span(*.within))]
    Unsettled { step: String, what: Settled, within: Duration, health: String },
    #[error("the steps did not end within the scenario's deadline of {}", span(*.0))]
    Deadline(Duration),
    #[error("the scenario was stopped to hold its faults for inspection")]
    Paused,
    #[error(transparent)]
    Heal(fault::Error),
}

pub(super) struct Stage<'a> {
    pub site: &'a Site,
    pub nemesis: Nemesis<'a>,
    pub pause_on_failure: bool,
}

impl Stage<'_> {
    pub async fn sequence(&self, steps: &[Step]) -> Result<(), Error> {
        for step in steps {
            self.take(step).await?;
        }
        Ok(())
    }

    fn take<'a>(&'a self, step: &'a Step) -> BoxFuture<'a, Result<(), Error>> {
        let recorder = self.nemesis.recorder;
        async move {
            recorder.event(Event::StepStarted { step: step.id.clone(), text: step.to_string() });
            let _ended = OnDrop(|| recorder.event(Event::StepEnded { step: step.id.clone() }));
            self.act(&step.id, &step.action).await
        }
        .boxed()
    }

    async fn act(&self, id: &str, action: &Action) -> Result<(), Error> {
        let recorder = self.nemesis.recorder;
        let failed = |cause: fault::Error| Error::Fault(id.to_owned(), cause);
        match action {
            Action::Drain(drain) => fault::drain(&self.nemesis, id, drain).await.map_err(failed)?,
            Action::PodKill(kill) => fault::pod_kill(&self.nemesis, id, kill).await.map_err(failed)?,
            Action::NodeReplace(it) => fault::node_replace(&self.nemesis, id, it).await.map_err(failed)?,
            Action::DataWipe(wipe) => fault::data_wipe(&self.nemesis, id, wipe).await.map_err(failed)?,
            Action::Partition(cut) => fault::partition(&self.nemesis, id, cut).await.map_err(failed)?,
            Action::Scale(scale) => fault::scale(&self.nemesis, id, scale).await.map_err(failed)?,
            Action::Rollout(within) => fault::rollout(&self.nemesis, id, *within).await.map_err(failed)?,
            Action::Upgrade(within) => upgrade(self.site, &self.nemesis, id, *within)
                .await
                .map_err(|cause| Error::Upgrade(id.to_owned(), Box::new(cause)))?,
            Action::Hold(time) => tokio::time::sleep(*time).await,
            Action::Settle(settle) => self.settle(id, settle).await?,
            Action::HealAll => self.heal().await?,
            Action::Sequence { repeat, steps } => {
                for _ in 0..*repeat {
                    self.sequence(steps).await?;
                }
            }
            Action::Parallel(steps) => drop(try_join_all(steps.iter().map(|step| self.take(step))).await?),
            Action::Outage { reason, steps } => {
                recorder.event(Event::OutageStarted { step: id.to_owned(), reason: reason.clone() });
                let _ended = OnDrop(|| recorder.event(Event::OutageEnded { step: id.to_owned() }));
                self.sequence(steps).await?;
            }
            _ => return Err(Error::Unknown(id.to_owned())),
        }
        Ok(())
    }

    pub async fn heal(&self) -> Result<(), Error> {
        // This is the last moment at which the faults behind a failure can be held.
        let dir = &self.nemesis.recorder.dir;
        if self.pause_on_failure
            && Record::read(dir).is_ok_and(|record| judge(&record).verdict == Verdict::Fail)
        {
            return Err(Error::Paused);
        }
        self.nemesis.heal().await.map_err(Error::Heal)
    }

    async fn settle(&self, step: &str, settle: &Settle) -> Result<(), Error> {
        let recorder = self.nemesis.recorder;
        let (asked, mut pending) = (recorder.now(), Settled::Healthy);
        let settled = recorder.wait_for(settle.timeout, |state| {
            let unmet = settle.on.iter().find(|what| !holds(**what, state));
            pending = unmet.or(settle.on.first()).copied().unwrap_or(pending);
            (unmet.is_none() && state.has_heard_since(asked)).then_some(())
        });
        settled.await.ok_or_else(|| Error::Unsettled {
            step: step.to_owned(),
            what: pending,
            within: settle.timeout,
            health: recorder.state(State::describe_health),
        })
    }
}

/// Runs when a step ends, also by its deadline or an interruption.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// The members say so, and Kubernetes has noticed: until it has, a budget would refuse the next drain.
pub(super) fn is_healthy(state: &State) -> bool {
    state.healthy_since().is_some() && state.answering().all(|(pod, view)| pod.ready || !state.has_vote(view))
}

fn holds(what: Settled, state: &State) -> bool {
    match what {
        Settled::Healthy => is_healthy(state),
        Settled::Leader => state.leader().is_some(),
        Settled::Membership => {
            let answering: BTreeSet<&String> = state.live_voters().map(|(_, view)| &view.id).collect();
            !answering.is_empty() && answering == state.voters().iter().collect()
        }
        Settled::Replacement => state.member_pods().any(|pod| pod.node.is_none() && !pod.terminating),
        Settled::Budget => {
            let healthy = |budget: &BudgetView| {
                state
                    .pods()
                    .filter(|pod| pod.ready && !pod.terminating && budget.selects(&pod.labels))
                    .count()
            };
            let caught_up = |budget: &BudgetView| {
                budget.current && usize::try_from(budget.healthy) == Ok(healthy(budget))
            };
            state.is_watching("budgets") && state.budgets().all(caught_up)
        }
        _ => false,
    }
}
