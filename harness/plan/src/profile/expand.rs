//! The `expand` section: how the members' volumes are grown.

use serde::Deserialize;
use serde_json::Value;

use super::condition::{self, Condition};
use crate::yaml::{Document, Parsed, YamlPath};
use crate::{Error, objects};

pub(super) const SECTION: &str = "expand";

/// How one expansion is carried out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ExpandMethod {
    /// quorate patches the claims, and recreates their StatefulSet with the new size.
    Direct,
    /// quorate patches the claims, and leaves their owner to its operator. The members cannot be stopped.
    Claims,
    /// The operator is asked.
    Operator {
        /// Whether `object` is a request to create, and not a merge patch for the store's resource.
        is_request: bool,
        /// The request, or the patch.
        object: Value,
        /// All of these hold once it has succeeded. One that names no object is about the request or the resource.
        done: Vec<Condition>,
        /// One of these holds once it has been refused, or has failed.
        failed: Vec<Condition>,
    },
}

#[derive(Deserialize)]
struct Section {
    expand: Option<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    direct: Option<Direct>,
    request: Option<Value>,
    patch: Option<Value>,
    #[serde(default)]
    done: Vec<condition::Written>,
    #[serde(default)]
    failed: Vec<condition::Written>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Direct {
    Claims,
    ClaimsAndOwner,
}

pub(super) fn read(document: &Document) -> Result<Option<ExpandMethod>, Error> {
    let Section { expand } = document.decode()?;
    expand.map(route).transpose().map_err(|error| document.explain(error))
}

fn route(Written { direct, request, patch, done, failed }: Written) -> Parsed<ExpandMethod> {
    let at = YamlPath::ROOT.key(SECTION);
    let (is_request, object) = match (direct, request, patch) {
        (Some(_), None, None) if !done.is_empty() || !failed.is_empty() => {
            return Err(at.error("`done` and `failed` go with `request` or `patch`"));
        }
        (Some(Direct::Claims), None, None) => return Ok(ExpandMethod::Claims),
        (Some(Direct::ClaimsAndOwner), None, None) => return Ok(ExpandMethod::Direct),
        (None, Some(request), None) => {
            objects::check(&request, &at.key("request")).map(|()| (true, request))?
        }
        (None, None, Some(patch)) if patch.is_object() => (false, patch),
        _ => return Err(at.error("expected exactly one of `direct`, `request` and a mapping `patch`")),
    };
    if done.is_empty() {
        return Err(at.error("`done` must say how the operator reports success"));
    }
    let (done, failed) =
        (condition::read(done, &at.key("done"), false)?, condition::read(failed, &at.key("failed"), false)?);
    Ok(ExpandMethod::Operator { is_request, object, done, failed })
}
