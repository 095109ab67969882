//! `expand`: the members' volumes are asked to have another size, by the method that the profile picks.

use std::pin::pin;
use std::time::Duration;

use futures::FutureExt;
use futures::future::FusedFuture;
use quorate_evidence::{ClaimView, Event, Expansion, Growth};
use quorate_judge::State;
use quorate_plan::action::{Expand, Mode};
use quorate_plan::{ExpandMethod, Procedure, quantity};
use tokio::time::{Instant, timeout};

use super::ask::{Answer, refusal};
use super::{Confirmed, Error, Fault, StepContext, Victims, expand_direct, no_target};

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
        let method = cx.plan.expand_method(cx.namespace, self, fault.id).map_err(Box::new)?;
        let asking = match &method {
            Some(ExpandMethod::Stopped(_)) => cx.scaled_timeout(self.timeout.0) * 3,
            Some(ExpandMethod::Operator(_)) => cx.scaled_timeout(self.timeout.0),
            _ => self.timeout.0,
        };
        // A kubelet grows a mounted file system only when it next looks at the pod.
        let kubelets = if self.refused { Duration::ZERO } else { cx.cluster.facts.longest_sync() };
        let within = asking + kubelets;
        let attempt = Attempt { cx, expand: self, deadline: Instant::now() + within };
        let answer = match method {
            Some(ExpandMethod::Operator(procedure)) => attempt.ask(&procedure).await,
            Some(ExpandMethod::Stopped(stages)) => attempt.ask_while_stopped(&stages).await,
            Some(ExpandMethod::Direct) => expand_direct::carry_out(&attempt, true).await,
            Some(ExpandMethod::Claims) => expand_direct::carry_out(&attempt, false).await,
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

    /// The members are started again whatever comes of the rest, as they would be by an administrator.
    async fn ask_while_stopped(&self, [stop, expand, start]: &[Procedure; 3]) -> Result<Growth, Error> {
        let (cx, each) = (self.cx, self.cx.scaled_timeout(self.expand.timeout.0));
        let running = |state: &State| state.member_pods().next().map(|pod| format!("{} still ran", pod.name));
        // A claim's capacity needs a pod to mount it, so the operator may not answer before the start.
        let mut answer = pin!(self.ask(expand).fuse());
        let grown = async {
            if let Answer::Refused(why) | Answer::Unfinished(why) = cx.ask_until(stop, each, running).await? {
                return Ok(Growth::Unfinished(format!("the members did not stop: {why}")));
            }
            // One that grows only as its pod starts has won a race against the mount.
            let late =
                || Growth::Unfinished("the volumes did not grow while the members were stopped".to_owned());
            tokio::select! {
                growth = &mut answer => growth,
                growth = timeout(each, self.await_claims(ClaimView::awaits_only_its_node)) => {
                    Ok(growth.unwrap_or_else(|_| late()))
                }
            }
        };
        let grown = grown.await;
        let started = cx.ask(start, self.left()).await;
        match (grown?, started?) {
            (Growth::Done, Answer::Refused(why) | Answer::Unfinished(why)) => {
                Ok(Growth::Unfinished(format!("the members did not start: {why}")))
            }
            (Growth::Done, Answer::Done) if !answer.is_terminated() => answer.await,
            (growth, _) => Ok(growth),
        }
    }

    async fn ask(&self, procedure: &Procedure) -> Result<Growth, Error> {
        Ok(match self.cx.ask(procedure, self.left()).await? {
            Answer::Refused(words) => Growth::Refused(words),
            Answer::Unfinished(lack) => Growth::Unfinished(lack),
            Answer::Done => {
                // An operator may call it done once it has patched the claims, and the kubelets take a while.
                if !self.expand.refused {
                    self.await_claims(ClaimView::has).await;
                }
                Growth::Done
            }
        })
    }
}
