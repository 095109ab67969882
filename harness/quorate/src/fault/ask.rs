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

/// The object in which the operator answers.
struct Subject {
    locator: Locator,
    /// How it stood when it was patched. What its status said then is no answer.
    asked: Option<Value>,
}

impl Subject {
    fn unmet(&self, condition: &Condition, now: &Value) -> Option<String> {
        let is_left_over = |then: &Value| {
            let observed = now["status"]["observedGeneration"].as_i64();
            let is_behind =
                observed.zip(then["metadata"]["generation"].as_i64()).map(|(seen, asked)| seen < asked);
            condition.unmet(then).is_none() && is_behind.unwrap_or(now["status"] == then["status"])
        };
        let left_over = self.asked.as_ref().is_some_and(is_left_over);
        condition
            .unmet(now)
            .or_else(|| left_over.then(|| "its status was still that from before the request".to_owned()))
    }
}

impl StepContext<'_> {
    pub(super) async fn ask(&self, procedure: &Procedure, within: Duration) -> Result<Answer, Error> {
        self.ask_until(procedure, within, |_| None).await
    }

    /// The same, for a request that is done only once the store has no `lack` either.
    pub(super) async fn ask_until(
        &self,
        procedure: &Procedure,
        within: Duration,
        lack: impl Fn(&State) -> Option<String>,
    ) -> Result<Answer, Error> {
        let deadline = Instant::now() + within;
        let old: BTreeSet<String> =
            self.recorder.state(|state| state.member_pods().map(|it| it.uid.clone()).collect());
        let subject = match self.send(procedure).await {
            Ok(subject) => subject,
            Err(error) => return refusal(&error).map(Answer::Refused).ok_or(error),
        };
        let wait = async |condition: &Condition| match &condition.object {
            Some(it) => {
                k8s::wait(&self.cluster.client, &self.locate(Some(it)), within, |it| condition.unmet(it))
                    .await
            }
            None => {
                k8s::wait(&self.cluster.client, &subject.locator, within, |it| subject.unmet(condition, it))
                    .await
            }
        };
        let (mut successes, mut failures) = (Vec::new(), Vec::new());
        for condition in &procedure.done {
            successes.push(wait(condition));
        }
        for condition in &procedure.failed {
            failures.push(wait(condition).boxed());
        }
        // With none, or once all have timed out, only success can end the wait.
        failures.push(std::future::pending().boxed());
        let unrestarted =
            |state: &State| match state.member_pods().filter(|pod| old.contains(&pod.uid)).count() {
                _ if !procedure.restarts_members => None,
                0 => lacking_health(state),
                count => Some(format!("{count} members had not been restarted")),
            };
        let success = async {
            match try_join_all(successes).await {
                Err(error @ k8s::Error::NotReady { .. }) => return Ok(Answer::Unfinished(error.to_string())),
                other => other?,
            };
            let left = deadline.saturating_duration_since(Instant::now());
            Ok(self.await_state(left, |state| unrestarted(state).or_else(|| lack(state))).await)
        };
        tokio::select! {
            biased;
            Ok((object, _)) = select_ok(failures) => Ok(Answer::Refused(words(&object["status"]))),
            answer = success => answer,
        }
    }

    async fn send(&self, procedure: &Procedure) -> Result<Subject, Error> {
        for extra in &procedure.extras {
            self.create(extra).await?;
        }
        let resource = self.locate(None);
        Ok(match &procedure.ask {
            Some(Ask::Request(object)) => Subject { locator: self.create(object).await?, asked: None },
            Some(Ask::Patch(fields)) => Subject {
                asked: Some(k8s::merge(&self.cluster.client, &resource, fields).await?),
                locator: resource,
            },
            None => Subject { locator: resource, asked: None },
        })
    }

    async fn create(&self, object: &Value) -> Result<Locator, Error> {
        self.cluster.require_inside(&Locator::of(object, self.namespace), self.namespace).await?;
        Ok(k8s::apply(&self.cluster.client, object, self.namespace).await?)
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

#[cfg(test)]
mod tests {
    use quorate_plan::{Action, Scenario, Trigger};
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::newly_so(json!({}), json!({"done": true}), true)]
    #[case::left_over(json!({"done": true}), json!({"done": true}), false)]
    #[case::said_again(json!({"done": true, "at": 1}), json!({"done": true, "at": 2}), true)]
    #[case::of_an_older_spec(json!({"done": true}), json!({"done": true, "observedGeneration": 1}), false)]
    #[case::of_this_spec(json!({"done": true}), json!({"done": true, "observedGeneration": 2}), true)]
    fn a_status_from_before_a_patch_is_no_answer(
        #[case] then: Value,
        #[case] now: Value,
        #[case] counts: bool,
    ) {
        let text = "{version: 1, name: a, steps: [{when: {field: /status/done, equals: true}, steps: [{hold: 1s}]}]}";
        let step = Scenario::parse(text, "a.yaml".as_ref()).unwrap().steps.remove(0);
        let Action::When { trigger: Trigger::Object(condition), .. } = step.action else { panic!() };
        let asked = Some(json!({"metadata": {"generation": 2}, "status": then}));
        let subject = Subject { locator: Locator::new("v1", "A", "a", "a"), asked };
        assert_eq!(subject.unmet(&condition, &json!({"status": now})).is_none(), counts);
    }
}
