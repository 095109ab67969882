//! Values with a syntax of their own: durations, sizes, shares, names and reasons.

use std::borrow::Cow;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

use crate::error::{GUESS, nearest};
use crate::yaml::describe;

/// A positive duration of at most a day.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span(pub Duration);

/// The default of a timeout.
pub(crate) fn seconds<const COUNT: u64>() -> Span {
    Span(Duration::from_secs(COUNT))
}

impl Span {
    pub(crate) fn or_seconds(span: Option<Self>, seconds: u64) -> Duration {
        span.map_or(Duration::from_secs(seconds), |span| span.0)
    }

    fn parse(text: &str) -> Result<Self, String> {
        if text.parse::<f64>().is_ok_and(|number| number > 0.0 && number.is_finite()) {
            return Err(format!("a duration needs a unit{GUESS}`{text}s`?)"));
        }
        match humantime::parse_duration(text) {
            Ok(span) if span < Duration::from_millis(1) => Err("a duration must be at least 1ms".to_owned()),
            Ok(span) if span <= Duration::from_secs(24 * 3600) => Ok(Self(span)),
            Ok(_) | Err(humantime::DurationError::NumberOverflow) => {
                Err("a duration is at most 24h".to_owned())
            }
            Err(_) => {
                let (number, unit) = split_unit(text);
                let short = unit.chars().next().filter(|c| "smh".contains(*c) && !unit.starts_with("mil"));
                let guess = short.filter(|_| !number.is_empty() && unit.chars().all(char::is_alphabetic));
                let guess = guess.map(|unit| format!("{number}{unit}"));
                Err(format!("`{text}` is not a duration such as 500ms, 30s or 2m{}", did_you_mean(guess)))
            }
        }
    }
}

/// A number of bytes, at most 1 GiB.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Size(pub u64);

impl Size {
    const UNITS: [(&str, u32); 16] = [
        ("", 1),
        ("B", 1),
        ("KiB", 1 << 10),
        ("MiB", 1 << 20),
        ("GiB", 1 << 30),
        ("Ki", 1 << 10),
        ("Mi", 1 << 20),
        ("Gi", 1 << 30),
        ("kB", 1_000),
        ("KB", 1_000),
        ("MB", 1_000_000),
        ("GB", 1_000_000_000),
        ("k", 1_000),
        ("K", 1_000),
        ("M", 1_000_000),
        ("G", 1_000_000_000),
    ];

    fn parse(text: &str) -> Result<Self, String> {
        Self::up_to(1, text)
    }

    fn up_to(gibibytes: u32, text: &str) -> Result<Self, String> {
        let (digits, unit) = split_unit(text);
        let factor = Self::UNITS.iter().find(|(name, _)| *name == unit).map(|(_, factor)| f64::from(*factor));
        match (digits.parse::<f64>(), factor) {
            (Ok(number), Some(factor)) if number * factor <= f64::from(gibibytes) * f64::from(1 << 30) => {
                Ok(Self((number * factor).round() as u64))
            }
            (Ok(_), Some(_)) => Err(format!("a size is at most {gibibytes}GiB")),
            (number, _) => {
                let guess = number.ok().and_then(|_| nearest(unit, &Self::UNITS.map(|(name, _)| name)[1..]));
                let guess = guess.map(|unit| format!("{digits}{unit}"));
                Err(format!("`{text}` is not a size such as 512KiB or 10MB{}", did_you_mean(guess)))
            }
        }
    }
}

/// The size of a volume or a quota, from 1 MiB to 64 GiB.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capacity(pub u64);

impl Capacity {
    fn parse(text: &str) -> Result<Self, String> {
        let Size(bytes) = Size::up_to(64, text)?;
        if bytes < 1 << 20 { Err("it must be at least 1MiB".to_owned()) } else { Ok(Self(bytes)) }
    }
}

/// A number of bytes as Kubernetes writes it.
pub fn quantity(bytes: u64) -> String {
    let exact =
        [(30, "Gi"), (20, "Mi"), (10, "Ki")].into_iter().find(|(bits, _)| bytes.trailing_zeros() >= *bits);
    exact.map_or_else(|| bytes.to_string(), |(bits, unit)| format!("{}{unit}", bytes >> bits))
}

/// A whole percentage, from 1 to 100.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Share(pub u32);

