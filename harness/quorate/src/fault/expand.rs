//! `expand`: the members' volumes are asked to have another size, by the route that the profile picks.

use std::time::Duration;

use futures::FutureExt;
use futures::future::{select_ok, try_join_all};
use quorate_evidence::{ClaimView, Event, Expansion, Growth};
use quorate_judge::State;
use quorate_plan::{Condition, Expand, Mode, Plan, Route, quantity};
use serde_json::Value;
use tokio::time::Instant;

use super::{Error, Nemesis, expand_direct};
use crate::api::{self, Locator};

/// One expansion under way.
pub(super) struct Attempt<'a> {
    pub nemesis: &'a Nemesis<'a>,
    pub expand: &'a Expand,
    pub deadline: Instant,
}

pub async fn expand(nemesis: &Nemesis<'_>, step: &str, expand: &Expand, plan: &Plan) -> Result<(), Error> {
    let fault = nemesis.begin(step, "expand", format!("to {}, {}", quantity(expand.size), expand.mode));
    // A kubelet grows a mounted file system only when it next looks at the pod.
    let kubelets = if expand.refused { Duration::ZERO } else { nemesis.cluster.facts.longest_sync() };
    let within = expand.timeout + kubelets;
    let attempt = Attempt { nemesis, expand, deadline: Instant::now() + within };
    let answer = match plan.route(nemesis.namespace, expand, fault).map_err(Box::new)? {
        Some(Route::Operator { is_request, object, done, failed }) => {
            attempt.ask(is_request, &object, &done, &failed).await
        }
        Some(route) => expand_direct::carry_out(&attempt, route == Route::Direct).await,
        None => return Err(Error::NoTarget("a way to expand".to_owned(), "the profile has none".to_owned())),
    };
    let answer = answer.or_else(|error| refusal(&error).map(Growth::Refused).ok_or(error))?;
    // Whether the answer is the right one is for `capacity` to say.
    nemesis.recorder.event(Event::FaultConfirmed(fault));
    nemesis.recorder.event(Event::ExpansionEnded(Expansion {
        fault,
        size: expand.size,
        online: expand.mode == Mode::Online,
        refusable: expand.refused,
        timeout_ms: within.as_millis().try_into().unwrap_or(u64::MAX),
        answer,
    }));
    nemesis.recorder.event(Event::FaultHealed(fault));
    Ok(())
}

/// The words of an admission that said no. An unknown field is the profile's mistake, and no refusal.
fn refusal(error: &Error) -> Option<String> {
    let Error::Api(api::Error::Call { cause, .. }) = error else { return None };
    let kube::Error::Api(status) = &**cause else { return None };
    ([403, 422].contains(&status.code) || status.message.contains("denied the request"))
        .then(|| status.message.clone())
}

impl Attempt<'_> {
    /// In whole seconds, since errors tell of it.
    pub fn left(&self) -> Duration {
        Duration::from_secs(
            self.deadline.saturating_duration_since(Instant::now()).as_secs_f64().ceil() as u64
        )
    }

    /// Waits until every member's claim is `ready`, or else names one that is not.
    pub async fn await_claims(&self, ready: fn(&ClaimView, u64) -> bool) -> Growth {
        let (recorder, size) = (self.nemesis.recorder, self.expand.size);
        let lagging = |state: &State| state.claims().find(|claim| !ready(claim, size)).cloned();
        recorder.wait_for(self.left(), |state| lagging(state).is_none().then_some(())).await;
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
        let (client, nemesis) = (&self.nemesis.cluster.client, self.nemesis);
        let subject = if is_request {
            api::apply(client, object, nemesis.namespace).await?
        } else {
            api::merge(client, &nemesis.locate(None), object).await.map(|_| nemesis.locate(None))?
        };
        let wait = async |condition: &Condition| {
            let locator: Locator =
                condition.object.as_ref().map_or(subject.clone(), |it| nemesis.locate(Some(it)));
            api::wait(client, &locator, self.left(), |object| condition.unmet(object)).await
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
                Err(error @ api::Error::NotReady { .. }) => Growth::Unfinished(error.to_string()),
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
