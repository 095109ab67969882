//! Reading a bare history: client operations that any program recorded, without a run around them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::input::decoded;
use crate::read::{BOM, MAX_LINE, cause};
use crate::{Nanos, Op, Outcome, ReadError};

const MAX_BYTES: u64 = 4 << 30;
const MAX_OPERATIONS: usize = 10_000_000;

/// One operation of a bare history.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HistoryLine<'a> {
    /// The number of its line, from 1.
    pub number: usize,
    /// The client, if one is named.
    pub client: Option<Cow<'a, str>>,
    /// The member that it was sent to, if one is named.
    pub member: Option<Cow<'a, str>>,
    /// What it did.
    pub op: Op,
    /// The key.
    pub key: Cow<'a, str>,
    /// What was written or read; `None` for an absent key.
    pub value: Option<Cow<'a, str>>,
    /// For a `cas`: the value that the key must hold; `None` for an absent key.
    pub expect: Option<Cow<'a, str>>,
    /// For an `ok` `cas`: whether the key held that, and was written.
    pub swapped: Option<bool>,
    /// For an `ok` `cas` that did not swap: what the key held instead; `None` if the line does not say.
    pub found: Option<Cow<'a, str>>,
    /// What is known of its effect.
    pub outcome: Outcome,
    /// When it began.
    pub start_ns: Nanos,
    /// When it was answered, if it is `ok`.
    pub end_ns: Option<Nanos>,
}

/// Reads a bare history, in UTF-8 or UTF-16, and hands each operation to `visit` in the file's order.
///
/// An unfinished last line is an error, since the write that it lost could explain a read.
/// So is a file without operations, with more than 10 million, or longer than 4 GiB.
pub fn read_history(path: &Path, mut visit: impl FnMut(HistoryLine<'_>)) -> Result<(), ReadError> {
    let io_error = |error: io::Error| ReadError::Io(path.to_owned(), error);
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path).and_then(decoded).map_err(io_error)?);
    let (mut line, mut bytes, mut operations) = (Vec::new(), 0, 0);
    for number in 1.. {
        let bad = |cause: &str| ReadError::Line(path.to_owned(), number, cause.to_owned());
        line.clear();
        let length = (&mut reader).take(MAX_LINE + 1).read_until(b'\n', &mut line).map_err(io_error)? as u64;
        bytes += length;
        if length == 0 {
            break;
        } else if length > MAX_LINE {
            return Err(bad("the line is longer than 16 MiB"));
        } else if bytes > MAX_BYTES {
            return Err(bad("the history is longer than 4 GiB: split it by key"));
        }
        // Files that were joined together have a mark at the start of each part.
        let text = line.strip_prefix(BOM).unwrap_or(&line).trim_ascii();
        if text.is_empty() {
            continue;
        }
        operations += 1;
        if operations > MAX_OPERATIONS {
            return Err(bad("the history has more than 10 million operations: split it by key"));
        }
        visit(fields(text).and_then(|fields| fields.checked(number)).map_err(|cause| bad(&cause))?);
    }
    if operations == 0 {
        return Err(ReadError::Line(path.to_owned(), 1, "the file holds no operations".to_owned()));
    }
    Ok(())
}

/// A field as it was written, so that its error can name it, and so that one that does not apply can be anything.
#[derive(Default, Clone, Copy)]
struct Field<'a>(Option<&'a str>);

impl<'de: 'a, 'a> Deserialize<'de> for Field<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(Some(raw.get())))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Fields<'a> {
    client: Field<'a>,
    pod: Field<'a>,
    op: Field<'a>,
    key: Field<'a>,
    value: Field<'a>,
    expect: Field<'a>,
    swapped: Field<'a>,
    found: Field<'a>,
    outcome: Field<'a>,
    start_ns: Field<'a>,
    end_ns: Field<'a>,
}

fn fields(line: &[u8]) -> Result<Fields<'_>, String> {
    const SHAPE: &str = "a history has one whole JSON object on each line";
    let line = str::from_utf8(line).map_err(|_| "the line is not UTF-8: save the file as UTF-8")?;
    if !line.starts_with('{') {
        return Err(format!("the line does not begin with `{{`: {SHAPE}"));
    }
    serde_json::from_str(line).map_err(|error| match error.is_eof() {
        true => format!("the line is cut short: {SHAPE}"),
        false => format!("{} at column {}: {SHAPE}", cause(&error), error.column()),
    })
}

