//! Changes to Kubernetes objects, which several faults make.

use kube::api::{Patch, PatchParams};
use quorate_plan::action::ActionSpec;
use serde_json::{Value, json};

use super::{Confirmed, Error, StepContext, Undo, Victims, no_target};
use crate::k8s::{self, Locator, during};
use crate::util::lock;

/// The object as it is stored, if it exists.
pub(super) async fn read(cx: &StepContext<'_>, locator: &Locator) -> Result<Option<Value>, Error> {
    cx.cluster.require_inside(locator, cx.namespace).await?;
    let found = locator.api(&cx.cluster.client).await?.get_opt(&locator.name).await;
    Ok(found.map_err(during(format!("read {locator}")))?.map(|it| json!(it)))
}

/// Merges `fields` into an object that was as `before`, or creates it. A heal takes that back, unless it is to `keep`.
pub(super) async fn change(
    cx: &StepContext<'_>,
    spec: &impl ActionSpec,
    (locator, before): (Locator, Option<Value>),
    fields: &Value,
    keep: bool,
) -> Result<Confirmed, Error> {
    let undo = Undo::Restore(locator.clone(), before.as_ref().map(|before| reverse(fields, before)));
    let fault = cx.start(spec, Victims::none(&locator), Some(if keep { undo.afterwards() } else { undo }))?;
    match &before {
        Some(before) => {
            // Merged and not applied on the server's side, which would drop the fields that set-up gave the object.
            let (api, params) =
                (locator.api(&cx.cluster.client).await?, PatchParams::default().validation_strict());
            let stored = api.patch(&locator.name, &params, &Patch::Merge(fields)).await;
            if stored.map_err(during(format!("patch {locator}")))?.metadata.resource_version.as_deref()
                == before["metadata"]["resourceVersion"].as_str()
            {
                return Err(Error::Unconfirmed(format!("{locator} did not change")));
            }
        }
        None => drop(k8s::apply(&cx.cluster.client, fields, cx.namespace).await?),
    }
    if locator == cx.locate(None) {
        *lock(&cx.revised_by) = Some(fault.id);
    }
    Ok(fault.confirm_by_answer())
}

/// Sets one field of the store's resource. That has taken hold once the API server has stored it.
pub(super) async fn set_field(
    cx: &StepContext<'_>,
    pointer: Option<&str>,
    value: Value,
) -> Result<(), Error> {
    let pointer = pointer.ok_or_else(|| no_target("the field", "the profile names none"))?;
    let locator = cx.locate(None);
    let stored = k8s::merge(&cx.cluster.client, &locator, &nested(pointer, value.clone())).await?;
    // The server drops a field that the definition does not have.
    if stored.pointer(pointer) != Some(&value) {
        return Err(Error::Unconfirmed(format!("{locator} did not keep the value at {pointer}")));
    }
    Ok(())
}

/// A merge patch that sets one field.
fn nested(pointer: &str, value: Value) -> Value {
    let keys = pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
    keys.collect::<Vec<_>>().into_iter().rfold(value, |inner, key| json!({key: inner}))
}

/// The merge patch that takes `patch` back, and leaves alone whatever else has changed by then.
fn reverse(patch: &Value, before: &Value) -> Value {
    match patch {
        Value::Object(fields) if before.is_object() => {
            fields.iter().map(|(key, value)| (key.clone(), reverse(value, &before[key]))).collect()
        }
        _ => before.clone(),
    }
}

/// Fills in what a scenario cannot know. Only a whole value counts, so no other text needs an escape.
pub(super) fn fill(value: &Value, cx: &StepContext<'_>) -> Value {
    match value {
        Value::String(text) if text == "$store" => json!(cx.profile.name),
        Value::String(text) if text == "$namespace" => json!(cx.namespace),
        Value::String(text) if text == "$members" => json!(cx.profile.members.selector),
        Value::Array(items) => items.iter().map(|item| fill(item, cx)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), fill(field, cx))).collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_becomes_nested_keys() {
        assert_eq!(nested("/spec/a.test~1b~0", json!(3)), json!({"spec": {"a.test/b~": 3}}));
    }

    #[test]
    fn a_reversed_patch_restores_what_was_changed_added_or_removed_and_names_nothing_else() {
        let before = json!({"spec": {"size": 3, "list": [1], "gone": {"a": 1}, "other": true}});
        let patch = json!({"spec": {"size": 5, "list": [2], "gone": null, "new": {"b": 2}}});
        assert_eq!(
            reverse(&patch, &before),
            json!({"spec": {"size": 3, "list": [1], "gone": {"a": 1}, "new": null}})
        );
    }
}
