//! `patch`: some fields of an object that exists are changed.

use quorate_plan::action::Patch;

use super::change::{change, fill, read};
use super::target::claim_of;
use super::{Confirmed, Error, Fault, StepContext, no_target};
use crate::k8s::Locator;

impl Fault for Patch {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let locator = match self.claim_of {
            Some(role) => {
                let member = cx.members_with(role).await?.remove(0);
                Locator::new("v1", "PersistentVolumeClaim", claim_of(&member)?, cx.namespace)
            }
            None => cx.locate(self.object.as_ref()),
        };
        let before = read(cx, &locator).await?.ok_or_else(|| no_target(&locator, "it does not exist"))?;
        change(cx, self, (locator, Some(before)), &fill(&self.merge, cx), self.keep).await
    }
}
