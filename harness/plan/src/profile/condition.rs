//! Conditions on Kubernetes objects, for `ready`, an installation's waits and a scenario's `when`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::objects;
use crate::scalars::Words;
use crate::yaml::{Parsed, YamlPath};

/// Something that must hold of one object.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Condition {
    /// The object, or `None` for the store's resource.
    pub object: Option<ObjectRef>,
    test: Test,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
enum Test {
    Field { pointer: String, equals: Value },
    Status { kind: String, reason: Option<String> },
}

/// An object in the namespace of the store or installation step, or one that has no namespace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ObjectRef {
    /// Its group and version, such as `apps/v1`.
    pub api_version: String,
    /// Its kind.
    pub kind: String,
    /// Its name.
    pub name: String,
}

impl Condition {
    /// `None` if the condition holds of `object`, or else how it does not, such as
    /// `/status/readyMembers is 2, not 3`.
    pub fn unmet(&self, object: &Value) -> Option<String> {
        match &self.test {
            Test::Field { pointer, equals } => match object.pointer(pointer) {
                Some(found) if same(found, equals) => None,
                _ if objects::is_secret(object) => {
                    Some(format!("{pointer} does not have the expected value"))
                }
                Some(found) => Some(format!("{pointer} is {found}, not {equals}")),
                None => Some(format!("{pointer} is absent, not {equals}")),
            },
            Test::Status { kind, reason } => {
                let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
                let Some(found) = conditions.find(|condition| condition["type"] == *kind) else {
                    return Some(format!("condition {kind} is absent"));
                };
                let text = |key: &str| found[key].as_str().filter(|text| !text.is_empty());
                if text("status") != Some("True") {
                    let why: Vec<_> = [text("reason"), text("message")].into_iter().flatten().collect();
                    let why = if why.is_empty() { String::new() } else { format!(" ({})", why.join(": ")) };
                    return Some(format!("condition {kind} is {}{why}", text("status").unwrap_or("Unknown")));
                }
                let wanted = reason.as_deref().filter(|wanted| text("reason") != Some(wanted))?;
                let given = text("reason").unwrap_or("none");
                Some(format!("condition {kind} has reason {given}, not {wanted}"))
            }
        }
    }
}

/// A template's `4 / 2` is 2.0, which JSON tells from 2.
fn same(a: &Value, b: &Value) -> bool {
    a == b || ((a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Written {
    pub object: Option<ObjectRef>,
    pub field: Option<String>,
    pub equals: Option<Value>,
    pub condition: Option<Words>,
    pub reason: Option<Words>,
}

impl Written {
    pub fn read(self, at: &YamlPath) -> Parsed<Condition> {
        let test = match (self.field, self.equals, self.condition, self.reason) {
            (Some(pointer), Some(equals), None, None) => {
                objects::check_pointer(&pointer, &at.key("field"))?;
                Test::Field { pointer, equals }
            }
            (None, None, Some(kind), reason) => {
                Test::Status { kind: kind.0, reason: reason.map(|words| words.0) }
            }
            _ => {
                let cause = "expected either `field` with `equals`, or `condition` with an optional `reason`";
                return Err(at.error(cause));
            }
        };
        Ok(Condition { object: self.object, test })
    }
}

pub(super) fn read(written: Vec<Written>, at: &YamlPath, needs_object: bool) -> Parsed<Vec<Condition>> {
    let read = |(index, written): (usize, Written)| {
        let at = at.item(index);
        let condition = written.read(&at)?;
        if needs_object && condition.object.is_none() {
            let help = "add `object: {api-version: ..., kind: ..., name: ...}`";
            return Err(at.error("an installation's wait must name its `object`").help(help));
        }
        Ok(condition)
    };
    written.into_iter().enumerate().map(read).collect()
}
