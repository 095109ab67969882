//! Reading the objects in the store's namespace, once they have come to rest.

use std::time::Duration;

use quorate_evidence::{Event, Nanos};
use quorate_plan::Plan;
use tokio::time::sleep;

use super::setup::TestEnvironment;
use crate::k8s;
use crate::observe::Inventory;
use crate::record::Recorder;
use crate::util::secrets::masked;

const BETWEEN_READS: Duration = Duration::from_secs(2);

/// They have until `deadline` to be as the scenario expects. If it expects nothing, they must stay the same for as long
/// as a status may lag, or later runs would be held to a state that was only passing.
pub(super) async fn read(
    plan: &Plan,
    env: &TestEnvironment,
    recorder: &Recorder,
    deadline: Nanos,
) -> Result<(), k8s::Error> {
    recorder.stage("reading the objects");
    let inventory = Inventory::of(&env.cluster.client, &env.namespace).await?;
    let (expected, lag) =
        (masked(plan.scenario.end_state.clone()), plan.limits.status_lag_ms.saturating_mul(1_000_000));
    let (mut objects, mut since) = (inventory.read().await?, recorder.now());
    while recorder.now() < deadline {
        match &expected {
            Some(expected) if expected.differences(&objects).is_empty() => break,
            None if recorder.now() - since >= lag => break,
            _ => sleep(BETWEEN_READS).await,
        }
        let now = inventory.read().await?;
        if now != objects {
            (objects, since) = (now, recorder.now());
        }
    }
    if expected.is_none() && recorder.now() - since < lag {
        recorder.event(Event::Note("the objects were not seen to come to rest".to_owned()));
    }
    recorder.event(Event::Objects(objects));
    Ok(())
}
