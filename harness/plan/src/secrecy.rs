//! What counts as a secret.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

const WORDS: [&str; 6] = ["password", "token", "secret", "license", "licence", "apikey"];

/// Whether a key's name says that its value is secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase().replace(['-', '_'], "");
    WORDS.iter().any(|word| name.contains(word))
}

/// Whether a text has any such name, or a URL with a password.
pub(crate) fn speaks_of_secrets(text: &str) -> bool {
    is_secret_name(text) || url_passwords(text).next().is_some()
}

/// Whether a file that parses may spell out a secret.
pub(crate) fn may_hold_secret(text: &str) -> bool {
    let in_key = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    text.contains("secret-values")
        || url_passwords(text).next().is_some()
        || text.split(|c| !in_key(c)).any(|word| matches!(word, "Secret" | "stringData"))
        || text.match_indices(':').any(|(at, _)| {
            let key = text[..at].trim_end_matches(['"', '\'', ' ']).rsplit(|c| !in_key(c)).next();
            let value = text[at + 1..].trim_start();
            let structures = ["{", "[", "- ", "$when:", "$items:", "\"{{", "'{{"];
            key.is_some_and(is_secret_name) && !structures.iter().any(|start| value.starts_with(start))
        })
}

/// The password of each `SCHEME://USER:PASSWORD@HOST` in a text.
pub fn url_passwords(text: &str) -> impl Iterator<Item = &str> {
    text.split("://").skip(1).filter_map(|rest| {
        let authority = rest.split(|c: char| c == '/' || c.is_whitespace()).next()?;
        Some(authority.rsplit_once('@')?.0.split_once(':')?.1).filter(|password| !password.is_empty())
    })
}

/// Adds what stands under a secret's name at any depth of `value`, and the passwords of its URLs.
pub(crate) fn collect_within(value: &Value, secrets: &mut Vec<String>) {
    match value {
        Value::String(text) => secrets.extend(url_passwords(text).map(str::to_owned)),
        Value::Array(items) => items.iter().for_each(|item| collect_within(item, secrets)),
        Value::Object(entries) => entries.iter().for_each(|(key, item)| match is_secret_name(key) {
            true => collect(item, secrets),
            false => collect_within(item, secrets),
        }),
        _ => {}
    }
}

/// Adds the text and numbers in `value`. Booleans hide nothing, and are all over the output.
pub(crate) fn collect(value: &Value, secrets: &mut Vec<String>) {
    match value {
        Value::Null | Value::Bool(_) => {}
        Value::Number(number) => secrets.push(number.to_string()),
        Value::String(text) => secrets.extend([text.clone(), text.trim().to_owned()]),
        Value::Array(items) => items.iter().for_each(|item| collect(item, secrets)),
        Value::Object(entries) => entries.values().for_each(|item| collect(item, secrets)),
    }
}

/// Adds the values of a Secret, both plain and in base64, since either form may be echoed.
pub(crate) fn collect_from_secret(secret: &Value, secrets: &mut Vec<String>) {
    let values = |key: &str| secret[key].as_object().into_iter().flat_map(|entries| entries.values());
    for value in values("stringData") {
        collect(value, secrets);
        secrets.extend(value.as_str().map(|text| STANDARD.encode(text)));
    }
    for value in values("data") {
        collect(value, secrets);
        let encoded: String = value.as_str().unwrap_or_default().split_whitespace().collect();
        if let Some(text) = STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
            collect(&text.into(), secrets);
        }
    }
}

/// Drops blanks and repeats. The longest come first, so that replacing in order leaves no remainder.
pub(crate) fn tidy(secrets: &mut Vec<String>) {
    secrets.retain(|secret| !secret.trim().is_empty());
    secrets.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
    secrets.dedup();
}
