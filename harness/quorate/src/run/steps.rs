//! Taking a scenario's steps.

use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};
use quorate_evidence::{Event, Record};
use quorate_judge::{State, Verdict, judge};
use quorate_plan::{Action, Settle, Settled, Step, Trigger};

use super::states::{describe_readiness, holds};
use crate::fault::{self, RunContext};
use crate::k8s;
use crate::util::{lock, span};

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("step {0}: {1}")]
    Fault(String, fault::Error),
    #[error("step {step}: `{what}` did not settle within {}: {health}", span(*.within))]
    Unsettled { step: String, what: Settled, within: Duration, health: String },
    #[error("step {0}: what it waits for never came: {1}")]
    Untriggered(String, String),
    #[error("the steps did not end within the scenario's deadline of {}", span(*.0))]
    Deadline(Duration),
    #[error("the scenario was stopped to hold its faults for inspection")]
    Paused,
    #[error(transparent)]
    Heal(fault::Error),
}

pub(super) struct StepRunner<'a> {
    pub cx: RunContext<'a>,
    pub pause_on_failure: bool,
}

impl StepRunner<'_> {
    pub async fn sequence(&self, steps: &[Step]) -> Result<(), Error> {
        for step in steps {
            self.take(step).await?;
        }
        Ok(())
    }

    fn take<'a>(&'a self, step: &'a Step) -> BoxFuture<'a, Result<(), Error>> {
        let recorder = self.cx.recorder;
        async move {
            recorder.event(Event::StepStarted { step: step.id.clone(), text: step.to_string() });
            let _ended = OnDrop(|| recorder.event(Event::StepEnded { step: step.id.clone() }));
            self.act(&step.id, &step.action).await
        }
        .boxed()
    }

    async fn act(&self, id: &str, action: &Action) -> Result<(), Error> {
        let (recorder, failed) = (self.cx.recorder, |cause| Error::Fault(id.to_owned(), cause));
        match action {
            Action::Fault(spec) => fault::inject(&self.cx, id, spec).await.map_err(failed)?,
            Action::Reclaim(within) => self.cx.reclaim(*within).await.map_err(failed)?,
            Action::Hold(time) => tokio::time::sleep(*time).await,
            Action::Settle(settle) => self.settle(id, settle).await?,
            Action::HealAll => self.heal(|_| true).await?,
            Action::When { trigger, timeout, steps } => {
                self.await_trigger(trigger, *timeout)
                    .await
                    .map_err(|cause| Error::Untriggered(id.to_owned(), cause))?;
                self.sequence(steps).await?;
            }
            Action::While { faults, steps } => {
                self.sequence(faults).await?;
                self.sequence(steps).await?;
                let is_within =
                    |inner: &str, outer: &Step| format!("{inner}.").starts_with(&format!("{}.", outer.id));
                self.heal(|step| faults.iter().any(|fault| is_within(step, fault))).await?;
            }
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
        }
        Ok(())
    }

    /// Heals the faults of the steps that `which` picks.
    pub async fn heal(&self, which: impl Fn(&str) -> bool) -> Result<(), Error> {
        // This is the last moment at which the faults behind a failure can be held.
        let dir = &self.cx.recorder.dir;
        if self.pause_on_failure
            && Record::read(dir).is_ok_and(|record| judge(&record).verdict == Verdict::Fail)
        {
            return Err(Error::Paused);
        }
        self.cx.heal(which).await.map_err(Error::Heal)
    }

    /// Unlike `settle`, it does not wait for fresh answers: the moment may be short.
    async fn await_trigger(&self, trigger: &Trigger, within: Duration) -> Result<(), String> {
        let RunContext { recorder, cluster, .. } = &self.cx;
        match trigger {
            Trigger::State(what) => {
                let came = recorder.wait_for(within, |state| holds(*what, state).then_some(())).await;
                came.ok_or_else(|| format!("`{what}` did not hold within {}", span(within)))
            }
            Trigger::Object(condition) => {
                let locator = self.cx.locate(condition.object.as_ref());
                let came =
                    k8s::wait(&cluster.client, &locator, within, |object| condition.unmet(object)).await;
                came.map(drop).map_err(|error| error.to_string())
            }
        }
    }

    async fn settle(&self, step: &str, settle: &Settle) -> Result<(), Error> {
        let recorder = self.cx.recorder;
        let (asked, mut pending) = (recorder.now(), Settled::Healthy);
        let recovery = Duration::from_millis(self.cx.plan.limits.recovery_ms);
        let within = self.cx.scaled_timeout(settle.timeout).max(settle.at_least(recovery));
        let settled = recorder.wait_for(within, |state| {
            let unmet = settle.on.iter().find(|what| !holds(**what, state));
            pending = unmet.or(settle.on.first()).copied().unwrap_or(pending);
            (unmet.is_none() && state.has_heard_since(asked)).then_some(())
        });
        let settled = settled.await;
        let revised_by = *lock(&self.cx.revised_by);
        if let Some(fault) = revised_by.filter(|_| settle.on.contains(&Settled::AllReplaced)) {
            let left = recorder.state(State::unreplaced);
            self.cx.end_request(fault, "the restart of the members", within, left);
            if left > 0 {
                return Ok(());
            }
        }
        settled.ok_or_else(|| Error::Unsettled {
            step: step.to_owned(),
            what: pending,
            within,
            health: recorder.state(describe_readiness),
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
