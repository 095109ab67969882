//! `compact`: the store drops its history, right up to a deletion. That is the revision which watches have missed.

use quorate_evidence::Event;
use quorate_plan::Role;
use quorate_plan::action::Compact;

use super::{Confirmed, Error, Fault, StepContext, Victims, no_target};

impl Fault for Compact {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (recorder, leader) = (cx.recorder, cx.members_with(Role::Leader).await?);
        let before = recorder.tally().last_deletion;
        let next = recorder
            .until(self.timeout.0, || recorder.tally().last_deletion.filter(|it| Some(*it) != before));
        let revision = next.await.ok_or_else(|| no_target("a deletion", "none was acknowledged"))?;
        let member =
            cx.registry.members().into_iter().find(|it| leader.iter().any(|pod| pod.uid == it.pod.uid));
        let history = member.as_ref().and_then(|it| it.client.extras().history);
        let history = history.ok_or_else(|| no_target("the leader", "it has gone"))?;

        let fault = cx.start(self, Victims::nobody(format!("at revision {revision}")), None)?;
        history.compact(revision).await.map_err(Error::Unconfirmed)?;
        recorder.event(Event::Compacted(revision));
        Ok(fault.confirm_by_answer())
    }
}
