//! `expand`: the members' volumes are asked to have another size, by the method that the profile picks.

use std::time::Duration;

use futures::FutureExt;
use futures::future::{select_ok, try_join_all};
use quorate_evidence::{ClaimView, Event, Expansion, Growth};
use quorate_judge::State;
use quorate_plan::action::{Expand, Mode};
use quorate_plan::{Condition, ExpandMethod, quantity};
use serde_json::Value;
use tokio::time::Instant;

use super::{Confirmed, Error, Fault, StepContext, Victims, expand_direct, no_target};
use crate::k8s::{self, Locator};

/// One expansion under way.
pub(super) struct Attempt<'a> {
    pub cx: &'a StepContext<'a>,
    pub expand: &'a Expand,
    pub deadline: Instant,
}

impl Fault for Expand {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let fault =
            cx.start(self, Victims::none(format!("to {}, {}", quantity(self.size.0), self.mode)), None)?;
        // A kubelet grows a mounted file system only when it next looks at the pod.
        let kubelets = if self.refused { Duration::ZERO } else { cx.cluster.facts.longest_sync() };
        let within = self.timeout.0 + kubelets;
        let attempt = Attempt { cx, expand: self, deadline: Instant::now() + within };
        let answer = match cx.plan.expand_method(cx.namespace, self, fault.id).map_err(Box::new)? {
            Some(ExpandMethod::Operator { is_request, object, done, failed }) => {
                attempt.ask(is_request, &object, &done, &failed).await
            }
            Some(method) => expand_direct::carry_out(&attempt, method == ExpandMethod::Direct).await,
            None => return Err(no_target("a way to expand", "the profile has none")),
        };
        let answer = answer.or_else(|error| refusal(&error).map(Growth::Refused).ok_or(error))?;
        // Whether the answer is the right one is for `capacity` to say.
        let fault = fault.confirm_by_answer();
        cx.recorder.event(Event::ExpansionEnded(Expansion {
            fault: fault.id(),
            size: self.size.0,
            online: self.mode == Mode::Online,
            refusable: self.refused,
            timeout_ms: within.as_millis().try_into().unwrap_or(u64::MAX),
            answer,
        }));
        Ok(fault)
    }
}

/// The words of an admission that said no. An unknown field is the profile's mistake, and no refusal.
fn refusal(error: &Error) -> Option<String> {
    let Error::Api(k8s::Error::Call { cause, .. }) = error else { return None };
    let kube::Error::Api(status) = &**cause else { return None };
    ([403, 422].contains(&status.code) || status.message.contains("denied the request"))
        .then(|| status.message.clone())
}

impl Attempt<'_> {
    /// In whole seconds, since errors tell of it.
    pub fn left(&self) -> Duration {
        let left = self.deadline.saturating_duration_since(Instant::now());
        Duration::from_secs(left.as_secs_f64().ceil() as u64)
    }

    /// Waits until every member's claim is `ready`, or else names one that is not.
    pub async fn await_claims(&self, ready: fn(&ClaimView, u64) -> bool) -> Growth {
        let (recorder, size) = (self.cx.recorder, self.expand.size.0);
        let lagging = |state: &State| state.claims().find(|claim| !ready(claim, size)).cloned();
        recorder.wait_until(self.left(), |state| lagging(state).is_none()).await;
        recorder.state(lagging).map_or(Growth::Done, |claim| {
            let stage = claim.stage.as_deref().unwrap_or("not growing");
            Growth::Unfinished(format!("the claim {} has {} ({stage})", claim.name, quantity(claim.capacity)))
        })
    }

    async fn ask(
        &self,
        is_request: bool,
        object: &Value,
        done: &[Condition],
        failed: &[Condition],
    ) -> Result<Growth, Error> {
        let (client, cx) = (&self.cx.cluster.client, self.cx);
        let profile = if is_request {
            cx.cluster.require_inside(&Locator::of(object, cx.namespace), cx.namespace).await?;
            k8s::apply(client, object, cx.namespace).await?
        } else {
            k8s::merge(client, &cx.locate(None), object).await.map(|_| cx.locate(None))?
        };
        let wait = async |condition: &Condition| {
            let locator: Locator =
                condition.object.as_ref().map_or(profile.clone(), |it| cx.locate(Some(it)));
            k8s::wait(client, &locator, self.left(), |object| condition.unmet(object)).await
        };
        let (mut successes, mut failures) = (Vec::new(), Vec::new());
        for condition in done {
            successes.push(wait(condition));
        }
        for condition in failed {
            failures.push(wait(condition).boxed());
        }
        // With none, or once all have timed out, only `done` can end the wait.
        failures.push(std::future::pending().boxed());
        let answer = tokio::select! {
            biased;
            Ok((object, _)) = select_ok(failures) => Growth::Refused(words(&object["status"])),
            ended = try_join_all(successes) => match ended {
                Ok(_) => Growth::Done,
                Err(error @ k8s::Error::NotReady { .. }) => Growth::Unfinished(error.to_string()),
                Err(other) => return Err(other.into()),
            },
        };
        // An operator may call it done once it has patched the claims, and the kubelets take a while.
        if answer == Growth::Done && !self.expand.refused {
            self.await_claims(ClaimView::has).await;
        }
        Ok(answer)
    }
}

fn words(status: &Value) -> String {
    status["message"].as_str().map_or_else(|| format!("{:.500}", status.to_string()), str::to_owned)
}
