//! The `upgrade` step: from the release that set-up installed to the one under test, while the clients run.

use std::time::Duration;

use quorate_evidence::Event;
use quorate_judge::State;
use serde_json::json;
use tokio::time::timeout;

use super::scenario::Error;
use super::setup::{Site, verify_operator};
use crate::fault::Nemesis;
use crate::{api, cluster, lock, operator};

pub(super) async fn upgrade(
    site: &Site,
    nemesis: &Nemesis<'_>,
    step: &str,
    within: Duration,
) -> Result<(), Error> {
    let (cluster, recorder) = (&site.cluster, nemesis.recorder);
    let next = site.next.as_ref().ok_or(Error::NoUpgrade("no earlier release was installed"))?;
    let id = nemesis.begin(step, "upgrade", "to the release under test".to_owned());
    cluster::retire(cluster)?;
    let leases = operator::held_leases(&cluster.client, &cluster.facts.operator_namespaces).await?;
    let install = async {
        operator::install(cluster, &next.subject.install).await?;
        verify_operator(cluster, next).await
    };
    timeout(within, install).await.map_err(|_| Error::NoUpgrade("it did not finish in time"))??;
    recorder.event(Event::FaultConfirmed(id));

    let pending = match operator::await_handover(&cluster.client, &leases, within).await {
        Err(operator::Error::Api(api::Error::NotReady { .. })) => recorder.state(State::declared),
        other => other.map(|()| 0)?,
    };
    nemesis.end_request(id, "the new release's election", within, pending);

    // A release may come with another resource, which keeps the size that the store has by now.
    if next.subject.resource != site.first.subject.resource {
        let mut resource = next.subject.resource.clone();
        let size = next.subject.size_field.as_ref().and_then(|pointer| resource.pointer_mut(pointer));
        size.into_iter().for_each(|size| *size = json!(recorder.state(State::declared)));
        api::apply(&cluster.client, &resource, &site.namespace).await?;
    }
    // Another change, such as one of the operator's image alone, need not restart any member.
    if next.store_image() != site.first.store_image() {
        *lock(&nemesis.revised_by) = Some(id);
    }
    for extra in next.subject.extras.iter().filter(|it| !site.first.subject.extras.contains(it)) {
        api::apply(&cluster.client, extra, &site.namespace).await?;
    }
    recorder.event(Event::FaultHealed(id));
    Ok(())
}
