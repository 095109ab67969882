//! Reads `kubectl get` output as people save it: any encoding, JSON or YAML, files or folders.

mod json;
mod window;
mod yaml;

use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use self::window::Window;
use crate::{Error, Snapshot, Warning, WarningKind};

const SAVE: &str = "save the output of `kubectl get ... -o json` or `-o yaml`";

/// What is wrong with one input, before its name is attached.
enum Fault {
    Io(io::Error),
    /// It is well formed, but has nothing to do with Kubernetes.
    Foreign,
    Invalid(String),
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}

impl Fault {
    fn named(self, input: String) -> Error {
        match self {
            Self::Io(cause) => Error::Read { input, cause },
            Self::Foreign => {
                Error::Input { input, problem: format!("this is not a Kubernetes object or list; {SAVE}") }
            }
            Self::Invalid(problem) => Error::Input { input, problem },
        }
    }
}

impl Snapshot {
    /// Adds the objects in a stream of JSON or YAML. `name` stands for it in errors.
    pub fn read(&mut self, name: &str, input: impl Read) -> Result<(), Error> {
        stream(self, input).map_err(|fault| fault.named(name.into()))
    }

    /// Adds the objects in a file, or in the `.json`, `.yaml` and `.yml` files anywhere under a folder.
    pub fn read_path(&mut self, path: &Path) -> Result<(), Error> {
        let name = |path: &Path| path.display().to_string();
        if !path.is_dir() {
            return file(self, path).map_err(|fault| fault.named(name(path)));
        }
        let (mut folders, mut files) = (vec![path.to_owned()], Vec::new());
        while let Some(folder) = folders.pop() {
            let entries = fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
            for entry in entries.map_err(|cause| Fault::Io(cause).named(name(&folder)))? {
                let lower = entry.file_name().to_string_lossy().to_lowercase();
                if lower.starts_with('.') {
                    continue;
                }
                // `file_type` does not follow links, so a loop of them is harmless.
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(entry.path());
                } else if has_data_extension(&lower) {
                    files.push(entry.path());
                }
            }
        }
        if files.is_empty() {
            return Err(
                Fault::Invalid("this folder has no .json, .yaml or .yml file".into()).named(name(path))
            );
        }
        files.sort();
        for path in files {
            match file(self, &path) {
                Err(Fault::Foreign) => {
                    let message = format!("left out what is not a Kubernetes object in {}", name(&path));
                    self.doubts.push(Warning::new(WarningKind::Assumption, message));
                }
                other => other.map_err(|fault| fault.named(name(&path)))?,
            }
        }
        Ok(())
    }
}

pub(crate) fn has_data_extension(name: &str) -> bool {
    [".json", ".jsonl", ".yaml", ".yml"].iter().any(|extension| name.ends_with(extension))
}

fn file(snapshot: &mut Snapshot, path: &Path) -> Result<(), Fault> {
    stream(snapshot, File::open(path)?)
}

fn stream(snapshot: &mut Snapshot, mut input: impl Read) -> Result<(), Fault> {
    let mut head = Vec::new();
    input.by_ref().take(4).read_to_end(&mut head)?;
    // The text starts with ASCII, so a zero byte gives away UTF-16 that has no byte order mark.
    let mark: &[u8] = match head[..] {
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4] => {
            return Err(Fault::Invalid("this is compressed; unpack it first".into()));
        }
        [1..=0x7f, 0, ..] => b"\xff\xfe",
        [0, 1..=0x7f, ..] => b"\xfe\xff",
        _ => b"",
    };
    let input = mark.chain(Cursor::new(head)).chain(input);
    let mut decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut window = Window::new(&mut decoded);
    if window.peek()?.is_none() {
        // A failed `kubectl get > file` leaves this behind, and it must not read as "no budgets".
        return Err(Fault::Invalid(format!("this is empty; {SAVE}")));
    }
    if let Some(what) = mistake(window.ahead()) {
        return Err(Fault::Invalid(format!("this is {what}; {SAVE}")));
    }
    if is_json(window.ahead()) {
        json::read(snapshot, window)
    } else {
        yaml::read(snapshot, &window.into_text()?)
    }
}

/// Flow-style YAML also opens with a brace, but does not quote its first key.
fn is_json(text: &[u8]) -> bool {
    let mut tokens = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    match tokens.next() {
        Some(b'[') => true,
        Some(b'{') => matches!(tokens.next(), Some(b'"' | b'}') | None),
        _ => false,
    }
}

/// Recognises kubectl's output for people by its first line.
fn mistake(text: &[u8]) -> Option<&'static str> {
    let line = String::from_utf8_lossy(text.get(..300).unwrap_or(text).split(|&byte| byte == b'\n').next()?);
    let words: Vec<&str> = line.split_whitespace().collect();
    match words[..] {
        ["NAME" | "NAMESPACE", ..] => Some("kubectl's table output"),
        ["No", "resources", "found", ..] => Some("kubectl's table output, with no rows"),
        ["Name:", ..] => Some("the output of `kubectl describe`"),
        ["Error" | "error:" | "Warning:" | "Unable", ..] => Some("a message from kubectl's standard error"),
        [_, _, _, _, ..] if line.contains("   ") && !line.contains([':', '#', '{', '[']) => {
            Some("kubectl's table output")
        }
        _ => None,
    }
}

/// Whether a whole document is anything other than a Kubernetes object or a list of them.
fn is_foreign(document: &Value) -> bool {
    ["kind", "metadata", "items"].iter().all(|field| document.get(field).is_none())
}
