//! Labels, and the selectors that match them.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};

use crate::Error;
use crate::object::{Text, nullable};

/// An object's labels, packed as `key=value` lines: a map for each of 150,000 pods would triple the memory.
#[derive(Debug, Default)]
pub(crate) struct Labels(Box<str>);

impl Labels {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.split_terminator('\n').filter_map(|line| line.split_once('='))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.split_terminator('\n').find_map(|line| line.strip_prefix(key)?.strip_prefix('='))
    }
}

impl<'de> Deserialize<'de> for Labels {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Pack;
        impl<'de> Visitor<'de> for Pack {
            type Value = Labels;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a map of labels")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Labels, A::Error> {
                let mut packed = String::with_capacity(512);
                while let Some((Text(key), Text(value))) = map.next_entry()? {
                    if key.contains(['=', '\n']) || value.contains('\n') {
                        return Err(de::Error::custom(format!("{key:?}: {value:?} is not a valid label")));
                    }
                    packed.extend([&key, "=", &value, "\n"]);
                }
                Ok(Labels(packed.as_str().into()))
            }
        }
        deserializer.deserialize_map(Pack)
    }
}

/// One condition on a label. The operator stays text, since an invalid one is reported, not rejected.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Requirement {
    pub key: String,
    pub operator: String,
    #[serde(default, deserialize_with = "nullable")]
    pub values: Vec<String>,
}

impl Requirement {
    /// Whether a label with this value, or its absence, meets the condition.
    pub fn admits(&self, value: Option<&str>) -> bool {
        let listed = || value.is_some_and(|value| self.values.iter().any(|v| v == value));
        let order = || Some(value?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator.as_str() {
            "In" => listed(),
            "NotIn" => !listed(),
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => order().is_some_and(|order| order.is_gt()),
            "Lt" => order().is_some_and(|order| order.is_lt()),
            _ => false,
        }
    }
}

/// Conditions that must all hold. With none, it matches everything.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "LabelSelector")]
pub(crate) struct Selector(pub Vec<Requirement>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LabelSelector {
    #[serde(deserialize_with = "nullable")]
    match_labels: BTreeMap<String, String>,
    #[serde(deserialize_with = "nullable")]
    match_expressions: Vec<Requirement>,
}

impl From<LabelSelector> for Selector {
    fn from(selector: LabelSelector) -> Self {
        let equal = |(key, value)| Requirement { key, operator: "In".into(), values: vec![value] };
        Self(selector.match_labels.into_iter().map(equal).chain(selector.match_expressions).collect())
    }
}

impl Selector {
    pub fn matches(&self, labels: &Labels) -> bool {
        self.0.iter().all(|requirement| requirement.admits(labels.get(&requirement.key)))
    }

    /// Why the API server could not use this as an object's selector.
    pub fn defect(&self) -> Option<String> {
        self.0.iter().find_map(|Requirement { key, operator, values }| {
            match (operator.as_str(), values.len()) {
                ("In" | "NotIn", 0) => Some(format!("{operator} on {key} has no values")),
                ("Exists" | "DoesNotExist", 1..) => Some(format!("{operator} on {key} has values")),
                ("In" | "NotIn" | "Exists" | "DoesNotExist", _) => check(key, values).err(),
                _ => Some(format!("{operator:?} is not an operator")),
            }
        })
    }

    /// Parses the syntax of `kubectl --selector`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let terms = text.split(|c| {
            in_set = (in_set || c == '(') && c != ')';
            c == ',' && !in_set
        });
        let requirements: Result<_, _> = terms.map(|term| requirement(term.trim())).collect();
        requirements.map(Self).map_err(|problem| Error::Selector { selector: text.into(), problem })
    }
}

fn requirement(term: &str) -> Result<Requirement, String> {
    let (key, operator, values) = if let Some(key) = term.strip_prefix('!') {
        (key.trim(), "DoesNotExist", vec![])
    } else {
        let (key, rest) = term.split_at(term.find([' ', '\t', '=', '!', '<', '>']).unwrap_or(term.len()));
        let rest = rest.trim();
        let single = [("==", "In"), ("=", "In"), ("!=", "NotIn"), (">", "Gt"), ("<", "Lt")]
            .into_iter()
            .find_map(|(sign, operator)| Some((key, operator, vec![rest.strip_prefix(sign)?])));
        let set = [("in", "In"), ("notin", "NotIn")].into_iter().find_map(|(word, operator)| {
            let list = rest.strip_prefix(word)?.trim().strip_prefix('(')?.strip_suffix(')')?;
            Some((key, operator, list.split(',').collect()))
        });
        let bare = rest.is_empty().then(|| (key, "Exists", vec![]));
        let parsed = single.or(set).or(bare);
        parsed.ok_or_else(|| format!("{term:?} is not like a=b, a!=b, a in (b,c), a or !a"))?
    };
    let values: Vec<String> = values.into_iter().map(|value| value.trim().into()).collect();
    check(key, &values)?;
    if matches!(operator, "Gt" | "Lt") && values.iter().any(|value| value.parse::<i64>().is_err()) {
        return Err(format!("{term:?} must compare with a whole number"));
    }
    Ok(Requirement { key: key.into(), operator: operator.into(), values })
}

fn check(key: &str, values: &[String]) -> Result<(), String> {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    let word = |text: &str, limit: usize| {
        text.len() <= limit
            && text.starts_with(alphanumeric)
            && text.ends_with(alphanumeric)
            && text.chars().all(|c| alphanumeric(c) || "-_.".contains(c))
    };
    let key_is_valid = match key.split_once('/') {
        Some((prefix, name)) => word(prefix, 253) && word(name, 63),
        None => word(key, 63),
    };
    if !key_is_valid {
        return Err(format!("{key:?} is not a label key"));
    }
    match values.iter().find(|value| !value.is_empty() && !word(value, 63)) {
        Some(value) => Err(format!("{value:?} is not a label value")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("", true)]
    #[case("app=web", true)]
    #[case("app == web , n>2", true)]
    #[case("ap=web", false)]
    #[case("app!=web", false)]
    #[case("tier!=back", true)]
    #[case("app in (db, web),n", true)]
    #[case("tier notin (back)", true)]
    #[case("app notin(web,db)", false)]
    #[case("!tier,empty=", true)]
    #[case("tier=", false)]
    #[case("n<3", false)]
    fn selectors_match_as_kubectl_does(#[case] text: &str, #[case] expected: bool) {
        let labels = serde_json::from_str(r#"{"app": "web", "n": "3", "empty": ""}"#).unwrap();
        assert_eq!(Selector::parse(text).unwrap().matches(&labels), expected);
    }

    #[rstest]
    fn invalid_selectors_are_errors(
        #[values("a=b,", "=b", "a in b", "a in (b", "a b", "!a=b", "a>b")] text: &str,
    ) {
        assert!(matches!(Selector::parse(text), Err(Error::Selector { .. })));
    }
}
