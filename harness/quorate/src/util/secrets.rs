//! The secrets that this process knows of.
//!
//! Text leaves the program by two ways, and both mask all that passes: `Recorder` writes the records, of which every
//! report is a view, and `cli::console` writes to the terminal. No event or message masks anything itself.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use quorate_evidence::input::boolean;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::util::lock;

const MASK: &str = "[secret]";

/// A Secret also holds user names, ports and flags. Masking every `root` or `2379` would ruin the logs.
const SHORTEST_GUESSED: usize = 8;
/// A shorter secret is masked only as a whole word, since it turns up by chance inside others.
const SHORTEST_ANYWHERE: usize = 6;
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

static KNOWN: Mutex<(BTreeSet<String>, Option<AhoCorasick>)> = Mutex::new((BTreeSet::new(), None));

/// Adds what is known to be a secret, however short. A boolean hides nothing.
pub fn add(secret: &str) {
    if secret.trim().is_empty() || boolean(secret.trim()).is_some() {
        return;
    }
    let (all, finder) = &mut *lock(&KNOWN);
    let before = all.len();
    // With the mask among them, masking twice changes nothing.
    all.extend(spellings(secret).chain([MASK.to_owned()]));
    if all.len() > before {
        *finder = Some(AhoCorasick::new(&*all).expect("secrets are far smaller than its limit of 2 GiB"));
    }
}

/// Leaves these secrets out of a text. Unlike [`mask`], this gives the same whatever has been learnt since.
pub fn without(text: String, secrets: &[String]) -> String {
    secrets.iter().flat_map(|secret| spellings(secret)).fold(text, |text, secret| text.replace(&secret, ""))
}

fn spellings(secret: &str) -> impl Iterator<Item = String> {
    let as_go_quotes = quoted(secret).replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026");
    let whole = [
        secret.trim().to_owned(),
        quoted(secret),
        as_go_quotes,
        secret.trim().replace('\'', r"'\''"),
        utf8_percent_encode(secret, ESCAPED_IN_URLS).to_string(),
        BASE64_STANDARD.encode(secret),
    ];
    // Logs are masked line by line, and a key spans several.
    let lines =
        secret.lines().map(str::trim).filter(|it| it.len() >= SHORTEST_GUESSED && !it.starts_with("-----"));
    // Each is also looked for in a line of JSON.
    whole.into_iter().chain(lines.map(str::to_owned)).flat_map(|it| [quoted(&it), it])
}

/// Adds the value of a key in a Kubernetes Secret, unless it is short and its key does not speak of a secret.
pub fn add_from_secret(key: &str, value: &[u8]) {
    let is_public = |text: &str| text.starts_with("-----BEGIN CERTIFICATE") && !text.contains("PRIVATE KEY");
    if let Ok(text) = str::from_utf8(value)
        && (text.len() >= SHORTEST_GUESSED || quorate_plan::is_secret_name(key))
        && !is_public(text)
    {
        add(text);
    }
}

/// Adds the values of an object, if it is a Secret.
pub fn add_from_manifest(object: &Value) {
    let values = |field: &str| {
        let entries = object[field].as_object().filter(|_| object["kind"] == "Secret");
        entries.into_iter().flatten().filter_map(|(key, value)| Some((key, value.as_str()?)))
    };
    values("stringData").for_each(|(key, text)| add_from_secret(key, text.as_bytes()));
    values("data")
        .for_each(|(key, text)| add_from_secret(key, &BASE64_STANDARD.decode(text).unwrap_or_default()));
}

/// Adds what follows a secret's key and a `=` anywhere in a word of the command line, be it a slip or not, and the
/// passwords of URLs.
pub fn add_from_argument(word: &str, is_secret: impl Fn(&str) -> bool) {
    quorate_plan::url_passwords(word).for_each(add);
    for (at, _) in word.match_indices('=') {
        let key = word[..at].rsplit(|it: char| !it.is_alphanumeric() && !matches!(it, '-' | '_')).next();
        if key.is_some_and(&is_secret) {
            add(&word[at + 1..]);
        }
    }
}

