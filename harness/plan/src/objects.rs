//! Kubernetes objects from manifests. Any may be a Secret, so errors never quote these files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::yaml::{Document, Parsed, Text, YamlPath, describe};
use crate::{Error, files};

/// Bundles of CustomResourceDefinitions run to tens of megabytes.
const LIMIT_MIB: u64 = 64;

/// Reads the objects in a YAML or JSON file, or in all such files below a folder, in order of name.
/// See [`parse_objects`] for what a file may hold.
pub fn read_objects(path: &Path) -> Result<Vec<Value>, Error> {
    all_objects(&read_documents(path)?)
}

/// Parses the objects in `text`, which errors call `name`. Lists are unwrapped and empty documents
/// skipped. Each object needs `apiVersion`, `kind` and `metadata.name`.
pub fn parse_objects(name: &str, text: &str) -> Result<Vec<Value>, Error> {
    if text.len() as u64 > LIMIT_MIB << 20 {
        return Err(Error::new(name, format!("the text is larger than {LIMIT_MIB} MiB")));
    }
    all_objects(&Text::confidential(name, text).documents()?)
}

fn all_objects(documents: &[Document]) -> Result<Vec<Value>, Error> {
    let found = documents.iter().map(objects_in).collect::<Result<Vec<_>, _>>()?;
    Ok(found.into_iter().flatten().map(|(_, object)| object.clone()).collect())
}

/// A file, or the manifests below a folder.
pub(crate) fn files_of(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if path.is_dir() { files::walk(path, &["yaml", "yml", "json"]) } else { Ok(vec![path.to_owned()]) }
}

pub(crate) fn read_documents(path: &Path) -> Result<Vec<Document>, Error> {
    let mut documents = Vec::new();
    for path in files_of(path)? {
        documents
            .extend(Text::confidential(path.display(), &files::read_up_to(&path, LIMIT_MIB)?).documents()?);
    }
    Ok(documents)
}

pub(crate) fn objects_in(document: &Document) -> Result<Vec<(YamlPath, &Value)>, Error> {
    let mut found = Vec::new();
    unwrap_lists(&document.root, YamlPath::ROOT, &mut found).map_err(|error| document.explain(error))?;
    Ok(found)
}

fn unwrap_lists<'a>(value: &'a Value, at: YamlPath, found: &mut Vec<(YamlPath, &'a Value)>) -> Parsed<()> {
    // A custom resource's kind may end in "List" too, but it has a name.
    let is_list = kind(value).ends_with("List") && name(value).is_empty();
    match value.get("items") {
        Some(Value::Null) if is_list => {}
        Some(Value::Array(items)) if is_list => {
            for (index, item) in items.iter().enumerate() {
                unwrap_lists(item, at.key("items").item(index), found)?;
            }
        }
        _ => {
            check(value, &at)?;
            found.push((at, value));
        }
    }
    Ok(())
}

/// Refuses a value that could not be applied as an object.
pub(crate) fn check(object: &Value, at: &YamlPath) -> Parsed<()> {
    if !object.is_object() {
        return Err(at.error(format!("expected a Kubernetes object, but found {}", describe(object))));
    }
    let metadata = at.key("metadata");
    for (parent, at, key, full) in [
        (object, at, "apiVersion", "apiVersion"),
        (object, at, "kind", "kind"),
        (&object["metadata"], &metadata, "name", "metadata.name"),
    ] {
        if parent[key].as_str().is_none_or(str::is_empty) {
            return Err(at.key(key).error(format!("a Kubernetes object needs `{full}`, as text")));
        }
    }
    Ok(())
}

pub(crate) fn check_all(objects: &[Value], at: &YamlPath) -> Parsed<()> {
    objects.iter().enumerate().try_for_each(|(index, object)| check(object, &at.item(index)))
}

/// Refuses what is not a JSON pointer into an object.
pub(crate) fn check_pointer(pointer: &str, at: &YamlPath) -> Parsed<()> {
    if pointer.starts_with('/') && pointer.len() > 1 {
        return Ok(());
    }
    let error = at.error("expected a JSON pointer, such as /spec/replicas");
    let path = pointer.trim_start_matches(['.', '/']).replace('.', "/");
    Err(if path.is_empty() { error } else { error.suggest(format!("/{path}")) })
}

pub(crate) fn kind(object: &Value) -> &str {
    object["kind"].as_str().unwrap_or_default()
}

pub(crate) fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

/// The API group and kind. The version is left out, since it does not change what an object is.
pub(crate) fn group_kind(object: &Value) -> (&str, &str) {
    let group = object["apiVersion"].as_str().and_then(|version| version.split_once('/'));
    (group.map_or("", |(group, _)| group), kind(object))
}

pub(crate) fn is_secret(object: &Value) -> bool {
    group_kind(object) == ("", "Secret")
}
