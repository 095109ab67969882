//! Finds the line of a path. serde_yaml tells positions only in errors, so this reads the text
//! again and fails on purpose at the path, or at the nearest part of it that was written out.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::error::{Segment, YamlPath};

/// The line and column of `at` in the document numbered `index`, counted from 1.
pub(super) fn locate(text: &str, index: usize, at: &YamlPath, on_key: bool) -> Option<(usize, usize)> {
    let document = serde_yaml::Deserializer::from_str(text).nth(index)?;
    let found = Seek { path: &at.0, on_key }.deserialize(document).err()?.location()?;
    Some((found.line(), found.column()))
}

struct Seek<'a> {
    path: &'a [Segment],
    on_key: bool,
}

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

// Scalars are left to the default methods, which fail as wanted.
impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("nothing")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        if let [Segment::Item(index), path @ ..] = self.path {
            for _ in 0..*index {
                if access.next_element::<IgnoredAny>()?.is_none() {
                    return Err(de::Error::custom("here"));
                }
            }
            access.next_element_seed(Seek { path, ..self })?;
        }
        Err(de::Error::custom("here"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        if let [Segment::Key(wanted), path @ ..] = self.path {
            let stop = self.on_key && path.is_empty();
            while let Some(matches) = access.next_key_seed(IsKey { wanted, stop })? {
                if matches {
                    return access.next_value_seed(Seek { path, ..self });
                }
                access.next_value::<IgnoredAny>()?;
            }
        }
        Err(de::Error::custom("here"))
    }
}

struct IsKey<'a> {
    wanted: &'a str,
    stop: bool,
}

impl<'de> DeserializeSeed<'de> for IsKey<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for IsKey<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<bool, E> {
        let matches = key == self.wanted;
        if matches && self.stop { Err(E::custom("here")) } else { Ok(matches) }
    }
}
