//! The `expand` section: how the members' volumes are grown.

use serde::Deserialize;
use serde_json::Value;

use super::{Procedure, condition, operation};
use crate::Error;
use crate::action::Mode;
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
    /// The operator is asked three times: to stop the members, to expand, and to start them.
    Stopped(Box<[Procedure; 3]>),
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
    stop: Option<Stage>,
    start: Option<Stage>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stage {
    request: Option<Value>,
    patch: Option<Value>,
    #[serde(default)]
    done: Vec<condition::Written>,
    #[serde(default)]
    failed: Vec<condition::Written>,
}

impl Stage {
    fn read(self, at: &YamlPath) -> Parsed<Procedure> {
        let Self { request, patch, done, failed } = self;
        match (operation::Written { request, patch, done, failed, ..Default::default() }).read(at)? {
            it if it.ask.is_none() => Err(at.error("expected either a `request` or a mapping `patch`")),
            it if it.done.is_empty() => Err(at.error("`done` must say how the operator reports success")),
            it => Ok(it),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Direct {
    Claims,
    ClaimsAndOwner,
}

pub(super) fn read(document: &Document, mode: Mode) -> Result<Option<ExpandMethod>, Error> {
    let Section { expand } = document.decode()?;
    expand.map(|it| route(it, mode)).transpose().map_err(|error| document.explain(error))
}

fn route(written: Written, mode: Mode) -> Parsed<ExpandMethod> {
    let Written { direct, request, patch, done, failed, stop, start } = written;
    let at = YamlPath::ROOT.key(SECTION);
    match (direct, usize::from(request.is_some()) + usize::from(patch.is_some())) {
        (Some(_), 0) if !done.is_empty() || !failed.is_empty() || stop.is_some() || start.is_some() => {
            Err(at.error("`done`, `failed`, `stop` and `start` go with `request` or `patch`"))
        }
        (Some(Direct::Claims), 0) => Ok(ExpandMethod::Claims),
        (Some(Direct::ClaimsAndOwner), 0) => Ok(ExpandMethod::Direct),
        (None, 1) => {
            let expand = Stage { request, patch, done, failed }.read(&at)?;
            let read = |stage: Option<Stage>, key: &str| stage.map(|it| it.read(&at.key(key))).transpose();
            match (read(stop, "stop")?, read(start, "start")?) {
                (Some(stop), Some(start)) if mode == Mode::Offline => {
                    Ok(ExpandMethod::Stopped(Box::new([stop, expand, start])))
                }
                (Some(_), Some(_)) | (None, None) => Ok(ExpandMethod::Operator(expand)),
                _ => Err(at.error("`stop` and `start` go together")),
            }
        }
        _ => Err(at.error("expected exactly one of `direct`, `request` and a mapping `patch`")),
    }
}
