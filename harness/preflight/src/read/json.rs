//! Streams JSON one object at a time, so that memory does not grow with the text.

use std::fmt;

use serde::Deserializer as _;
use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde_json::{Deserializer, Map, Value};

use super::window::{Window, consumed};
use super::{Fault, is_foreign};
use crate::Snapshot;
use crate::object::{Object, Text, Type};

pub(super) fn read(snapshot: &mut Snapshot, window: Window<'_>) -> Result<(), Fault> {
    let mut reader = Reader { snapshot, window, untyped: Vec::new() };
    let mut foreign = false;
    while let Some(token) = reader.window.peek()? {
        foreign |= match token {
            b'{' => !reader.document()?,
            b'[' => !reader.array()?,
            _ => return Err(reader.window.unexpected("an object or the end of the input")),
        };
    }
    if foreign { Err(Fault::Foreign) } else { Ok(()) }
}

struct Reader<'s, 'r> {
    snapshot: &'s mut Snapshot,
    window: Window<'r>,
    /// Items that state no kind, in a list that has not yet stated its own: each one's number and text.
    untyped: Vec<(usize, String)>,
}

impl Reader<'_, '_> {
    /// Reads an object or a list, and says whether it was Kubernetes'. kubectl prints a list's items
    /// before its kind, so only the end tells which it is.
    fn document(&mut self) -> Result<bool, Fault> {
        let line = self.window.line();
        let mut fields = Value::Object(Map::new());
        self.window.expect(b'{')?;
        let mut more = !self.window.eat(b'}')?;
        while more {
            let Ok(key) = serde_json::from_str::<String>(&self.window.value()?) else {
                return Err(self.window.unexpected("a field's name"));
            };
            self.window.expect(b':')?;
            fields[&key] = if key == "items" && self.window.peek()? == Some(b'[') {
                self.items(&Type::of(&fields).item().unwrap_or_default())?;
                Value::Array(Vec::new())
            } else {
                parse(&self.window.value()?)?
            };
            more = self.more(b'}')?;
        }
        let of = Type::of(&fields);
        let untyped = std::mem::take(&mut self.untyped);
        if of.kind.is_empty() || of.item().is_some() {
            let implied = of.item().unwrap_or_default();
            untyped.iter().try_for_each(|(number, text)| self.add(*number, text, &implied))?;
        }
        if is_foreign(&fields) {
            return Ok(false);
        }
        self.snapshot.add(&fields).map_err(|error| Fault::Invalid(format!("line {line}: {error}")))?;
        Ok(true)
    }

    /// Reads a bare array of objects, as `jq .items` prints.
    fn array(&mut self) -> Result<bool, Fault> {
        self.items(&Type::default())?;
        let mut foreign = false;
        for (number, text) in std::mem::take(&mut self.untyped) {
            match is_foreign(&parse(&text)?) {
                true => foreign = true,
                false => self.add(number, &text, &Type::default())?,
            }
        }
        Ok(!foreign)
    }

    fn items(&mut self, implied: &Type) -> Result<(), Fault> {
        self.window.expect(b'[')?;
        let (mut more, mut number) = (!self.window.eat(b']')?, 0);
        while more {
            number += 1;
            self.window.peek()?;
            if !self.in_place(implied) {
                let text = self.window.value()?;
                if type_of(text.as_bytes()).or(implied).kind.is_empty() {
                    self.untyped.push((number, text));
                } else {
                    self.add(number, &text, implied)?;
                }
            }
            more = self.more(b']')?;
        }
        Ok(())
    }

    /// Consumes the comma before another entry, or else the closing bracket.
    fn more(&mut self, close: u8) -> Result<bool, Fault> {
        if self.window.eat(b',')? {
            return Ok(true);
        }
        if self.window.eat(close)? {
            return Ok(false);
        }
        Err(self.window.unexpected(&format!("`,` or `{}`", char::from(close))))
    }

    /// The fast path: parses an ordinary item straight from the buffer. Anything odd is left where it is.
    fn in_place(&mut self, implied: &Type) -> bool {
        let of = type_of(self.window.ahead()).or(implied);
        if matches!(of.kind.as_str(), "" | "Status" | "Table") || of.item().is_some() || of.is_misspelt() {
            return false;
        }
        let mut parser = Deserializer::from_slice(self.window.ahead());
        let Ok(object) = Object::parse(&of, &mut parser) else { return false };
        let length = consumed(parser);
        self.window.advance(length);
        self.snapshot.keep(object);
        true
    }

    /// The slow path, which can name the field that is wrong.
    fn add(&mut self, number: usize, text: &str, implied: &Type) -> Result<(), Fault> {
        let added = self.snapshot.add_item(&parse(text)?, implied);
        added.map_err(|error| Fault::Invalid(format!("item {number}: {error}")))
    }
}

fn parse(text: &str) -> Result<Value, Fault> {
    serde_json::from_str(text).map_err(|error| Fault::Invalid(format!("invalid JSON: {error} of a value")))
}

/// The type of the object that starts the text. It reads no further than it must, which for kubectl's
/// order of fields is two lines.
fn type_of(text: &[u8]) -> Type {
    struct Peek<'t>(&'t mut Type);
    impl<'de> Visitor<'de> for Peek<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(Text(key)) = map.next_key()? {
                match &*key {
                    "apiVersion" => self.0.api_version = map.next_value()?,
                    "kind" => self.0.kind = map.next_value()?,
                    _ => drop(map.next_value::<IgnoredAny>()?),
                }
                if !self.0.api_version.is_empty() && !self.0.kind.is_empty() {
                    // Only an error stops the parser midway.
                    return Err(de::Error::custom(""));
                }
            }
            Ok(())
        }
    }
    let mut found = Type::default();
    let _ = Deserializer::from_slice(text).deserialize_map(Peek(&mut found));
    found
}
