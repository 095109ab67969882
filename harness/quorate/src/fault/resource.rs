//! `scale` and `rollout`: changes to the store's resource, which take hold once the API server has stored them.

use std::collections::BTreeSet;
use std::time::Duration;

use quorate_evidence::Event;
use quorate_judge::State;
use quorate_plan::Scale;
use serde_json::{Value, json};

use super::{Error, Nemesis};
use crate::api;

pub async fn scale(nemesis: &Nemesis<'_>, step: &str, scale: &Scale) -> Result<(), Error> {
    let recorder = nemesis.recorder;
    let from = recorder.state(State::declared);
    let id = nemesis.begin(step, "scale", format!("from {from} to {}", scale.members));
    // Before the change, so that no removal is held to the old size.
    recorder.event(Event::Resized(scale.members));
    change(nemesis, nemesis.subject.size_field.as_deref(), json!(scale.members)).await?;
    recorder.event(Event::FaultConfirmed(id));

    let reached = |state: &State| match scale.until_voters.map(|count| count as usize) {
        Some(count) => {
            let (listed, live) = (state.voters().len(), state.live_voters().count());
            if count > from { live >= count } else { listed <= count }
        }
        None => state.healthy_since().is_some() && state.voters().len() == state.declared(),
    };
    let ended = recorder.wait_for(scale.timeout, |state| reached(state).then_some(())).await;
    let short = || recorder.state(|state| state.live_voters().count().abs_diff(state.declared()).max(1));
    nemesis.end_request(id, "the change of size", scale.timeout, ended.map_or_else(short, |()| 0));
    recorder.event(Event::FaultHealed(id));
    Ok(())
}

pub async fn rollout(nemesis: &Nemesis<'_>, step: &str, timeout: Duration) -> Result<(), Error> {
    let recorder = nemesis.recorder;
    let old: BTreeSet<String> =
        recorder.state(|state| state.member_pods().map(|it| it.uid.clone()).collect());
    let id = nemesis.begin(step, "rollout", format!("of {} members", old.len()));
    change(nemesis, nemesis.subject.rollout_field.as_deref(), json!(format!("quorate-{id}"))).await?;
    recorder.event(Event::FaultConfirmed(id));

    let left = |state: &State| state.member_pods().filter(|pod| old.contains(&pod.uid)).count();
    recorder.wait_for(timeout, |state| (left(state) == 0).then_some(())).await;
    nemesis.end_request(id, "the rollout", timeout, recorder.state(left));
    recorder.event(Event::FaultHealed(id));
    Ok(())
}

async fn change(nemesis: &Nemesis<'_>, pointer: Option<&str>, value: Value) -> Result<(), Error> {
    let pointer = pointer
        .ok_or_else(|| Error::NoTarget("the field".to_owned(), "the profile names none".to_owned()))?;
    let locator = nemesis.locate(None);
    let stored = api::merge(&nemesis.cluster.client, &locator, &patch(pointer, value.clone())).await?;
    // The server drops a field that the definition does not have.
    if stored.pointer(pointer) != Some(&value) {
        return Err(Error::Unconfirmed(format!("{locator} did not keep the value at {pointer}")));
    }
    Ok(())
}

/// A merge patch that sets one field.
fn patch(pointer: &str, value: Value) -> Value {
    let keys = pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
    keys.collect::<Vec<_>>().into_iter().rfold(value, |inner, key| json!({key: inner}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_becomes_nested_keys() {
        assert_eq!(patch("/spec/a.test~1b~0", json!(3)), json!({"spec": {"a.test/b~": 3}}));
    }
}
