//! What a write did, told by its object before and after.

use std::collections::BTreeSet;

use quorate_agent::api_proxy::Stored;
use quorate_evidence::Write;
use quorate_evidence::statements::{fields, fold};
use quorate_plan::WritePattern;

pub(super) fn describe(
    Stored { verb, resource, name, is_status, before, after }: Stored,
    namespace: &str,
) -> Write {
    let [old, new] = [&before, &after].map(|it| BTreeSet::from_iter(fields(it)));
    let mut changed =
        Vec::from_iter(old.symmetric_difference(&new).map(|it| &it.0).filter(|_| before.is_object()));
    // Someone else may have written the other half in between, unless the resource has no status of its own.
    let is_its_own = |pointer: &&String| pointer.starts_with("/status/") == is_status;
    if changed.iter().any(is_its_own) {
        changed.retain(is_its_own);
    }
    let change = |pointer: &String| {
        let keys: Vec<&str> = pointer.split('/').take(1 + WritePattern::DEPTH).collect();
        let value = after.pointer(pointer).filter(|_| matches!(keys[..], ["", "status", _]));
        let word =
            value.and_then(|it| it.as_str().map(str::to_owned).or(it.as_bool().map(|it| it.to_string())));
        (
            fold(&keys.join("/"), namespace),
            word.filter(|it| !it.is_empty() && it.chars().all(char::is_alphabetic)),
        )
    };
    let changes = changed.into_iter().map(change);
    Write { verb, resource, pattern: fold(&name, namespace), name, changes: changes.collect() }
}

#[cfg(test)]
mod tests {
    use quorate_evidence::Verb;
    use serde_json::{Value, json};

    use super::*;

    fn update(is_status: bool, before: Value, after: Value) -> Write {
        describe(
            Stored {
                verb: Verb::Update,
                resource: "pods".into(),
                name: "p-1".into(),
                is_status,
                before,
                after,
            },
            "quorate-12ab34",
        )
    }

    #[test]
    fn an_update_is_told_by_what_it_changed_in_its_own_half_of_the_object() {
        let before =
            json!({"metadata": {"resourceVersion": "1", "labels": {"a/b": "x"}}, "status": {"phase": "New"}});
        let status =
            json!({"phase": "Done", "voter": false, "conditions": [{"type": "Ready", "status": "True"}]});
        let after = json!({"metadata": {"resourceVersion": "2"}, "status": status});
        let told =
            [false, true].map(|is_status| update(is_status, before.clone(), after.clone()).to_string());
        assert_eq!(
            told,
            [
                "update pods/p-1: /metadata/labels/a~1b",
                "update pods/p-1: /status/conditions/Ready, /status/phase to Done, /status/voter to false"
            ]
        );
        assert_eq!(update(false, Value::Null, after).to_string(), "update pods/p-1");
    }
}
