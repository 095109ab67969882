//! A profile's `values`, and `--set`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::yaml::{Parsed, YamlPath, describe};
use crate::{Error, secrecy};

/// The `values`, `choices` and `secret-values` sections.
#[derive(Debug, Clone)]
pub(crate) struct Declared {
    pub(super) defaults: BTreeMap<String, Value>,
    pub(super) choices: BTreeMap<String, Vec<Value>>,
    pub(super) secret: Vec<String>,
}

impl Declared {
    pub(super) fn check(&self) -> Parsed<()> {
        let keys: Vec<_> = self.defaults.keys().collect();
        let known = |key: &String, at: YamlPath| {
            let error = || at.error(format!("`{key}` is not among the `values`")).on_key().among(key, &keys);
            self.defaults.get(key).ok_or_else(error)
        };
        let values = YamlPath::ROOT.key("values");
        check_keys(&keys, &values)?;
        if let Some((key, _)) = self.defaults.iter().find(|(_, value)| value.is_f64()) {
            let cause = format!("put quotes around `{key}`'s value: as a number, 3.10 would become 3.1");
            return Err(values.key(key).error(cause));
        }
        for (index, key) in self.secret.iter().enumerate() {
            known(key, YamlPath::ROOT.key("secret-values").item(index))?;
        }
        for (key, choices) in &self.choices {
            let at = YamlPath::ROOT.key("choices").key(key);
            let default = known(key, at.clone())?;
            let expected = if default.is_null() { "text" } else { describe(default) };
            if let Some(index) = choices.iter().position(|choice| describe(choice) != expected) {
                return Err(at.item(index).error(format!("a choice must be {expected}, as `{key}` is")));
            }
            if !default.is_null() && !choices.contains(default) {
                let error = values.key(key).error(format!("`{key}` is not one of its `choices`"));
                return Err(error.among(&as_text(default), &self.offered(key)));
            }
        }
        Ok(())
    }

    /// The defaults, overridden by `set` in order.
    pub(super) fn resolve(
        &self,
        profile: &str,
        set: &[(String, String)],
    ) -> Result<BTreeMap<String, Value>, Error> {
        let mut values = self.defaults.clone();
        for (key, text) in set {
            let refuse = |cause: String| Error::new(format!("--set {key}"), cause);
            let Some(default) = self.defaults.get(key) else {
                let keys: Vec<_> = self.defaults.keys().collect();
                return Err(refuse(format!("profile `{profile}` has no such value")).among(key, &keys));
            };
            if let Some(second) = self.defaults.keys().find(|other| text.contains(&format!(",{other}="))) {
                return Err(refuse(format!("it sets one value, so give `{second}` a flag of its own")));
            }
            let value = match default {
                Value::Bool(_) => Value::Bool(text.parse().map_err(|_| {
                    refuse("expected `true` or `false`".to_owned()).among(text, &["true", "false"])
                })?),
                Value::Number(_) => {
                    text.parse::<i64>().map_err(|_| refuse("expected a whole number".to_owned()))?.into()
                }
                Value::Null | Value::String(_) => text.as_str().into(),
                other => {
                    return Err(refuse(format!("{} can be changed only in the profile", describe(other))));
                }
            };
            if self.choices.get(key).is_some_and(|choices| !choices.contains(&value)) {
                let error = refuse(format!("`{text}` is not one of the choices"));
                return Err(error.among(text, &self.offered(key)));
            }
            values.insert(key.clone(), value);
        }
        Ok(values)
    }

    pub(super) fn is_secret(&self, key: &str) -> bool {
        (self.secret.iter().any(|it| it == key) || secrecy::is_secret_name(key))
            && !self.defaults.get(key).is_some_and(Value::is_boolean)
    }

    /// Every value of a secret key, also those overridden: they are still on the command line.
    pub fn secrets(&self, set: &[(String, String)]) -> Vec<String> {
        let given: Vec<(&String, Value)> =
            set.iter().map(|(key, text)| (key, text.as_str().into())).collect();
        let mut secrets = Vec::new();
        for (key, value) in self.defaults.iter().chain(given.iter().map(|(key, value)| (*key, value))) {
            match self.is_secret(key) {
                true => secrecy::collect(value, &mut secrets),
                false => secrecy::collect_within(value, &mut secrets),
            }
        }
        secrecy::tidy(&mut secrets);
        secrets
    }

    /// Each `--set` that flips a boolean or takes another choice.
    pub(super) fn variants(&self) -> Vec<(String, String)> {
        let mut variants = Vec::new();
        for (key, default) in &self.defaults {
            let flipped = default.as_bool().map(|on| Value::Bool(!on));
            let others = self.choices.get(key).map_or(flipped.as_slice(), Vec::as_slice);
            let others = others.iter().filter(|other| *other != default);
            variants.extend(others.map(|other| (key.clone(), as_text(other))));
        }
        variants
    }

    /// The choices that an error may list.
    fn offered(&self, key: &String) -> Vec<String> {
        self.choices.get(key).filter(|_| !self.is_secret(key)).into_iter().flatten().map(as_text).collect()
    }
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A key as templates spell it, where a dash would be a minus.
pub(super) fn identifier(key: &str) -> String {
    key.replace('-', "_")
}

/// Refuses keys that templates could not name, or could not tell apart.
pub(super) fn check_keys(keys: &[&String], at: &YamlPath) -> Parsed<()> {
    let mut seen = BTreeMap::new();
    for key in keys {
        let allowed = key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if !allowed || !key.starts_with(|c: char| c.is_ascii_alphabetic()) {
            let cause =
                format!("`{key}` must be a letter followed by letters, digits, dashes and underscores");
            return Err(at.key(key).error(cause).on_key());
        }
        if let Some(twin) = seen.insert(identifier(key), key) {
            return Err(at.key(key).error(format!("templates cannot tell `{key}` from `{twin}`")).on_key());
        }
    }
    Ok(())
}
