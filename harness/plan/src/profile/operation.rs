//! The `operations` section: what an operator can be asked to do, and how it answers.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::condition::{self, Condition};
use crate::action::OperationKind;
use crate::yaml::{Document, Parsed, YamlPath};
use crate::{Error, Label, objects};

pub(super) const SECTION: &str = "operations";

/// How an operator is asked for something.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ask {
    /// By making this object.
    Request(Value),
    /// By merging these fields into the store's resource.
    Patch(Value),
}

/// How one operation is carried out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Procedure {
    /// The objects to apply first.
    pub extras: Vec<Value>,
    /// It is `None` where members are to load new certificates unasked, or a restore needs only the resource.
    pub ask: Option<Ask>,
    /// All of these hold once it has succeeded. One that names no object is about the request or the resource.
    pub done: Vec<Condition>,
    /// One of these holds once it has been refused, or has failed.
    pub failed: Vec<Condition>,
    /// Whether it is done only once every member has a new pod.
    pub restarts_members: bool,
}

#[derive(Deserialize)]
struct Section {
    #[serde(default)]
    operations: BTreeMap<Label, Written>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Written {
    pub extras: Vec<Value>,
    pub request: Option<Value>,
    pub patch: Option<Value>,
    pub done: Vec<condition::Written>,
    pub failed: Vec<condition::Written>,
    pub restarts_members: bool,
}

impl Written {
    pub fn read(self, at: &YamlPath) -> Parsed<Procedure> {
        objects::check_all(&self.extras, &at.key("extras"))?;
        let ask = match (self.request, self.patch) {
            (None, None) => None,
            (Some(request), None) => {
                Some(objects::check(&request, &at.key("request")).map(|()| Ask::Request(request))?)
            }
            (None, Some(patch)) if patch.is_object() => Some(Ask::Patch(patch)),
            _ => return Err(at.error("expected either a `request` or a mapping `patch`")),
        };
        let done = condition::read(self.done, &at.key("done"), false)?;
        let failed = condition::read(self.failed, &at.key("failed"), false)?;
        Ok(Procedure { extras: self.extras, ask, done, failed, restarts_members: self.restarts_members })
    }
}

pub(super) fn read(document: &Document) -> Result<BTreeMap<Label, Procedure>, Error> {
    let Section { operations } = document.decode()?;
    let read = |(name, written): (Label, Written)| {
        let at = YamlPath::ROOT.key(SECTION).key(name.as_str());
        let (procedure, kind) = (written.read(&at)?, OperationKind::of(name));
        // quorate sees the other kinds through by itself.
        let is_opaque = matches!(kind, OperationKind::Backup | OperationKind::Other);
        if procedure.ask.is_none() && (is_opaque || kind == OperationKind::UpgradeStore) {
            Err(at.error("expected either a `request` or a mapping `patch`"))
        } else if is_opaque && procedure.done.is_empty() && !procedure.restarts_members {
            Err(at
                .error("`done` must say how the operator reports success")
                .help("or set `restarts-members: true`"))
        } else {
            Ok((name, procedure))
        }
    };
    operations.into_iter().map(read).collect::<Parsed<_>>().map_err(|error| document.explain(error))
}
