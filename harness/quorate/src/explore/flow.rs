//! YAML in the flow style of the built-in scenarios, which serde_yaml cannot write.

use quorate_evidence::input::parse_yaml;
use serde_json::Value;

/// A value on one line.
pub(super) fn line(value: &Value) -> String {
    match value.as_object().filter(|entries| entries.len() == 1).and_then(|entries| entries.iter().next()) {
        Some(only) => entry(only),
        None => flow(value),
    }
}

fn entry((key, value): (&String, &Value)) -> String {
    format!("{}: {}", flow(&key.as_str().into()), flow(value))
}

fn flow(value: &Value) -> String {
    let is_word = |text: &str| text.chars().all(|it| it.is_ascii_alphanumeric() || "-%".contains(it));
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(line)).join(", ")),
        Value::Object(entries) => format!("{{{}}}", Vec::from_iter(entries.iter().map(entry)).join(", ")),
        Value::String(text) if is_word(text) && parse_yaml(text).is_ok_and(|it| it == [value.clone()]) => {
            text.clone()
        }
        other => other.to_string(),
    }
}
