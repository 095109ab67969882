//! A problem at a path in a tree, before its line is known.

use std::fmt;

use serde::de;
use serde_json::Value;

use super::Moved;
use crate::error::{nearest, one_of};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Segment {
    Key(String),
    Item(usize),
}

/// A path from a document's root.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct YamlPath(pub(super) Vec<Segment>);

impl YamlPath {
    pub const ROOT: Self = Self(Vec::new());

    pub fn key(&self, key: &str) -> Self {
        Self([self.0.as_slice(), &[Segment::Key(key.to_owned())]].concat())
    }

    pub fn item(&self, index: usize) -> Self {
        Self([self.0.as_slice(), &[Segment::Item(index)]].concat())
    }

    pub fn error(&self, cause: impl Into<String>) -> ParseError {
        ParseError { at: self.clone(), on_key: false, cause: cause.into(), suggestion: None, help: None }
    }

    pub(super) fn find<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, segment| match segment {
            Segment::Key(key) => value.get(key),
            Segment::Item(index) => value.get(index),
        })
    }

    /// The path as it was before list items were dropped and spliced.
    pub(super) fn rebase(&self, moved: &Moved) -> Self {
        let rebased = (0..=self.0.len()).rev().find_map(|length| {
            let (head, tail) = self.0.split_at(length);
            Some(Self([&moved.get(&Self(head.to_vec()))?.0, tail].concat()))
        });
        rebased.unwrap_or_else(|| self.clone())
    }
}

pub type Parsed<T> = Result<T, ParseError>;

#[derive(Debug)]
pub struct ParseError {
    pub(super) at: YamlPath,
    pub(super) on_key: bool,
    pub(super) cause: String,
    pub(super) suggestion: Option<String>,
    pub(super) help: Option<String>,
}

impl ParseError {
    /// Blames the key and not its value.
    pub fn on_key(self) -> Self {
        Self { on_key: true, ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn suggest(self, suggestion: impl Into<String>) -> Self {
        Self { suggestion: Some(suggestion.into()), ..self }
    }

    /// Suggests the option nearest to `word`, and lists them all in the help.
    pub fn among(self, word: &str, options: &[impl AsRef<str>]) -> Self {
        Self { suggestion: nearest(word, options), help: one_of(options), ..self }
    }

    /// Serde's errors start at the leaf, and learn their path on the way out.
    pub(super) fn within(mut self, segment: Segment) -> Self {
        self.at.0.insert(0, segment);
        self
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for ParseError {}

impl de::Error for ParseError {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        YamlPath::ROOT.error(cause.to_string())
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        YamlPath::ROOT.error(format!("unknown key `{field}`")).among(field, expected).on_key()
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        YamlPath::ROOT.error(format!("unknown value `{variant}`")).among(variant, expected)
    }

    fn missing_field(field: &'static str) -> Self {
        YamlPath::ROOT.error(format!("missing key `{field}`"))
    }
}
