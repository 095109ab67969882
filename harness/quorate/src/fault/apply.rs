//! `apply`: any object is created or changed.

use quorate_plan::action::Apply;

use super::change::{change, fill, read};
use super::{Confirmed, Error, Fault, StepContext};
use crate::k8s::Locator;

impl Fault for Apply {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let object = fill(&self.object, cx);
        let locator = Locator::of(&object, cx.namespace);
        let before = read(cx, &locator).await?;
        change(cx, self, (locator, before), &object, self.keep).await
    }
}
