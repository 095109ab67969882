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
            OperationKind::Backup | OperationKind::Other => attempt.ask().await?,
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
    fn procedure(&self) -> Result<Procedure, Error> {
        let (cx, turn) = (self.cx, self.turns.fetch_add(1, Ordering::Relaxed));
        let numbers = (self.fault * 10 + turn, lock(&cx.backup).unwrap_or(0) * 10);
        let found = cx.plan.procedure(self.spec.name, cx.namespace, &cx.releases.0.image_names(), numbers);
        found.map_err(Box::new)?.ok_or_else(|| no_target(self.spec.name, "the profile has no such operation"))
    }

    pub async fn ask(&self) -> Result<Answer, Error> {
        self.cx.ask(&self.procedure()?, self.within).await
    }

    async fn upgrade(&self) -> Result<Answer, Error> {
        let versions =
            |state: &State| BTreeSet::from_iter(state.answering().map(|(_, view)| view.version.clone()));
        let old = self.cx.recorder.state(versions);
        let lack = |state: &State| {
            let behind = state.answering().find(|(_, view)| old.contains(&view.version));
            behind
                .map(|(pod, view)| format!("{} still ran {}", pod.name, view.version))
                .or_else(|| lacking_health(state))
        };
        match self.ask().await? {
            Answer::Done => Ok(self.cx.await_state(self.within, lack).await),
            other => Ok(other),
        }
    }
}
