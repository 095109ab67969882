//! The few fields of each Kubernetes kind that a drain depends on. Everything else is skipped unparsed.

mod budget;
mod infrastructure;
mod meta;
mod pod;

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub(crate) use budget::Budget;
pub(crate) use infrastructure::{Claim, Node, NodeSelector, Taint, Volume};
pub(crate) use meta::{Meta, Owner};
pub(crate) use pod::{Phase, Placement, Pod};

/// Reads null as the default, as Go does.
pub(crate) fn nullable<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    d: D,
) -> Result<T, D::Error> {
    Option::deserialize(d).map(Option::unwrap_or_default)
}

/// A string that is borrowed from the input where possible.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// An `apiVersion` and a `kind`. Either may be empty: the items of a typed list state neither.
#[derive(Debug, Clone, Default)]
pub(crate) struct Type {
    pub api_version: String,
    pub kind: String,
}

impl Type {
    pub fn of(object: &Value) -> Self {
        let field = |name| object.get(name).and_then(Value::as_str).unwrap_or_default().to_owned();
        Self { api_version: field("apiVersion"), kind: field("kind") }
    }

    /// Fills in what an item left to its list.
    pub fn or(self, implied: &Self) -> Self {
        if self.kind.is_empty() { implied.clone() } else { self }
    }

    /// If this is a list, the type that it implies for its items.
    pub fn item(&self) -> Option<Self> {
        Some(Self { api_version: self.api_version.clone(), kind: self.kind.strip_suffix("List")?.into() })
    }

    /// Whether the kind is one like `pod` or `POD`, which must not pass for a kind that does not matter.
    pub fn is_misspelt(&self) -> bool {
        let kind = &self.kind;
        let camel_case = kind.starts_with(|c: char| c.is_ascii_uppercase())
            && kind.contains(|c: char| c.is_ascii_lowercase())
            && kind.chars().all(|c| c.is_ascii_alphanumeric());
        self.is_builtin() && !camel_case
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// Whether this is one of Kubernetes' own kinds. Longhorn, for one, has a Node of its own.
    pub fn is_builtin(&self) -> bool {
        matches!(self.group(), "" | "apps" | "policy")
    }
}

/// An object of a kind that matters.
pub(crate) enum Object {
    Pod(Pod),
    Budget(Budget),
    Node(Node),
    Claim(Claim),
    Volume(Volume),
    Namespace(Meta),
    DaemonSet(Meta),
    Workload(Workload),
}

/// Anything that declares a number of replicas: a StatefulSet, say, or an operator's resource.
#[derive(Debug)]
pub(crate) struct Workload {
    pub kind: String,
    pub meta: Meta,
    pub size: usize,
}

#[derive(Deserialize)]
struct Named {
    metadata: Meta,
}

#[derive(Deserialize)]
struct Scaled {
    metadata: Meta,
    #[serde(default, deserialize_with = "nullable")]
    spec: Scale,
}

#[derive(Default, Deserialize)]
struct Scale {
    replicas: Option<u32>,
}

impl Object {
    /// Consumes one object of the given type, and returns it if it matters.
    pub fn parse<'de, D: Deserializer<'de>>(of: &Type, d: D) -> Result<Option<Self>, D::Error> {
        if !of.is_builtin() {
            return Ok(custom(of, &Value::deserialize(d)?).map(Self::Workload));
        }
        Ok(Some(match of.kind.as_str() {
            "Pod" => Self::Pod(Pod::deserialize(d)?),
            "PodDisruptionBudget" => Self::Budget(Budget::deserialize(d)?.served_as(&of.api_version)),
            "Node" => Self::Node(Node::deserialize(d)?),
            "PersistentVolumeClaim" => Self::Claim(Claim::deserialize(d)?),
            "PersistentVolume" => Self::Volume(Volume::deserialize(d)?),
            "Namespace" => Self::Namespace(Named::deserialize(d)?.metadata),
            "DaemonSet" => Self::DaemonSet(Named::deserialize(d)?.metadata),
            "StatefulSet" | "ReplicaSet" | "ReplicationController" => {
                let Scaled { metadata: meta, spec } = Scaled::deserialize(d)?;
                let size = spec.replicas.unwrap_or(1) as usize;
                Self::Workload(Workload { kind: of.kind.clone(), meta, size })
            }
            _ => return IgnoredAny::deserialize(d).map(|_| None),
        }))
    }
}

/// A custom resource has no known schema, so nothing in it can be malformed.
fn custom(of: &Type, object: &Value) -> Option<Workload> {
    let spec = object.get("spec")?;
    let size = ["replicas", "size", "members"].into_iter().find_map(|field| spec.get(field)?.as_u64())?;
    let meta = Meta::deserialize(object.get("metadata")?).ok()?;
    Some(Workload { kind: of.kind.clone(), meta, size: u32::try_from(size).ok()? as usize })
}
