//! `rollout`: a change to the store's resource, for which the operator must restart every member.

use std::collections::BTreeSet;

use quorate_judge::State;
use quorate_plan::action::Rollout;
use serde_json::json;

use super::change::set_field;
use super::{Confirmed, Error, Fault, StepContext, Victims};

impl Fault for Rollout {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (recorder, within) = (cx.recorder, cx.scaled_timeout(self.timeout.0));
        let old: BTreeSet<String> =
            recorder.state(|state| state.member_pods().map(|it| it.uid.clone()).collect());
        let fault = cx.start(self, Victims::none(format!("of {} members", old.len())), None)?;
        set_field(cx, cx.profile.rollout_field.as_deref(), json!(format!("quorate-{}", fault.id))).await?;
        let fault = fault.confirm_by_answer();

        let left = |state: &State| state.member_pods().filter(|pod| old.contains(&pod.uid)).count();
        recorder.wait_until(within, |state| left(state) == 0).await;
        cx.end_request(fault.id(), "the rollout", within, recorder.state(left));
        Ok(fault)
    }
}
