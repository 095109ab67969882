//! A cluster's state, gathered object by object.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::object::{Budget, Claim, Meta, Node, Object, Pod, Type, Volume, Workload};
use crate::{Error, Warning, WarningKind};

/// What a live caller should list in all namespaces, as `(apiVersion, kind, plural)`.
pub const NEEDED: &[(&str, &str, &str)] = &[
    ("v1", "Pod", "pods"),
    ("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"),
    ("apps/v1", "DaemonSet", "daemonsets"),
    ("apps/v1", "StatefulSet", "statefulsets"),
    ("v1", "Node", "nodes"),
    ("v1", "Namespace", "namespaces"),
    ("v1", "PersistentVolumeClaim", "persistentvolumeclaims"),
    ("v1", "PersistentVolume", "persistentvolumes"),
];

/// Custom resources that declare a store's size, for a live caller to list where they are served.
pub const OPTIONAL: &[(&str, &str, &str)] = &[
    ("etcd-operator.cozystack.io/v1alpha2", "EtcdCluster", "etcdclusters"),
    ("kubedb.com/v1alpha2", "Etcd", "etcds"),
    ("specimen.quorate.test/v1", "EtcdCluster", "etcdclusters"),
];

/// A cluster's state, reduced to what a drain depends on.
#[derive(Debug, Default)]
pub struct Snapshot {
    pub(crate) pods: Vec<Pod>,
    pub(crate) budgets: Vec<Budget>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) claims: Vec<Claim>,
    pub(crate) volumes: Vec<Volume>,
    pub(crate) namespaces: Vec<Meta>,
    pub(crate) daemon_sets: Vec<Meta>,
    pub(crate) workloads: Vec<Workload>,
    /// Doubts about the input itself.
    pub(crate) doubts: Vec<Warning>,
    /// The kinds of which a typed list was seen, even an empty one.
    listed: BTreeSet<String>,
    /// The kinds of which a page was seen that says that more follow, and those of which a last page was seen.
    continued: BTreeSet<String>,
    concluded: BTreeSet<String>,
}

impl Snapshot {
    /// Adds any Kubernetes object, or a list of them. Kinds that do not matter are ignored.
    /// Of two copies of an object, the one with the higher resource version counts.
    pub fn add(&mut self, object: &Value) -> Result<(), Error> {
        self.add_item(object, &Type::default())
    }

    /// Records that every kind in [`NEEDED`] was listed, so that an absent object does not exist.
    pub fn mark_complete(&mut self) {
        self.listed.extend(NEEDED.iter().map(|(_, kind, _)| (*kind).to_owned()));
    }

    pub(crate) fn was_listed(&self, kind: &str) -> bool {
        self.listed.contains(kind)
    }

    /// Refuses a list whose last page is missing.
    pub(crate) fn check_pages(&self) -> Result<(), Error> {
        self.continued.difference(&self.concluded).next().map_or(Ok(()), |kind| {
            Err(Error::Missing(format!(
                "the last page of a {kind}List is not in the input; `kubectl get -o json` fetches all pages"
            )))
        })
    }

    /// Adds an object whose list may have implied its type.
    pub(crate) fn add_item(&mut self, object: &Value, implied: &Type) -> Result<(), Error> {
        let of = Type::of(object).or(implied);
        let malformed = |problem: String| Error::Malformed { object: describe(&of, object), problem };
        if !object.is_object() {
            return Err(malformed("it is not a map of fields".into()));
        }
        // Tools such as jq often leave a list with nothing but its items.
        let bare_list = (of.kind.is_empty() && object.get("items").is_some()).then(Type::default);
        if let Some(item) = of.item().or(bare_list) {
            return match object.get("items") {
                Some(items @ (Value::Array(_) | Value::Null)) => {
                    self.note_list(&item, object);
                    items.as_array().into_iter().flatten().try_for_each(|each| self.add_item(each, &item))
                }
                // A custom kind may just happen to end in "List".
                _ if !of.is_builtin() => Ok(()),
                _ => Err(malformed("it has no array of items".into())),
            };
        }
        match (of.group(), of.kind.as_str()) {
            (_, "") => return Err(malformed("it has no kind".into())),
            ("meta.k8s.io", "Table") => {
                return Err(malformed("it is table output; save with -o json".into()));
            }
            ("", "Status") => {
                return Err(malformed(format!("it is an error from the API server: {}", object["message"])));
            }
            _ if of.is_misspelt() => return Err(malformed("a kind is spelt like Pod or DaemonSet".into())),
            _ => {}
        }
        let mut track = serde_path_to_error::Track::new();
        let parsed = Object::parse(&of, serde_path_to_error::Deserializer::new(object, &mut track));
        let parsed = parsed.map_err(|cause| match track.path().to_string().as_str() {
            "." => malformed(cause.to_string()),
            path => malformed(format!("{path}: {cause}")),
        })?;
        self.keep(parsed);
        Ok(())
    }

    fn note_list(&mut self, item: &Type, list: &Value) {
        if list.pointer("/metadata/continue").and_then(Value::as_str).is_some_and(|token| !token.is_empty()) {
            let message = "a list in the input is one page of several; assumed that the others are given too. \
                           `kubectl get -o json` fetches them all";
            self.doubts.push(Warning::new(WarningKind::Assumption, message));
            self.continued.insert(item.kind.clone());
        } else {
            self.concluded.insert(item.kind.clone());
        }
        if item.is_builtin() {
            self.listed.insert(item.kind.clone());
        }
    }

    pub(crate) fn keep(&mut self, object: Option<Object>) {
        match object {
            Some(Object::Pod(pod)) => self.pods.push(pod),
            Some(Object::Budget(budget)) => self.budgets.push(budget),
            Some(Object::Node(node)) => self.nodes.push(node),
            Some(Object::Claim(claim)) => self.claims.push(claim),
            Some(Object::Volume(volume)) => self.volumes.push(volume),
            Some(Object::Namespace(meta)) => self.namespaces.push(meta),
            Some(Object::DaemonSet(meta)) => self.daemon_sets.push(meta),
            Some(Object::Workload(workload)) => self.workloads.push(workload),
            None => {}
        }
    }
}

fn describe(of: &Type, object: &Value) -> String {
    let text = |pointer| object.pointer(pointer).and_then(Value::as_str);
    let kind = if of.kind.is_empty() { "object" } else { &of.kind };
    match (text("/metadata/namespace"), text("/metadata/name")) {
        (Some(namespace), Some(name)) => format!("{kind} {namespace}/{name}"),
        (None, Some(name)) => format!("{kind} {name}"),
        (_, None) => format!("an unnamed {kind}"),
    }
}
