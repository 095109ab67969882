//! `upgrade`: from the release that set-up installed to the one under test, while the clients run.

use quorate_judge::State;
use quorate_plan::action::Upgrade;
use serde_json::json;
use tokio::time::timeout;

use super::{Confirmed, Error, Fault, StepContext, Victims, no_target};
use crate::cluster::RETIRED;
use crate::util::lock;
use crate::{install, k8s};

impl Fault for Upgrade {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (cluster, recorder, within, (first, next)) =
            (cx.cluster, cx.recorder, self.timeout.0, cx.releases);
        let next = next.ok_or_else(|| no_target("a release to upgrade from", "none was installed"))?;
        // Nothing takes an upgrade back, so no later scenario may use this cluster.
        std::fs::write(cluster.dir.join(RETIRED), "")
            .map_err(|error| Error::Io(cluster.dir.clone(), error))?;
        let fault = cx.start(self, Victims::none("to the release under test"), None)?;
        let leases = install::held_leases(&cluster.client, &cluster.facts.operator_namespaces).await?;
        let install = async {
            install::install(cluster, &next.profile.install).await?;
            next.verify_operator(cluster).await
        };
        timeout(within, install)
            .await
            .map_err(|_| Error::Unfinished("the upgrade did not finish in time".to_owned()))??;
        let fault = fault.confirm_by_answer();

        let pending = match install::await_handover(&cluster.client, &leases, within).await {
            Err(install::Error::Api(k8s::Error::NotReady { .. })) => recorder.state(State::declared),
            other => other.map(|()| 0)?,
        };
        cx.end_request(fault.id(), "the new release's election", within, pending);

        // A release may come with another resource, which keeps the size that the store has by now.
        if next.profile.resource != first.profile.resource {
            let mut resource = next.profile.resource.clone();
            let size = next.profile.size_field.as_ref().and_then(|pointer| resource.pointer_mut(pointer));
            size.into_iter().for_each(|size| *size = json!(recorder.state(State::declared)));
            k8s::apply(&cluster.client, &resource, cx.namespace).await?;
        }
        // Another change, such as one of the operator's image alone, need not restart any member.
        if next.store_image() != first.store_image() {
            *lock(&cx.revised_by) = Some(fault.id());
        }
        for extra in next.profile.extras.iter().filter(|it| !first.profile.extras.contains(it)) {
            k8s::apply(&cluster.client, extra, cx.namespace).await?;
        }
        Ok(fault)
    }
}