impl Share {
    fn parse(text: &str) -> Result<Self, String> {
        let (digits, unit) = split_unit(text);
        match digits.parse() {
            Ok(percent @ 1..=100) if unit == "%" => Ok(Self(percent)),
            Ok(1..=100) if unit.is_empty() => Err(format!("a share needs a percent sign{GUESS}`{text}%`?)")),
            _ => Err(format!("`{text}` is not a whole share from 1% to 100%")),
        }
    }
}

/// A speed in bits a second, from 256 kbit to 50 Mbit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bandwidth(pub u64);

impl Bandwidth {
    fn parse(text: &str) -> Result<Self, String> {
        let (digits, unit) = split_unit(text);
        // Not `mbps`, which means bytes to tc and bits to everybody else.
        let factor = match unit.to_lowercase().trim_end_matches("/s") {
            "kbit" => Some(1e3),
            "mbit" => Some(1e6),
            "gbit" => Some(1e9),
            _ => None,
        };
        match digits.parse::<f64>().ok().zip(factor).map(|(number, factor)| number * factor) {
            Some(bits) if (256e3..=50e6).contains(&bits) => Ok(Self(bits.round() as u64)),
            Some(_) => Err("a bandwidth is from 256kbit to 50Mbit".to_owned()),
            None => Err(format!("`{text}` is not a bandwidth such as 512kbit or 10Mbit")),
        }
    }
}

/// A DNS label, and so safe as the name of a folder or a Kubernetes object.
#[derive(Debug, Clone)]
pub(crate) struct Name(pub String);

impl Name {
    fn parse(text: &str) -> Result<Self, String> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let tidy = words.collect::<Vec<_>>().join("-").to_lowercase();
        let allowed = text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
        if allowed && (1..=63).contains(&text.len()) && text.trim_matches('-') == text {
            return Ok(Self(text.to_owned()));
        }
        let guess = did_you_mean((1..=63).contains(&tidy.len()).then_some(tidy));
        Err(format!("a name has 1 to 63 lower-case letters, digits and inner dashes{guess}"))
    }
}

/// Text that says something.
#[derive(Debug, Clone)]
pub(crate) struct Words(pub String);

impl Words {
    fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.is_empty() { Err("the text must not be empty".to_owned()) } else { Ok(Self(text.to_owned())) }
    }
}

/// Why something is excused. A `"no"` would excuse it too, so that is refused.
#[derive(Debug, Clone)]
pub(crate) struct Reason(pub String);

impl Reason {
    fn parse(text: &str) -> Result<Self, String> {
        let Words(words) = Words::parse(text)?;
        match quorate_evidence::input::boolean(&words) {
            Some(_) => Err(format!("expected a reason in words, but found `{words}`")),
            None => Ok(Self(words)),
        }
    }
}

fn split_unit(text: &str) -> (&str, &str) {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    (number, unit.trim())
}

fn did_you_mean(guess: Option<String>) -> String {
    guess.map(|guess| format!("{GUESS}`{guess}`?)")).unwrap_or_default()
}

/// Takes a number as its text, so that `hold: 5` is told that it lacks a unit.
fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        other => {
            Err(D::Error::custom(format!("expected a number with a unit, but found {}", describe(&other))))
        }
    }
}

macro_rules! scalar {
    ($type:ident, $read:path, $name:literal, $schema:tt) => {
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::parse(&$read(deserializer)?).map_err(D::Error::custom)
            }
        }

        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                $name.into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

scalar!(Span, text_or_number, "Duration", {
    "type": "string", "pattern": "^([0-9.]+ *[a-zµ]+ *)+$", "examples": ["500ms", "30s", "2m"]
});
scalar!(Size, text_or_number, "Size", {
    "type": ["string", "integer"], "pattern": "^[0-9.]+ *([KMG]i?|k)?B?$", "examples": ["512KiB", "10MB"]
});
scalar!(Capacity, text_or_number, "Capacity", {
    "type": ["string", "integer"], "pattern": "^[0-9.]+ *([KMG]i?|k)?B?$", "examples": ["512Mi", "1Gi"]
});
scalar!(Share, text_or_number, "Share", { "type": "string", "pattern": "^(100|[1-9][0-9]?) *%$" });
scalar!(Bandwidth, text_or_number, "Bandwidth", {
    "type": "string", "pattern": "^[0-9.]+ *[kKmMgG]bit(/s)?$", "examples": ["512kbit", "10Mbit"]
});
scalar!(Name, String::deserialize, "Name", {
    "type": "string", "pattern": "^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$"
});
scalar!(Reason, String::deserialize, "Text", { "type": "string", "pattern": "\\S" });
scalar!(Words, String::deserialize, "Text", { "type": "string", "pattern": "\\S" });
