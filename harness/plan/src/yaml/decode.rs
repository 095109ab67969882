//! Trees to typed values. Unlike serde_json's, this deserializer's errors keep their path and
//! suggestion, speak of YAML and not of Rust, and do not quote a value of the wrong type.

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::error::{ParseError, Parsed, Segment, YamlPath};

pub(super) fn decode<T: DeserializeOwned>(root: &Value) -> Parsed<T> {
    T::deserialize(Node(root)).map_err(|mut error| {
        // The error's one line has to make sense without the file at hand.
        let path = &error.at.0[..error.at.0.len().saturating_sub(error.on_key.into())];
        if let Some(Segment::Key(key)) = path.iter().rfind(|segment| matches!(segment, Segment::Key(_))) {
            error.cause = format!("in `{key}`: {}", error.cause);
        }
        error
    })
}

/// A value's type, in the manual's words.
pub(crate) fn describe(value: &Value) -> &'static str {
    match value {
        Value::Null => "nothing",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "a mapping",
    }
}

struct Node<'a>(&'a Value);

impl Node<'_> {
    fn mismatch(&self, expected: &str) -> ParseError {
        YamlPath::ROOT.error(format!("expected {expected}, but found {}", describe(self.0)))
    }

    fn whole(&self, max: u64) -> Parsed<u64> {
        match self.0.as_u64() {
            Some(number) if number <= max => Ok(number),
            _ if self.0.is_number() => {
                Err(YamlPath::ROOT.error(format!("expected a whole number from 0 to {max}")))
            }
            _ => Err(self.mismatch("a whole number")),
        }
    }
}

impl<'de> Deserializer<'de> for Node<'de> {
    type Error = ParseError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        match self.0 {
            Value::Array(_) => self.deserialize_seq(visitor),
            Value::Object(_) => self.deserialize_map(visitor),
            scalar => scalar.deserialize_any(visitor).map_err(de::Error::custom),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        visitor.visit_bool(self.0.as_bool().ok_or_else(|| self.mismatch("`true` or `false`"))?)
    }

    fn deserialize_u16<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        visitor.visit_u64(self.whole(u16::MAX.into())?)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        visitor.visit_u64(self.whole(u32::MAX.into())?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        match self.0 {
            Value::String(text) => visitor.visit_str(text),
            Value::Bool(_) => Err(self.mismatch("text").help(
                "without quotes, `yes`, `no`, `y`, `n`, `on` and `off` are booleans too; in a template, add `| string`",
            )),
            Value::Number(_) => {
                Err(self.mismatch("text").help("put it in quotes; in a template, add `| string`"))
            }
            _ => Err(self.mismatch("text")),
        }
    }

    // `waive:` with nothing after it is a slip, and must not be read as if it were not there.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        let help = "write it as `[a, b]`, or as lines that start with `- `";
        let items = match self.0 {
            Value::Array(items) => items.as_slice(),
            Value::Null => &[],
            _ => return Err(self.mismatch("a list").help(help)),
        };
        visitor.visit_seq(Items(items.iter().enumerate()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Parsed<V::Value> {
        match self.0 {
            Value::Object(_) | Value::Null => visitor.visit_map(Entries::of(self.0)),
            _ => Err(self.mismatch("a mapping")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Parsed<V::Value> {
        if self.0.is_object() || self.0.is_null() {
            return self.deserialize_map(visitor);
        }
        Err(self.mismatch("a mapping").help(format!("its keys are {}", fields.join(", "))))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Parsed<V::Value> {
        let expected = || format!("one of `{}`", variants.join("`, `"));
        match self.0 {
            Value::String(text) => {
                visitor.visit_enum(StrDeserializer::<ParseError>::new(text)).map_err(|error| {
                    // Serde's own words for a variant that lacks its content are about Rust.
                    let lacks_content = variants.contains(&text.as_str());
                    if lacks_content {
                        YamlPath::ROOT.error(format!("expected `{{{text}: ...}}`"))
                    } else {
                        error
                    }
                })
            }
            Value::Object(entries) if entries.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries::of(self.0)))
            }
            _ => Err(self.mismatch(&expected())),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, _: V) -> Parsed<V::Value> {
        Err(YamlPath::ROOT.error("expected this word alone, with no `:` after it"))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Parsed<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u64 f32 f64 char str bytes byte_buf unit_struct tuple tuple_struct identifier ignored_any
    }
}

struct Items<'a>(std::iter::Enumerate<std::slice::Iter<'a, Value>>);

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = ParseError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<Option<S::Value>> {
        let Some((index, item)) = self.0.next() else { return Ok(None) };
        seed.deserialize(Node(item)).map(Some).map_err(|error| error.within(Segment::Item(index)))
    }
}

struct Entries<'a> {
    rest: Option<serde_json::map::Iter<'a>>,
    current: Option<(&'a String, &'a Value)>,
}

impl<'a> Entries<'a> {
    fn of(value: &'a Value) -> Self {
        Self { rest: value.as_object().map(|entries| entries.iter()), current: None }
    }
}

impl<'de> MapAccess<'de> for Entries<'de> {
    type Error = ParseError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<Option<S::Value>> {
        self.current = self.rest.as_mut().and_then(Iterator::next);
        let Some((key, _)) = self.current else { return Ok(None) };
        let decoded = seed.deserialize(StrDeserializer::<ParseError>::new(key));
        decoded.map(Some).map_err(|error| error.on_key().within(Segment::Key(key.clone())))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Parsed<S::Value> {
        let (key, value) =
            self.current.take().ok_or_else(|| YamlPath::ROOT.error("a value without a key"))?;
        seed.deserialize(Node(value)).map_err(|error| error.within(Segment::Key(key.clone())))
    }
}
