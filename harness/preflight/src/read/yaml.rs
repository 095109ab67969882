//! Reads YAML, a whole document at a time.

use serde::Deserialize;
use serde_json::Value;

use super::{Fault, is_foreign};
use crate::Snapshot;

pub(super) fn read(snapshot: &mut Snapshot, text: &str) -> Result<(), Fault> {
    // Files that were joined each bring their own byte order mark.
    let text = text.replace("\n\u{feff}", "\n");
    let (mut found, mut foreign) = (false, false);
    for (number, parser) in (1..).zip(serde_yaml::Deserializer::from_str(&text)) {
        let objects = match document(parser).map_err(Fault::Invalid)? {
            Value::Null => continue,
            Value::Array(objects) => objects,
            object => vec![object],
        };
        found = true;
        for object in objects {
            if is_foreign(&object) {
                foreign = true;
            } else {
                snapshot
                    .add(&object)
                    .map_err(|error| Fault::Invalid(format!("document {number}: {error}")))?;
            }
        }
    }
    if foreign || !found { Err(Fault::Foreign) } else { Ok(()) }
}

/// Goes through YAML's own value type, which rejects a repeated key where JSON's would keep the last:
/// two lists appended to one file must not silently become one.
fn document(parser: serde_yaml::Deserializer<'_>) -> Result<Value, String> {
    let invalid = |error: &dyn std::error::Error| match error.to_string() {
        text if text.starts_with("duplicate entry") => {
            format!(
                "invalid YAML: {text}; if outputs were appended to one file, put a line `---` between them"
            )
        }
        text => format!("invalid YAML: {text}"),
    };
    let mut document = serde_yaml::Value::deserialize(parser).map_err(|error| invalid(&error))?;
    document.apply_merge().map_err(|error| invalid(&error))?;
    serde_json::to_value(document).map_err(|error| invalid(&error))
}
