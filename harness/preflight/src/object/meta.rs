//! The metadata that all kinds share.

use std::fmt;
use std::time::SystemTime;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Text, nullable};
use crate::labels::Labels;

#[derive(Debug, Deserialize)]
#[serde(try_from = "RawMeta")]
pub(crate) struct Meta {
    pub name: Box<str>,
    /// `default` where the object names none, cluster-scoped objects included.
    pub namespace: Box<str>,
    /// The resource version, which decides between two copies of one object.
    pub version: u64,
    pub generation: i64,
    pub labels: Labels,
    pub controller: Option<Owner>,
    pub is_mirror: bool,
    /// The deletion timestamp, which is the end of the grace period.
    pub deleted: Option<SystemTime>,
    pub finalizers: Box<[Box<str>]>,
}

/// The owner reference with `controller: true`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Owner {
    pub kind: Box<str>,
    pub name: Box<str>,
    in_apps_v1: bool,
}

impl Owner {
    /// From 1.34, kubectl takes a custom resource called DaemonSet for an ordinary controller.
    pub fn is_daemon_set(&self) -> bool {
        self.in_apps_v1 && &*self.kind == "DaemonSet"
    }

    /// Whether it numbers its pods, and recreates each under the same name.
    pub fn is_stateful_set(&self) -> bool {
        matches!(&*self.kind, "StatefulSet" | "PetSet")
    }
}

impl Meta {
    pub fn key(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }
}

impl fmt::Display for Meta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a map of metadata")]
struct RawMeta<'a> {
    name: Box<str>,
    namespace: Option<Box<str>>,
    #[serde(borrow)]
    resource_version: Option<Text<'a>>,
    generation: Option<i64>,
    labels: Option<Labels>,
    annotations: Option<Annotations>,
    #[serde(borrow, default, deserialize_with = "nullable")]
    owner_references: Vec<Reference<'a>>,
    #[serde(borrow)]
    deletion_timestamp: Option<Text<'a>>,
    finalizers: Option<Box<[Box<str>]>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a map of annotations")]
struct Annotations {
    #[serde(rename = "kubernetes.io/config.mirror")]
    mirror: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an owner reference")]
struct Reference<'a> {
    #[serde(borrow)]
    api_version: Option<Text<'a>>,
    kind: Box<str>,
    name: Box<str>,
    controller: Option<bool>,
}

impl TryFrom<RawMeta<'_>> for Meta {
    type Error = String;

    fn try_from(raw: RawMeta<'_>) -> Result<Self, String> {
        let time = |Text(text): Text| {
            humantime::parse_rfc3339_weak(&text).map_err(|_| {
                format!("deletionTimestamp {text:?} is not a UTC time like 2026-01-02T03:04:05Z")
            })
        };
        let controller = raw.owner_references.into_iter().find(|owner| owner.controller == Some(true));
        Ok(Self {
            name: raw.name,
            namespace: raw.namespace.filter(|name| !name.is_empty()).unwrap_or_else(|| "default".into()),
            version: raw.resource_version.and_then(|Text(text)| text.parse().ok()).unwrap_or(0),
            generation: raw.generation.unwrap_or(0),
            labels: raw.labels.unwrap_or_default(),
            controller: controller.map(|Reference { api_version, kind, name, .. }| Owner {
                kind,
                name,
                in_apps_v1: api_version.is_none_or(|Text(version)| version == "apps/v1"),
            }),
            is_mirror: raw.annotations.is_some_and(|annotations| annotations.mirror.is_some()),
            deleted: raw.deletion_timestamp.map(time).transpose()?,
            finalizers: raw.finalizers.unwrap_or_default(),
        })
    }
}
