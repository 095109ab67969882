//! The `expand` section: how the members' volumes are grown.

use serde::Deserialize;
use serde_json::Value;

use super::{Procedure, condition, operation};
use crate::Error;
use crate::yaml::{Document, Parsed, YamlPath};

pub(super) const SECTION: &str = "expand";

/// How one expansion is carried out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ExpandMethod {
    /// quorate patches the claims, and recreates their StatefulSet with the new size.
    Direct,
    /// quorate patches the claims, and leaves their owner to its operator. The members cannot be stopped.
    Claims,
    /// The operator is asked.
    Operator(Procedure),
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
    match (direct, usize::from(request.is_some()) + usize::from(patch.is_some())) {
        (Some(_), 0) if !done.is_empty() || !failed.is_empty() => {
            Err(at.error("`done` and `failed` go with `request` or `patch`"))
        }
        (Some(Direct::Claims), 0) => Ok(ExpandMethod::Claims),
        (Some(Direct::ClaimsAndOwner), 0) => Ok(ExpandMethod::Direct),
        (None, 1) => {
            match (operation::Written { request, patch, done, failed, ..Default::default() }).read(&at)? {
                it if it.done.is_empty() => Err(at.error("`done` must say how the operator reports success")),
                it => Ok(ExpandMethod::Operator(it)),
            }
        }
        _ => Err(at.error("expected exactly one of `direct`, `request` and a mapping `patch`")),
    }
}
