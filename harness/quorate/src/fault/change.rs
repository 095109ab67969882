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
    let before = read(cx, &locator).await?.ok_or_else(|| no_target(&locator, "it does not exist"))?;
    let patch = serde_json::from_value(setting(&before, pointer, value.clone()));
    let patch = Patch::<()>::Json(patch.map_err(|cause| no_target(pointer, cause.to_string()))?);
    let api = locator.api(&cx.cluster.client).await?;
    let stored = api.patch(&locator.name, &PatchParams::default(), &patch).await;
    let stored = json!(stored.map_err(during(format!("patch {locator}")))?);
    // The server drops a field that the definition does not have.
    if stored.pointer(pointer) != Some(&value) {
        return Err(Error::Unconfirmed(format!("{locator} did not keep the value at {pointer}")));
    }
    Ok(())
}

/// A JSON patch that sets one field, with any parents that it lacks. A merge patch could not reach into a list.
fn setting(object: &Value, pointer: &str, value: Value) -> Value {
    match pointer.rsplit_once('/') {
        Some((parent, key)) if object.pointer(parent).is_none_or(Value::is_null) => {
            setting(object, parent, json!({key.replace("~1", "/").replace("~0", "~"): value}))
        }
        _ => {
            let op = if object.pointer(pointer).is_some() { "replace" } else { "add" };
            json!([{"op": op, "path": pointer, "value": value}])
        }
    }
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
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("/size", json!({"size": 3, "none": null, "list": [{"size": 1}, 2]}))]
    #[case("/list/0/size", json!({"size": 1, "none": null, "list": [{"size": 3}, 2]}))]
    #[case("/list/1", json!({"size": 1, "none": null, "list": [{"size": 1}, 3]}))]
    #[case("/none/a", json!({"size": 1, "none": {"a": 3}, "list": [{"size": 1}, 2]}))]
    #[case("/list/0/a/b~1c~0", json!({"size": 1, "none": null, "list": [{"size": 1, "a": {"b/c~": 3}}, 2]}))]
    fn one_field_is_set_and_nothing_else(#[case] pointer: &str, #[case] expected: Value) {
        let mut object = json!({"size": 1, "none": null, "list": [{"size": 1}, 2]});
        let patch: json_patch::Patch = serde_json::from_value(setting(&object, pointer, json!(3))).unwrap();
        json_patch::patch(&mut object, &patch).unwrap();
        assert_eq!(object, expected);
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