impl<'a> Fields<'a> {
    fn checked(self, number: usize) -> Result<HistoryLine<'a>, String> {
        let op = self.op.read("op", r#""put", "get" or "cas""#, |raw| match &*text(raw)? {
            "put" => Some(Op::Put),
            "get" => Some(Op::Get),
            "cas" => Some(Op::Cas),
            _ => None,
        })?;
        let outcome =
            self.outcome.read("outcome", r#""ok", "refused" or "unknown""#, |raw| match &*text(raw)? {
                "ok" => Some(Outcome::Ok),
                "refused" => Some(Outcome::Refused),
                "unknown" => Some(Outcome::Unknown),
                _ => None,
            })?;
        let ok = outcome == Outcome::Ok;
        let start_ns = self.start_ns.time("start_ns")?;
        let end_ns = ok.then(|| self.end_ns.time("end_ns")).transpose()?;
        if let Some(end_ns) = end_ns.filter(|&end_ns| end_ns < start_ns) {
            return Err(format!("`end_ns` ({end_ns}) is before `start_ns` ({start_ns})"));
        }
        let answer = || self.swapped.read("swapped", "true or false in an ok cas", |raw| raw.parse().ok());
        let swapped = (ok && op == Op::Cas).then(answer).transpose()?;
        let value_counts = match outcome {
            Outcome::Ok => swapped != Some(false),
            Outcome::Unknown => op != Op::Get,
            Outcome::Refused => false,
        };
        // A run's own history leaves out a null `expect`.
        let expect_counts = op == Op::Cas && self.expect.0.is_some();
        Ok(HistoryLine {
            number,
            client: self.client.0.and_then(text),
            member: self.pod.0.and_then(member),
            op,
            key: self.key.read("key", "a string", text)?,
            value: if value_counts { self.value.value("value")? } else { self.value.0.and_then(text) },
            expect: if expect_counts { self.expect.value("expect")? } else { None },
            swapped,
            found: self.found.0.filter(|_| swapped == Some(false)).and_then(text),
            outcome,
            start_ns,
            end_ns,
        })
    }
}

impl<'a> Field<'a> {
    fn read<T>(self, name: &str, wanted: &str, parse: impl Fn(&'a str) -> Option<T>) -> Result<T, String> {
        let raw = self.0.ok_or_else(|| format!("`{name}` is missing: it must be {wanted}"))?;
        parse(raw).ok_or_else(|| {
            let shown: String = raw.chars().take(40).filter(|it| !it.is_control()).collect();
            format!("`{name}` is {shown}: it must be {wanted}")
        })
    }

    fn value(self, name: &str) -> Result<Option<Cow<'a, str>>, String> {
        let parse = |raw| if raw == "null" { Some(None) } else { text(raw).map(Some) };
        self.read(name, "a string, a whole number, or null for an absent key", parse)
    }

    fn time(self, name: &str) -> Result<Nanos, String> {
        // Past 2^53 a float has lost digits, and with them the order of operations.
        let exact = |float: &f64| float.fract() == 0.0 && (0.0..(1u64 << 53) as f64).contains(float);
        self.read(name, "a whole number of nanoseconds from 0 to 2^64 - 1", |raw| {
            let digits = raw.trim_matches('"');
            digits.parse().ok().or_else(|| digits.parse().ok().filter(exact).map(|float| float as Nanos))
        })
    }
}

/// A JSON string, or the digits of a whole number.
fn text(raw: &str) -> Option<Cow<'_, str>> {
    match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => Some(plain.into()),
        Some(_) => serde_json::from_str::<String>(raw).ok().map(Cow::Owned),
        None => raw.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-').then_some(raw.into()),
    }
}

fn member(raw: &str) -> Option<Cow<'_, str>> {
    #[derive(Deserialize)]
    struct Pod<'a> {
        #[serde(borrow)]
        name: Cow<'a, str>,
    }
    // A run's own lines begin like this, and need not be parsed a second time.
    let plain = raw.strip_prefix(r#"{"name":""#).and_then(|rest| rest.split_once('"'));
    if let Some((name, _)) = plain.filter(|(name, _)| !name.contains('\\')) {
        return Some(name.into());
    }
    text(raw).or_else(|| serde_json::from_str::<Pod<'_>>(raw).ok().map(|pod| pod.name))
}
