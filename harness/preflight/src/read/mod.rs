//! Reads `kubectl get` output as people save it: any encoding, JSON or YAML, files or folders.

mod json;
mod window;
mod yaml;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use quorate_evidence::input::{decoded, files_below, has_extension, read_text};
use serde_json::Value;

use self::window::Window;
use crate::{Error, Snapshot, Warning, WarningKind};

const SAVE: &str = "save the output of `kubectl get ... -o json` or `-o yaml`";
/// The most that is held in memory at once: a file of YAML, or one object of JSON.
const LIMIT_MIB: u64 = 64;
const DATA: [&str; 4] = ["json", "jsonl", "yaml", "yml"];
/// These are opened too, and so refused: a dump that is left packed must not count as absent.
const PACKED: [&str; 3] = ["gz", "tgz", "zip"];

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
        let wanted =
            |path: &Path| path.is_dir() || has_extension(path, &DATA) || has_extension(path, &PACKED);
        let files = files_below(path, wanted).map_err(|(path, cause)| Fault::Io(cause).named(name(&path)))?;
        if files.is_empty() {
            let problem = "this folder has no .json, .yaml or .yml file".into();
            return Err(Error::Input { input: name(path), problem });
        }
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
    has_extension(Path::new(name), &DATA)
}

fn file(snapshot: &mut Snapshot, path: &Path) -> Result<(), Fault> {
    stream(snapshot, File::open(path)?)
}

fn stream(snapshot: &mut Snapshot, input: impl Read) -> Result<(), Fault> {
    let mut decoded = decoded(input)?;
    let mut window = Window::new(&mut decoded);
    if window.peek()?.is_none() {
        // A failed `kubectl get > file` leaves this behind, and it must not read as "no budgets".
        return Err(Fault::Invalid(format!("this is empty; {SAVE}")));
    }
    if matches!(window.ahead(), [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..]) {
        return Err(Fault::Invalid("this is compressed; unpack it first".into()));
    }
    if let Some(what) = mistake(window.ahead()) {
        return Err(Fault::Invalid(format!("this is {what}; {SAVE}")));
    }
    if is_json(window.ahead()) {
        json::read(snapshot, window)
    } else {
        let text = read_text(window.into_reader(), LIMIT_MIB).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => {
                Fault::Invalid(format!("{error}, the limit for YAML; save it as JSON"))
            }
            _ => Fault::Io(error),
        })?;
        yaml::read(snapshot, &text)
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
