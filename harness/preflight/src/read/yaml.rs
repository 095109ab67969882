//! Reads YAML, which unlike JSON is still valid when it has been cut short.

use quorate_evidence::input::{YamlError, parse_yaml};
use serde_json::Value;

use super::{Fault, SAVE, is_foreign};
use crate::{Snapshot, Warning, WarningKind};

pub(super) fn read(snapshot: &mut Snapshot, text: &str) -> Result<(), Fault> {
    // Files that were joined each bring their own byte order mark.
    let text = text.replace("\n\u{feff}", "\n");
    let mut documents: Vec<(usize, Value)> = (1..).zip(parse_yaml(&text).map_err(invalid)?).collect();
    documents.retain(|(_, document)| !document.is_null());
    let Some((_, last)) = documents.last() else {
        return Err(Fault::Invalid(format!("this is empty; {SAVE}")));
    };
    let mut foreign = false;
    for (number, document) in &documents {
        let refuse = |problem: String| Fault::Invalid(format!("document {number}: {problem}"));
        if let Some(sign) = cut(document) {
            return Err(refuse(format!("{sign}, so the file was cut short; {SAVE}")));
        } else if !document.is_object() && !document.is_array() {
            return Err(refuse(format!("this is not a Kubernetes object or list; {SAVE}")));
        }
        for object in document.as_array().map_or(std::slice::from_ref(document), Vec::as_slice) {
            match is_foreign(object) {
                true => foreign = true,
                false => snapshot.add(object).map_err(|error| refuse(error.to_string()))?,
            }
        }
    }
    if foreign {
        return Err(Fault::Foreign);
    }
    if !is_closed(&text, last) {
        check_open_end(snapshot, last)?;
    }
    Ok(())
}

fn invalid(YamlError { position, cause }: YamlError) -> Fault {
    let line = position.map(|(line, _)| format!("line {line}: ")).unwrap_or_default();
    // Two lists that were appended to one file must not silently become one.
    let advice = match cause.starts_with("duplicate key") {
        true => "; if outputs were appended to one file, put a line `---` between them",
        false => "",
    };
    Fault::Invalid(format!("{line}{cause}{advice}"))
}

/// What shows that a document is only the start of one. kubectl prints a list's kind after its items.
fn cut(document: &Value) -> Option<&'static str> {
    let fields = document.as_object()?;
    let is_list = document["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
    if fields.contains_key("apiVersion") && fields.keys().all(|key| key == "apiVersion" || key == "kind") {
        Some("it ends after its first lines")
    } else if fields.contains_key("items") && !is_list && document["metadata"]["name"].is_null() {
        fields.contains_key("apiVersion").then_some("no `kind: List` follows its items")
    } else {
        None
    }
}

/// Whether something follows the items of the last document, which shows that they are all there.
fn is_closed(text: &str, last: &Value) -> bool {
    let outermost = |line: &&str| !line.is_empty() && !line.starts_with([' ', '\t', '-', '#']);
    let line = text.lines().rfind(outermost).unwrap_or_default();
    line.starts_with(['{', '}', '.'])
        || (last.get("items").is_some() && ["kind:", "metadata:"].iter().any(|key| line.starts_with(key)))
}

/// Other layouts have no mark of their end. There a cut shows only in a last object that lacks what a cluster gives.
fn check_open_end(snapshot: &mut Snapshot, last: &Value) -> Result<(), Fault> {
    let items = last.as_array().or(last["items"].as_array());
    let object = items.and_then(|items| items.last()).unwrap_or(last);
    let is_pod = object["kind"] == "Pod" || (object["kind"].is_null() && last["kind"] == "PodList");
    if is_pod && object["status"]["phase"].is_null() {
        let problem = format!("its last pod has no `status.phase`, so the file was cut short; {SAVE}");
        return Err(Fault::Invalid(problem));
    }
    let message = "some YAML is not a list as kubectl prints it, so nothing marks its end; assumed that it is whole. \
                   `kubectl get -o json` would show that";
    snapshot.doubts.push(Warning::new(WarningKind::Assumption, message));
    Ok(())
}
