//! `--resource`: the user's own objects in place of the profile's.

use std::path::Path;

use serde_json::{Map, Value};

use crate::objects::{self, group_kind};
use crate::scenario::MAX_MEMBERS;
use crate::yaml::YamlPath;
use crate::{Error, RenderedProfile, Scenario, Step, secrecy};

/// What ties an exported object to the cluster that it came from.
const EXPORTED: [&str; 11] = [
    "namespace",
    "uid",
    "resourceVersion",
    "managedFields",
    "creationTimestamp",
    "generation",
    "ownerReferences",
    "finalizers",
    "selfLink",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The content of a `--resource` file, ready for another cluster.
#[derive(Debug, Clone)]
pub(crate) struct OwnResource {
    resource: Value,
    others: Vec<Value>,
    /// The name of each Service in the file, and the namespace that it came from.
    services: Vec<(String, String)>,
    pub members: u32,
}

impl OwnResource {
    /// `template` tells which object is the resource and where its size is; `members` is the size
    /// to write in if it has none.
    pub fn read(path: &Path, template: &RenderedProfile, members: u32) -> Result<Self, Error> {
        let Some(pointer) = &template.size_field else {
            let cause = "the profile has no `size-field`, so the store's size is unknown";
            return Err(Error::new("--resource", cause));
        };
        let wanted @ (group, kind) = group_kind(&template.resource);
        let (mut found, mut others, mut services) = (None, Vec::new(), Vec::new());
        for document in objects::read_documents(path)? {
            for (at, object) in objects::objects_in(&document)? {
                if group_kind(object) == ("", "Service") {
                    let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
                    services.push((objects::name(object).to_owned(), namespace.to_owned()));
                }
                let mut object = stripped(object);
                if group_kind(&object) != wanted {
                    others.push(object);
                    continue;
                }
                if found.is_some() {
                    let cause = format!("expected one {kind}, but found a second");
                    return Err(document.explain(at.error(cause)));
                }
                let members = size(&mut object, pointer, members).ok_or_else(|| {
                    let at = pointer.split('/').skip(1).fold(at, |at: YamlPath, key| at.key(key));
                    document.explain(at.error(format!("{pointer} must be a number from 1 to {MAX_MEMBERS}")))
                })?;
                found = Some((object, members));
            }
        }
        let cause = || format!("there is no {kind} of the API group `{group}`, which the profile runs");
        let (resource, members) = found.ok_or_else(|| Error::new(path.display(), cause()))?;
        Ok(Self { resource, others, services, members })
    }

    pub fn name(&self) -> &str {
        objects::name(&self.resource)
    }

    /// Why the scenario does not apply to it.
    pub fn lacking(&self, scenario: &Scenario) -> Option<String> {
        let has_outage = scenario.steps.iter().any(Step::has_outage);
        if scenario.members < 3 && self.members > scenario.members && has_outage {
            return Some(format!("it excuses an outage that a store of {} should not have", self.members));
        }
        // It is no template, so it must have the scenario's class and quota written in.
        let text = self.resource.to_string();
        let mut wanted = scenario.class.iter().cloned().chain(scenario.quota.map(|bytes| bytes.to_string()));
        wanted
            .find(|it| !text.contains(it))
            .map(|it| format!("the scenario's store needs {it}, which `--resource` does not name"))
    }

    /// A value in which the addresses of the file's own Services have this namespace.
    fn moved_to(&self, namespace: &str, value: &Value) -> Value {
        let replace = |text: String, (name, old): &(String, String)| {
            let (old, new) = (format!("{name}.{old}.svc"), format!("{name}.{namespace}.svc"));
            let ends_in_a_name = |text: &str| text.ends_with(|it: char| it.is_alphanumeric() || it == '-');
            let parts = text.split(&old).map(str::to_owned);
            let joined = parts.reduce(|head, part| {
                [&head, if ends_in_a_name(&head) { &old } else { &new }, &part].map(String::as_str).concat()
            });
            joined.unwrap_or_default()
        };
        match value {
            Value::String(text) => self.services.iter().fold(text.clone(), replace).into(),
            Value::Array(items) => items.iter().map(|item| self.moved_to(namespace, item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, it)| (key.clone(), self.moved_to(namespace, it))).collect()
            }
            other => other.clone(),
        }
    }

    pub fn collect_secrets(&self, secrets: &mut Vec<String>) {
        for secret in self.others.iter().filter(|object| objects::is_secret(object)) {
            secrecy::collect_from_secret(secret, secrets);
        }
    }

    pub fn apply_to(&self, profile: &mut RenderedProfile, namespace: &str) {
        profile.resource = self.moved_to(namespace, &self.resource);
        for own in &self.others {
            let name = objects::name(own);
            profile.secrets.retain(|generated| !(objects::is_secret(own) && generated.name == name));
            let is_same =
                |extra: &&mut Value| group_kind(extra) == group_kind(own) && objects::name(extra) == name;
            match profile.extras.iter_mut().find(is_same) {
                Some(extra) => *extra = self.moved_to(namespace, own),
                None => profile.extras.push(self.moved_to(namespace, own)),
            }
        }
    }
}

fn stripped(object: &Value) -> Value {
    let mut object = object.clone();
    let mut remove = |pointer: &str, keys: &[&str]| {
        if let Some(Value::Object(entries)) = object.pointer_mut(pointer) {
            entries.retain(|key, _| !keys.contains(&key.as_str()));
        }
    };
    remove("", &["status"]);
    remove("/metadata", &EXPORTED);
    remove("/metadata/annotations", &[LAST_APPLIED]);
    object
}

/// The size at `pointer`, after writing in `default` if there is none. `None` if it is unusable.
fn size(object: &mut Value, pointer: &str, default: u32) -> Option<u32> {
    let mut value = object;
    for key in pointer.split('/').skip(1) {
        if value.is_null() {
            *value = Map::new().into();
        }
        value = match value {
            Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?)?,
            other => {
                other.as_object_mut()?.entry(key.replace("~1", "/").replace("~0", "~")).or_insert(Value::Null)
            }
        };
    }
    if value.is_null() {
        *value = default.into();
    }
    u32::try_from(value.as_u64()?).ok().filter(|size| (1..=MAX_MEMBERS).contains(size))
}
