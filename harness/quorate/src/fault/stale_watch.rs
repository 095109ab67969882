//! `stale-watch`: the operator's caches fall behind, and then catch up.

use quorate_agent::api_proxy::{Delivery, Hold};
use quorate_evidence::Event;
use quorate_plan::action::StaleWatch;

use super::{Confirmed, Error, Fault, StepContext, Victims, no_target};
use crate::util::span;

impl Fault for StaleWatch {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (resource, within) = (&self.resource, cx.scaled_timeout(self.timeout.0));
        let missing = |why: String| no_target(format!("a watch on {resource} to hold"), why);
        // It needs no undo, since the proxy holds nothing for a harness that is gone.
        let held = cx.api_proxy()?.hold(resource, if self.drop { Hold::DropOne } else { Hold::Delay });
        let mut held = held.ok_or_else(|| missing("another step holds it".to_owned()))?;
        let first = held.next(Delivery::Held, within).await;
        let first = first
            .ok_or_else(|| missing(format!("the operator had no such event within {}", span(within))))?;
        let fault =
            cx.start(self, Victims::nobody(format!("from an event of {resource}/{first} on")), None)?;
        if self.drop {
            let lone =
                || Error::Unconfirmed(format!("no object had a second event within {}", span(self.time.0)));
            let name = held.next(Delivery::Dropped, self.time.0).await.ok_or_else(lone)?;
            cx.recorder.event(Event::Note(format!("the operator missed an event of {resource}/{name}")));
            return Ok(fault.confirm_by_answer());
        }
        let fault = fault.confirm_by_answer();
        tokio::time::sleep(self.time.0).await;
        Ok(fault)
    }
}
