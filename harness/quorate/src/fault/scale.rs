//! `scale`: the store's resource asks for another number of members.

use quorate_evidence::Event;
use quorate_judge::State;
use quorate_plan::action::Scale;
use serde_json::json;

use super::change::set_field;
use super::{Confirmed, Error, Fault, StepContext, Victims};

impl Fault for Scale {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (recorder, within) = (cx.recorder, cx.scaled_timeout(self.timeout.0));
        let from = recorder.state(State::declared);
        let fault = cx.start(self, Victims::none(format!("from {from} to {}", self.members)), None)?;
        // This comes before the change, so that no removal is held to the old size.
        recorder.event(Event::Resized(self.members));
        set_field(cx, cx.profile.size_field.as_deref(), json!(self.members)).await?;
        let fault = fault.confirm_by_answer();

        let reached = |state: &State| match self.until_voters.map(|count| count as usize) {
            _ if self.members == 0 => state.member_pods().next().is_none(),
            Some(count) if count > from => state.live_voters().count() >= count,
            Some(count) => state.voters().len() <= count,
            None => state.healthy_since().is_some() && state.voters().len() == state.declared(),
        };
        let ended = recorder.wait_for(within, |state| reached(state).then_some(())).await;
        let short = || recorder.state(|state| state.live_voters().count().abs_diff(state.declared()).max(1));
        cx.end_request(fault.id(), "the change of size", within, ended.map_or_else(short, |()| 0));
        Ok(fault)
    }
}
