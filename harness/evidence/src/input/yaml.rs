//! YAML to JSON trees, read as kubectl and Helm read it. Duplicate keys are refused.

use std::cell::RefCell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Number, Value};

use super::limits;

/// Why a text was refused. It quotes no value, since any may be a secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct YamlError {
    /// The line and the column, from 1.
    pub position: Option<(usize, usize)>,
    /// What is wrong there.
    pub cause: String,
}

impl YamlError {
    pub(super) fn at(mark: granit_parser::Marker, cause: String) -> Self {
        Self { position: Some((mark.line(), mark.col() + 1)), cause }
    }
}

/// Each document of a text. An empty one is null.
pub fn parse_yaml(text: &str) -> Result<Vec<Value>, YamlError> {
    limits::check(text)?;
    let parser = Parser { text, refusal: RefCell::default() };
    serde_yaml::Deserializer::from_str(text)
        .map(|document| Tree(&parser).deserialize(document))
        .collect::<Result<_, _>>()
        .map_err(|error| YamlError {
            position: error.location().map(|at| (at.line(), at.column())),
            cause: parser.refusal.take().unwrap_or_else(|| reword(&error)),
        })
}

/// What a word without quotes means to kubectl and Helm, which read YAML 1.1, if it is a boolean to them.
pub fn boolean(word: &str) -> Option<bool> {
    match word {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "y" | "Y" | "on" | "On" | "ON" => Some(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "n" | "N" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

fn reword(error: &serde_yaml::Error) -> String {
    let message = error.to_string();
    if message.starts_with("recursion limit") {
        limits::too_deep()
    } else if message.starts_with("repetition limit") {
        "aliases expand to too much data".to_owned()
    } else if message.contains("expected a plain key") {
        "a key must be text; put quotes around a value that starts with `{{`".to_owned()
    } else if message.contains("invalid value") || message.contains("invalid type") {
        // These quote the value, which may be a secret.
        "the value does not fit its YAML type; put it in quotes".to_owned()
    } else {
        let own = error.location().map(|at| format!(" at line {} column {}", at.line(), at.column()));
        format!("not valid YAML: {}", message.replacen(&own.unwrap_or_default(), "", 1))
    }
}

struct Parser<'a> {
    text: &'a str,
    /// Kept aside because serde_yaml wraps a message in a path and a position.
    refusal: RefCell<Option<String>>,
}

impl Parser<'_> {
    fn refuse<E: de::Error>(&self, cause: impl Into<String>) -> E {
        self.refusal.replace(Some(cause.into()));
        E::custom("refused")
    }

    /// What a scalar means in YAML 1.1, where serde_yaml takes it for text: `no` is false, and `0644` is octal.
    fn resolve(&self, scalar: &str) -> Option<Value> {
        let octal = || {
            let digits = scalar.strip_prefix('0').filter(|rest| rest.bytes().all(|b| b.is_ascii_digit()))?;
            u32::from_str_radix(digits, 8).ok().map(Value::from)
        };
        let value = boolean(scalar).map(Value::Bool).or_else(octal)?;
        // serde_yaml does not tell whether it had quotes, so look at what precedes it in the file.
        let before = self.text.get(..scalar.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?)?;
        (!before.ends_with(['"', '\'']) && !before.trim_end().ends_with("!!str")).then_some(value)
    }
}

#[derive(Clone, Copy)]
struct Tree<'a>(&'a Parser<'a>);

impl<'de> DeserializeSeed<'de> for Tree<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Tree<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        Number::from_f64(value).map(Value::Number).ok_or_else(|| self.0.refuse("not a finite number"))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(self.0.resolve(value).unwrap_or_else(|| value.into()))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _: A) -> Result<Value, A::Error> {
        Err(self.0.refuse("YAML tags are not supported; put quotes around text that starts with `!`"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut entries = Map::new();
        while let Some(key) = access.next_key_seed(NewKey(self.0, &entries))? {
            entries.insert(key, access.next_value_seed(self)?);
        }
        let merged = match entries.remove("<<") {
            None => Vec::new(),
            Some(Value::Array(several)) => several,
            Some(one) => vec![one],
        };
        for defaults in merged {
            let Value::Object(defaults) = defaults else {
                return Err(self.0.refuse("`<<` takes a mapping or a list of mappings"));
            };
            for (key, value) in defaults {
                entries.entry(key).or_insert(value);
            }
        }
        Ok(entries.into())
    }
}

/// A key that is not yet in the mapping. Refusing it here gives the error the key's own line.
struct NewKey<'a>(&'a Parser<'a>, &'a Map<String, Value>);

impl<'de> DeserializeSeed<'de> for NewKey<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for NewKey<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a plain key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<String, E> {
        if self.1.contains_key(key) {
            return Err(self.0.refuse(format!("duplicate key `{key}`")));
        }
        Ok(key.to_owned())
    }
}
