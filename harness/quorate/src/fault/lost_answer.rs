//! `lost-answer`: the API server stores a write, and the operator is told that it failed.

use quorate_agent::api_proxy::Fate;
use quorate_plan::action::LostAnswer;

use super::{Confirmed, Error, Fault, StepContext, Victims};

impl Fault for LostAnswer {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let write = cx.intercept(&self.after, Fate::Lose, self.timeout.0).await?;
        // The proxy has the server's answer in hand, and can only drop it now.
        Ok(cx.start(self, Victims::nobody(format!("to {write}")), None)?.confirm_by_answer())
    }
}
