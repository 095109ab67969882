//! `patch`: some fields of an object that exists are changed.

use quorate_plan::action::Patch;

use super::change::{change, fill, read};
use super::{Confirmed, Error, Fault, StepContext, no_target};

impl Fault for Patch {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let locator = cx.locate(self.object.as_ref());
        let before = read(cx, &locator).await?.ok_or_else(|| no_target(&locator, "it does not exist"))?;
        change(cx, self, (locator, Some(before)), &fill(&self.merge, cx), self.keep).await
    }
}
