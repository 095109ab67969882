//! Asking the operator for something in the way that its profile says, and waiting for its answer.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{select_ok, try_join_all};
use quorate_evidence::{Event, Request};
use quorate_judge::State;
use quorate_plan::{Ask, Condition, Procedure};
use serde_json::Value;
use tokio::time::Instant;

use super::{Error, StepContext};
use crate::k8s::{self, Locator};

/// How a request ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Answer {
    Done,
    /// In the words of the operator or the API server.
    Refused(String),
    /// With what was lacking.
    Unfinished(String),
}

impl StepContext<'_> {
    pub(super) async fn ask(&self, procedure: &Procedure, within: Duration) -> Result<Answer, Error> {
        let deadline = Instant::now() + within;
        let old: BTreeSet<String> =
            self.recorder.state(|state| state.member_pods().map(|it| it.uid.clone()).collect());
        for extra in &procedure.extras {
            self.create(extra).await?;
        }
        let asked = match &procedure.ask {
            Some(Ask::Request(object)) => self.create(object).await,
            Some(Ask::Patch(fields)) => {
                let stored = k8s::merge(&self.cluster.client, &self.locate(None), fields).await;
                stored.map(|_| self.locate(None)).map_err(Error::from)
            }
            None => Ok(self.locate(None)),
        };
        let answer = match asked {
            Ok(subject) => self.await_answer(procedure, &subject, within).await?,
            Err(error) => refusal(&error).map(Answer::Refused).ok_or(error)?,
        };
        if answer != Answer::Done || !procedure.restarts_members {
            return Ok(answer);
        }
        let left = |state: &State| state.member_pods().filter(|pod| old.contains(&pod.uid)).count();
        let lack = |state: &State| match left(state) {
            0 => lacking_health(state),
            count => Some(format!("{count} members had not been restarted")),
        };
        Ok(self.await_state(deadline.saturating_duration_since(Instant::now()), lack).await)
    }

    pub(super) async fn create(&self, object: &Value) -> Result<Locator, Error> {
        self.cluster.require_inside(&Locator::of(object, self.namespace), self.namespace).await?;
        Ok(k8s::apply(&self.cluster.client, object, self.namespace).await?)
    }

    /// A condition that names no object is about `subject`.
    pub(super) async fn await_answer(
        &self,
        procedure: &Procedure,
        subject: &Locator,
        within: Duration,
    ) -> Result<Answer, Error> {
        let wait = async |condition: &Condition| {
            let locator = condition.object.as_ref().map_or(subject.clone(), |it| self.locate(Some(it)));
            k8s::wait(&self.cluster.client, &locator, within, |object| condition.unmet(object)).await
        };
        let (mut successes, mut failures) = (Vec::new(), Vec::new());
        for condition in &procedure.done {
            successes.push(wait(condition));
        }
        for condition in &procedure.failed {
            failures.push(wait(condition).boxed());
        }
        // With none, or once all have timed out, only `done` can end the wait.
        failures.push(std::future::pending().boxed());
        tokio::select! {
            biased;
            Ok((object, _)) = select_ok(failures) => Ok(Answer::Refused(words(&object["status"]))),
            ended = try_join_all(successes) => match ended {
                Ok(_) => Ok(Answer::Done),
                Err(error @ k8s::Error::NotReady { .. }) => Ok(Answer::Unfinished(error.to_string())),
                Err(other) => Err(other.into()),
            },
        }
    }

    /// Waits until the store lacks nothing.
    pub(super) async fn await_state(
        &self,
        within: Duration,
        lack: impl Fn(&State) -> Option<String>,
    ) -> Answer {
        let is_done = self.recorder.wait_until(within, |state| lack(state).is_none()).await;
        self.recorder.state(lack).filter(|_| !is_done).map_or(Answer::Done, Answer::Unfinished)
    }

    /// Records an answer, for `reconciles` to judge.
    pub(super) fn record_answer(&self, fault: u32, what: String, within: Duration, answer: Answer) {
        let (failed, lack) = match answer {
            Answer::Done => (false, None),
            Answer::Refused(words) => (true, Some(words)),
            Answer::Unfinished(lack) => (false, Some(lack)),
        };
        let pending = lack.as_ref().map_or(0, |_| self.recorder.state(State::declared).max(1) as u32);
        let timeout_ms = within.as_millis().try_into().unwrap_or(u64::MAX);
        self.recorder.event(Event::RequestEnded(Request { fault, what, timeout_ms, pending, lack, failed }));
    }
}

pub(super) fn lacking_health(state: &State) -> Option<String> {
    state.healthy_since().is_none().then(|| state.describe_health())
}

/// The words of an admission that said no. An unknown field is the profile's mistake, and no refusal.
pub(super) fn refusal(error: &Error) -> Option<String> {
    let Error::Api(k8s::Error::Call { cause, .. }) = error else { return None };
    let kube::Error::Api(status) = &**cause else { return None };
    ([403, 422].contains(&status.code) || status.message.contains("denied the request"))
        .then(|| status.message.clone())
}

fn words(status: &Value) -> String {
    status["message"].as_str().map_or_else(|| format!("{:.500}", status.to_string()), str::to_owned)
}
