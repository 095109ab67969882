//! Text to trees, refusing duplicate keys and input that would take unbounded time or memory.

use std::cell::{Cell, RefCell};
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Number, Value};

use super::Text;
use crate::Error;

const TOO_DEEP: &str = "nested too deeply";
const TOO_LARGE: &str = "aliases expand to too much data";

pub(super) fn parse(text: &Text) -> Result<Vec<Value>, Error> {
    check_brackets(text)?;
    let budget = Cell::new(text.content.len() * 4 + (1 << 20));
    let parser = Parser { text: &text.content, budget, refusal: RefCell::default() };
    serde_yaml::Deserializer::from_str(&text.content)
        .map(|document| Tree(&parser).deserialize(document))
        .collect::<Result<_, _>>()
        .map_err(|error| {
            let position = error.location().map(|at| (at.line(), at.column()));
            text.error(position, parser.refusal.take().unwrap_or_else(|| reword(&error)))
        })
}

/// The scanner's time is quadratic in open brackets, and it runs before any depth limit applies.
fn check_brackets(text: &Text) -> Result<(), Error> {
    let mut open = 0_usize;
    for (index, line) in text.content.lines().enumerate() {
        for byte in line.bytes() {
            match byte {
                b'[' | b'{' if open == 2000 => return Err(text.error(Some((index + 1, 1)), TOO_DEEP)),
                b'[' | b'{' => open += 1,
                b']' | b'}' => open = open.saturating_sub(1),
                _ => {}
            }
        }
    }
    Ok(())
}

fn reword(error: &serde_yaml::Error) -> String {
    let message = error.to_string();
    if message.starts_with("recursion limit") {
        TOO_DEEP.to_owned()
    } else if message.starts_with("repetition limit") {
        TOO_LARGE.to_owned()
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
    /// Roughly the bytes that the trees may still take.
    budget: Cell<usize>,
    /// Kept aside because serde_yaml wraps a message in a path and a position.
    refusal: RefCell<Option<String>>,
}

impl Parser<'_> {
    fn refuse<E: de::Error>(&self, cause: impl Into<String>) -> E {
        self.refusal.replace(Some(cause.into()));
        E::custom("refused")
    }

    fn spend<E: de::Error>(&self, bytes: usize) -> Result<(), E> {
        self.budget.set(self.budget.get().checked_sub(bytes).ok_or_else(|| self.refuse(TOO_LARGE))?);
        Ok(())
    }

    /// Kubernetes reads an unquoted `0644` as octal, and manifests rely on that for file modes.
    /// serde_yaml gives text either way, so look at what precedes it in the file.
    fn octal(&self, scalar: &str) -> Option<u32> {
        let digits = scalar.strip_prefix('0').filter(|rest| rest.bytes().all(|b| b.is_ascii_digit()))?;
        let before = self.text.get(..scalar.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?)?;
        let is_text = before.ends_with(['"', '\'']) || before.trim_end().ends_with("!!str");
        u32::from_str_radix(digits, 8).ok().filter(|_| !is_text)
    }
}

#[derive(Clone, Copy)]
struct Tree<'a>(&'a Parser<'a>);

impl<'de> DeserializeSeed<'de> for Tree<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.0.spend(4)?;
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

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Value, E> {
        self.0.spend(value.len())?;
        Ok(self.0.octal(value).map_or_else(|| value.into(), Value::from))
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
        self.0.spend(key.len())?;
        if self.1.contains_key(key) {
            return Err(self.0.refuse(format!("duplicate key `{key}`")));
        }
        Ok(key.to_owned())
    }
}
