//! YAML as a JSON tree that can still say on which line each part was written.
//!
//! Code that checks a tree reports a [`ParseError`] at a path. [`Document::explain`] makes it an
//! [`Error`] with a line, which is looked up only then.

mod decode;
mod error;
mod locate;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use quorate_evidence::input::parse_yaml;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use decode::describe;
pub(crate) use error::{ParseError, Parsed, YamlPath};

use crate::{Error, files, secrecy};

/// The newest `version` of scenarios and profiles.
const VERSION: u64 = 1;

/// A file's text, under the name that errors use.
#[derive(Clone)]
pub(crate) struct Text {
    pub name: String,
    content: Arc<str>,
    /// Whether errors may show a line of it.
    pub quotable: bool,
}

impl std::fmt::Debug for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl Text {
    pub fn new(name: impl ToString, content: &str) -> Self {
        Self { quotable: !secrecy::may_hold_secret(content), ..Self::confidential(name, content) }
    }

    pub fn confidential(name: impl ToString, content: &str) -> Self {
        Self { name: name.to_string(), content: files::normalise(content).into(), quotable: false }
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        Ok(Self::new(path.display(), &files::read_text(path)?))
    }

    /// Every document that is not empty.
    pub fn documents(&self) -> Result<Vec<Document>, Error> {
        // In a text that does not parse, there is no telling which key a line belongs to.
        let unparsed =
            || Self { quotable: self.quotable && !secrecy::speaks_of_secrets(&self.content), ..self.clone() };
        let roots =
            parse_yaml(&self.content).map_err(|error| unparsed().error(error.position, error.cause))?;
        let roots = roots.into_iter().enumerate().filter(|(_, root)| !root.is_null());
        Ok(roots
            .map(|(index, root)| Document { text: self.clone(), index, root, moved: Moved::new() })
            .collect())
    }

    /// The file's only document.
    pub fn document(&self) -> Result<Document, Error> {
        let mut documents = self.documents()?.into_iter();
        match (documents.next(), documents.next()) {
            (Some(only), None) => Ok(only),
            (_, Some(second)) => {
                Err(second.explain(YamlPath::ROOT.error("expected one document, but found a second")))
            }
            (None, None) => Err(self.error(Some((1, 1)), "the file is empty")),
        }
    }

    fn error(&self, position: Option<(usize, usize)>, cause: impl Into<String>) -> Error {
        let Some((line, column)) = position else { return Error::new(&self.name, cause) };
        let error = Error::new(format!("{}:{line}:{column}", self.name), cause);
        if self.quotable { error.with_snippet(&self.name, &self.content, line, column) } else { error }
    }
}

/// For the list items of a rendered tree, where each was written.
pub(crate) type Moved = BTreeMap<YamlPath, YamlPath>;

/// One parsed, or parsed and rendered, document.
#[derive(Debug, Clone)]
pub(crate) struct Document {
    pub text: Text,
    /// Its position among the file's documents.
    index: usize,
    pub root: Value,
    moved: Moved,
}

impl Document {
    /// A tree made from this one, whose faults are still shown in this one's text.
    pub fn derive(&self, root: Value, moved: Moved) -> Self {
        Self { text: self.text.clone(), index: self.index, root, moved }
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Error> {
        decode::decode(&self.root).map_err(|error| self.explain(error))
    }

    pub fn explain(&self, error: ParseError) -> Error {
        // A block starts on the line after its key, and the key is what a reader looks for.
        let is_block = error.at.find(&self.root).is_some_and(|found| found.is_object() || found.is_array());
        let written = error.at.rebase(&self.moved);
        let position = locate::locate(&self.text.content, self.index, &written, error.on_key || is_block);
        self.text.error(position, error.cause).with_suggestion(error.suggestion).with_help(error.help)
    }

    /// Comes before all other checks: in a newer format, unknown keys are not slips.
    pub fn check_version(&self) -> Result<(), Error> {
        let at = YamlPath::ROOT.key("version");
        let error = match self.root.get("version").map(Value::as_u64) {
            None | Some(Some(VERSION)) => return Ok(()),
            Some(Some(newer)) if newer > VERSION => at
                .error(format!("the file has format version {newer}, but this quorate reads up to {VERSION}"))
                .help("upgrade quorate"),
            Some(_) => at.error(format!("`version` must be the number {VERSION}")),
        };
        Err(self.explain(error))
    }
}
