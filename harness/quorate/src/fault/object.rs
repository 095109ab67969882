//! `apply` and `patch`: a change to any object, which a heal takes back.

use kube::api::{DeleteParams, Patch as KubePatch, PatchParams};
use quorate_evidence::Event;
use quorate_plan::{Apply, Patch};
use serde_json::{Value, json};

use super::{Error, Nemesis, Undo};
use crate::api::{self, Locator, during};
use crate::cluster::Cluster;
use crate::lock;

pub async fn apply(nemesis: &Nemesis<'_>, step: &str, apply: &Apply) -> Result<(), Error> {
    let object = fill(&apply.object, nemesis);
    change(nemesis, (step, "apply"), Locator::of(&object, nemesis.namespace), &object, apply.keep).await
}

pub async fn patch(nemesis: &Nemesis<'_>, step: &str, patch: &Patch) -> Result<(), Error> {
    change(
        nemesis,
        (step, "patch"),
        nemesis.locate(patch.object.as_ref()),
        &fill(&patch.merge, nemesis),
        patch.keep,
    )
    .await
}

async fn change(
    nemesis: &Nemesis<'_>,
    (step, kind): (&str, &str),
    locator: Locator,
    fields: &Value,
    keep: bool,
) -> Result<(), Error> {
    nemesis.cluster.require_inside(&locator, nemesis.namespace).await?;
    let (api, name) = (locator.api(&nemesis.cluster.client).await?, &locator.name);
    let before = api.get_opt(name).await.map_err(during(format!("read {locator}")))?.map(|it| json!(it));
    if before.is_none() && kind == "patch" {
        return Err(Error::NoTarget(locator.to_string(), "it does not exist".to_owned()));
    }
    let id = nemesis.begin(step, kind, locator.to_string());
    let undo = Undo::Restore(locator.clone(), before.as_ref().map(|before| reverse(fields, before)));
    nemesis.plan_undo(id, &if keep { Undo::Afterwards(Box::new(undo)) } else { undo })?;

    // Merged and not applied on the server's side, which would drop the fields that set-up gave the same object.
    let params = PatchParams::default().validation_strict();
    match &before {
        Some(before) => {
            let stored = api.patch(name, &params, &KubePatch::Merge(fields)).await;
            if stored.map_err(during(format!("patch {locator}")))?.metadata.resource_version.as_deref()
                == before["metadata"]["resourceVersion"].as_str()
            {
                return Err(Error::Unconfirmed(format!("{locator} did not change")));
            }
        }
        None => drop(api::apply(&nemesis.cluster.client, fields, nemesis.namespace).await?),
    }
    nemesis.recorder.event(Event::FaultConfirmed(id));
    if locator == nemesis.locate(None) {
        *lock(&nemesis.revised_by) = Some(id);
    }
    if keep {
        nemesis.recorder.event(Event::FaultHealed(id));
    }
    Ok(())
}

pub(super) async fn restore(
    cluster: &Cluster,
    locator: &Locator,
    patch: Option<&Value>,
) -> Result<(), api::Error> {
    let (api, name) = (locator.api(&cluster.client).await?, &locator.name);
    let result = match patch {
        Some(patch) => api.patch(name, &PatchParams::default(), &KubePatch::Merge(patch)).await.map(drop),
        None => api.delete(name, &DeleteParams::default()).await.map(drop),
    };
    api::unless_gone(result, format!("restore {locator}"))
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
fn fill(value: &Value, nemesis: &Nemesis<'_>) -> Value {
    match value {
        Value::String(text) if text == "$store" => json!(nemesis.subject.name),
        Value::String(text) if text == "$namespace" => json!(nemesis.namespace),
        Value::String(text) if text == "$members" => json!(nemesis.subject.members.selector),
        Value::Array(items) => items.iter().map(|item| fill(item, nemesis)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), fill(field, nemesis))).collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
