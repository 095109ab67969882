//! Renders a parsed tree leaf by leaf. What a leaf gives is never parsed or rendered again, so no
//! value can change the structure around it.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::expression::{Evaluator, sole_expression};
use crate::Error;
use crate::yaml::{Document, Moved, Parsed, YamlPath, describe};

const WHEN: &str = "$when";
const ITEMS: &str = "$items";

/// Some sections of a profile, rendered.
pub(super) struct Rendered {
    pub document: Document,
    /// The leaves that came whole from one expression.
    pub whole: BTreeSet<YamlPath>,
}

pub(super) fn render(profile: &Document, sections: &[&str], context: &Value) -> Result<Rendered, Error> {
    let mut walk = Walk { evaluator: Evaluator::new(context), moved: Moved::new(), whole: BTreeSet::new() };
    let mut root = Map::new();
    for &key in sections {
        let (Some(section), at) = (profile.root.get(key), YamlPath::ROOT.key(key)) else { continue };
        let rendered = walk.value(section, &at, &at).map_err(|error| profile.explain(error))?;
        root.extend(rendered.map(|value| (key.to_owned(), value)));
    }
    Ok(Rendered { document: profile.derive(root.into(), walk.moved), whole: walk.whole })
}

/// Throughout, `from` is where a value was written and `to` is where it ends up.
struct Walk {
    evaluator: Evaluator,
    moved: Moved,
    whole: BTreeSet<YamlPath>,
}

impl Walk {
    fn value(&mut self, value: &Value, from: &YamlPath, to: &YamlPath) -> Parsed<Option<Value>> {
        match value {
            Value::String(source) => {
                if sole_expression(source).is_some() {
                    self.whole.insert(to.clone());
                }
                self.evaluator.leaf(source, from)
            }
            Value::Array(items) => {
                let mut list = Vec::new();
                self.extend(&mut list, items, from, to)?;
                Ok(Some(list.into()))
            }
            Value::Object(entries) if self.is_wanted(entries, from)? => {
                let mut mapping = Map::new();
                for (key, value) in entries.iter().filter(|(key, _)| *key != WHEN) {
                    check_key(key, from)?;
                    let rendered = self.value(value, &from.key(key), &to.key(key))?;
                    mapping.extend(rendered.map(|value| (key.clone(), value)));
                }
                Ok(Some(mapping.into()))
            }
            Value::Object(_) => Ok(None),
            scalar => Ok(Some(scalar.clone())),
        }
    }

    fn is_wanted(&mut self, entries: &Map<String, Value>, from: &YamlPath) -> Parsed<bool> {
        match entries.get(WHEN) {
            None => Ok(true),
            Some(Value::Bool(wanted)) => Ok(*wanted),
            Some(Value::String(source)) => self.evaluator.holds(source, &from.key(WHEN)),
            Some(other) => {
                Err(from.key(WHEN).error(format!("`$when` takes an expression, not {}", describe(other))))
            }
        }
    }

    fn extend(
        &mut self,
        list: &mut Vec<Value>,
        items: &[Value],
        from: &YamlPath,
        to: &YamlPath,
    ) -> Parsed<()> {
        for (index, item) in items.iter().enumerate() {
            let from = from.item(index);
            if let Some(entries) = item.as_object().filter(|entries| entries.contains_key(ITEMS)) {
                self.splice(list, entries, &from, to)?;
            } else if let Some(value) = self.value(item, &from, &to.item(list.len()))? {
                self.moved.insert(to.item(list.len()), from);
                list.push(value);
            }
        }
        Ok(())
    }

    fn splice(
        &mut self,
        list: &mut Vec<Value>,
        entries: &Map<String, Value>,
        from: &YamlPath,
        to: &YamlPath,
    ) -> Parsed<()> {
        if let Some(key) = entries.keys().find(|key| *key != WHEN && *key != ITEMS) {
            let error = from.key(key).error(format!("`{key}` cannot stand beside `$items`"));
            return Err(error.on_key().among(key, &[WHEN]));
        }
        if !self.is_wanted(entries, from)? {
            return Ok(());
        }
        let from = from.key(ITEMS);
        let given = match entries.get(ITEMS) {
            Some(Value::Array(items)) => return self.extend(list, items, &from, to),
            Some(Value::String(source)) => self.evaluator.leaf(source, &from)?,
            other => other.cloned(),
        };
        match given {
            None => {}
            Some(Value::Array(items)) => {
                for item in items {
                    self.moved.insert(to.item(list.len()), from.clone());
                    list.push(item);
                }
            }
            Some(other) => return Err(from.error(format!("`$items` takes a list, not {}", describe(&other)))),
        }
        Ok(())
    }
}

/// Objects take any key, such as `$ref` or `$patch`, so these slips would otherwise reach the cluster.
fn check_key(key: &str, parent: &YamlPath) -> Parsed<()> {
    let error = |cause: String| parent.key(key).error(cause).on_key();
    let is_near =
        |directive: &&str| key.starts_with('$') && strsim::osa_distance(&key.to_lowercase(), directive) <= 1;
    if key == ITEMS {
        Err(error("`$items` belongs in an item of a list".to_owned()))
    } else if let Some(directive) = [WHEN, ITEMS].into_iter().find(is_near).or((key == "$if").then_some(WHEN))
    {
        Err(error(format!("unknown key `{key}`")).suggest(directive))
    } else if key.contains("{{") {
        Err(error("a key is not a template".to_owned()).help("make the whole mapping one expression"))
    } else {
        Ok(())
    }
}
