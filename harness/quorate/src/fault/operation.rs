//! `operation`: the operator is asked for one of the things that its profile lists. Some have an outcome that the
//! members must show, whatever the operator says.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use quorate_judge::State;
use quorate_plan::Procedure;
use quorate_plan::action::{Operation, OperationKind};

use super::ask::{Answer, lacking_health};
use super::{Confirmed, Error, Fault, StepContext, Victims, certificates, no_target, recreate};
use crate::util::lock;

/// One operation under way.
pub(super) struct Attempt<'a> {
    pub cx: &'a StepContext<'a>,
    spec: &'a Operation,
    pub within: Duration,
    fault: u32,
    turns: AtomicU32,
}

impl Fault for Operation {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (kind, backup) = (OperationKind::of(self.name), *lock(&cx.backup));
        let victims = match kind {
            OperationKind::Restore if backup.is_none() => {
                return Err(no_target("a backup", "none has succeeded"));
            }
            OperationKind::Restore => recreate::victims(cx),
            _ => Victims::none(self.name),
        };
        let (fault, within) = (cx.start(self, victims, None)?, cx.scaled_timeout(self.timeout.0));
        let attempt = Attempt { cx, spec: self, within, fault: fault.id, turns: AtomicU32::new(0) };
        // Whatever comes of it, the request is made. An error on the way is the harness's.
        let answer = match kind {
            OperationKind::Backup | OperationKind::Other => cx.ask(&attempt.procedure()?, within).await?,
            OperationKind::Restore => {
                recreate::again(cx, true, backup, &attempt.procedure()?, within).await?
            }
            OperationKind::RenewCertificates => certificates::renew(&attempt, false).await?,
            OperationKind::RotateAuthority => certificates::renew(&attempt, true).await?,
            OperationKind::UpgradeStore => attempt.upgrade().await?,
        };
        if kind == OperationKind::Backup && answer == Answer::Done {
            *lock(&cx.backup) = Some(fault.id);
        }
        let fault = fault.confirm_by_answer();
        cx.record_answer(fault.id(), format!("the operation {}", self.name), within, answer);
        Ok(fault)
    }
}

impl Attempt<'_> {
    /// Rendered afresh, with a name of its own for each turn.
    pub fn procedure(&self) -> Result<Procedure, Error> {
        let (cx, turn) = (self.cx, self.turns.fetch_add(1, Ordering::Relaxed));
        let numbers = (self.fault * 10 + turn, lock(&cx.backup).unwrap_or(0) * 10);
        let found = cx.plan.procedure(self.spec.name, cx.namespace, &cx.releases.0.image_names(), numbers);
        found.map_err(Box::new)?.ok_or_else(|| no_target(self.spec.name, "the profile has no such operation"))
    }

    async fn upgrade(&self) -> Result<Answer, Error> {
        let (cx, recorder) = (self.cx, self.cx.recorder);
        let (pods, old): (BTreeSet<String>, BTreeSet<String>) = recorder.state(|state| {
            state.answering().map(|(pod, view)| (pod.uid.clone(), view.version.clone())).unzip()
        });
        if old.is_empty() {
            return Err(no_target("the store's version", "no member answers"));
        }
        let lack = |state: &State| {
            let behind = state.answering().find(|(_, view)| old.contains(&view.version));
            behind
                .map(|(pod, view)| format!("{} still ran {}", pod.name, view.version))
                .or_else(|| lacking_health(state))
        };
        let answer = cx.ask_until(&self.procedure()?, self.within, lack).await?;
        let is_the_same = |state: &State| {
            state.healthy_since().is_some()
                && state
                    .answering()
                    .all(|(pod, view)| !pods.contains(&pod.uid) && old.contains(&view.version))
        };
        if recorder.state(is_the_same) {
            return Err(Error::Unconfirmed(
                "every member was restarted in the version that it had: is the new image another?".to_owned(),
            ));
        }
        Ok(answer)
    }
}