fn quoted(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn finder() -> Option<AhoCorasick> {
    lock(&KNOWN).1.clone()
}

/// Whether [`mask`] or [`masked`] might change this text, or the item that it is the JSON of.
pub fn may_be_in(text: &str) -> bool {
    finder().is_some_and(|finder| finder.is_match(text))
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let Some(finder) = finder() else { return text.into() };
    let in_word = |it: char| it.is_alphanumeric();
    let counts = |it: &Range<usize>| {
        it.len() >= SHORTEST_ANYWHERE
            || !(text[..it.start].ends_with(in_word) || text[it.end..].starts_with(in_word))
    };
    let mut found: Vec<Range<usize>> =
        finder.find_overlapping_iter(text).map(|it| it.range()).filter(counts).collect();
    found.sort_by_key(|it| it.start);
    let (mut masked, mut end) = (String::new(), 0);
    for secret in found {
        // Secrets that overlap get one mask, so that no part of either is left.
        if secret.start >= end {
            masked.extend([&text[end..secret.start], MASK]);
        }
        end = end.max(secret.end);
    }
    if end == 0 { text.into() } else { (masked + &text[end..]).into() }
}

/// Masks every text in a line of a record, whatever its type. The format's own words stay, or it could not be read.
pub fn masked<T: Serialize + DeserializeOwned>(item: T) -> T {
    if !serde_json::to_string(&item).is_ok_and(|line| may_be_in(&line)) {
        return item;
    }
    let tree = serde_json::json!(item);
    let without = |picked: &dyn Fn(usize) -> bool| {
        let mut found = 0;
        let tree = rewrite(&tree, &mut |text| match mask(text) {
            Cow::Owned(masked) => {
                found += 1;
                if picked(found) { masked } else { text.to_owned() }
            }
            Cow::Borrowed(_) => text.to_owned(),
        });
        (T::deserialize(&tree).ok().filter(|item| serde_json::json!(item) == tree), found)
    };
    match without(&|_| true) {
        (Some(masked), _) => masked,
        (None, found) => {
            let data: BTreeSet<usize> =
                (1..=found).filter(|one| without(&|it| it == *one).0.is_some()).collect();
            without(&|it| data.contains(&it)).0.unwrap_or(item)
        }
    }
}

fn rewrite(tree: &Value, text: &mut dyn FnMut(&str) -> String) -> Value {
    match tree {
        Value::String(it) => text(it).into(),
        Value::Array(items) => items.iter().map(|it| rewrite(it, text)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, it)| (text(key), rewrite(it, text))).collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use quorate_evidence::{Event, Stamped};
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case(r#"p<a"s's"#)]
    #[case(r#"p<a\"s's"#)]
    #[case(r#"p\u003ca\"s's"#)]
    #[case(r#"p<a"s'\''s"#)]
    #[case("p%3Ca%22s%27s")]
    #[case("cDxhInMncw==")]
    fn a_secret_is_masked_in_each_of_its_spellings(#[case] spelling: &str) {
        add(r#"p<a"s's"#);
        assert_eq!(masked(Event::Stage(format!("a{spelling}z"))), Event::Stage("a[secret]z".into()));
    }

    #[test]
    fn a_key_is_masked_line_by_line_and_a_short_value_only_by_its_name() {
        let key = "-----BEGIN PRIVATE KEY-----\nAAAABBBBCCCC\nDDDDEEEEFFFF\n-----END PRIVATE KEY-----\n";
        let plain = json!({"tls.key": key, "user": "root"});
        add_from_manifest(&json!({"kind": "Secret", "stringData": plain, "data": {"password": "cXE3"}}));
        assert_eq!(mask("root has DDDDEEEEFFFF, qq7 and qq77"), "root has [secret], [secret] and qq77");
    }

    #[test]
    fn secrets_that_overlap_are_masked_whole_and_a_mask_is_not_masked_again() {
        ["abcdef", "defghi", "secret"].into_iter().for_each(add);
        assert_eq!(mask(&mask("abcdefghi secret")), "[secret] [secret]");
    }

    #[test]
    fn the_words_of_the_format_stay() {
        ["at_ns", "status"].into_iter().for_each(add);
        let line = |status: Value| Stamped { at_ns: 1, event: Event::Status(status) };
        assert_eq!(masked(line(json!({"status": ["at_ns"]}))), line(json!({"[secret]": ["[secret]"]})));
    }
}
