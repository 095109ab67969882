//! Keeping secrets out of everything that quorate writes.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::lock;

pub const MASK: &str = "[secret]";

/// A Secret also holds user names, ports and flags. Masking every `root` or `2379` would ruin the logs.
const SHORTEST_GUESSED: usize = 8;

/// The texts to mask, longest first, so that one which contains another is masked whole.
#[derive(Debug, Clone, Default)]
pub struct Secrets(Arc<Mutex<BTreeSet<LongestFirst>>>);

type LongestFirst = (Reverse<usize>, String);

impl Secrets {
    /// Adds what is known to be a secret, however short.
    pub fn add(&self, secret: &str) {
        let quoted = serde_json::Value::from(secret).to_string();
        let spellings = [secret.trim(), &quoted[1..quoted.len() - 1], &BASE64_STANDARD.encode(secret)];
        // Logs are masked line by line, and a key spans several.
        let lines = secret
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= SHORTEST_GUESSED && !line.starts_with("-----"));
        if !secret.trim().is_empty() {
            lock(&self.0).extend(
                spellings.into_iter().chain(lines).map(|text| (Reverse(text.len()), text.to_owned())),
            );
        }
    }

    /// Adds a value that was found in a Secret.
    pub fn add_found(&self, value: &[u8]) {
        match std::str::from_utf8(value) {
            Ok(text) if text.len() >= SHORTEST_GUESSED && !is_certificates(text) => self.add(text),
            _ => {}
        }
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for (_, secret) in lock(&self.0).iter() {
            if text.contains(secret) {
                text = Cow::Owned(text.replace(secret, MASK));
            }
        }
        text
    }

    pub fn mask_in_place(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.mask(text) {
            *text = masked;
        }
    }
}

fn is_certificates(text: &str) -> bool {
    text.starts_with("-----BEGIN CERTIFICATE") && !text.contains("PRIVATE KEY")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_in_each_of_its_spellings() {
        let secrets = Secrets::default();
        secrets.add("pa\"ss");
        assert_eq!(secrets.mask(r#"pa"ss {"p":"pa\"ss"} cGEic3M="#), r#"[secret] {"p":"[secret]"} [secret]"#);
    }

    #[test]
    fn a_key_is_masked_line_by_line_and_short_values_are_not() {
        let secrets = Secrets::default();
        secrets.add_found(
            b"-----BEGIN PRIVATE KEY-----\nAAAABBBBCCCC\nDDDDEEEEFFFF\n-----END PRIVATE KEY-----\n",
        );
        secrets.add_found(b"root");
        secrets.add("");
        assert_eq!(secrets.mask("root has DDDDEEEEFFFF"), "root has [secret]");
    }

    #[test]
    fn a_secret_that_contains_another_is_masked_whole() {
        let secrets = Secrets::default();
        secrets.add("abc");
        secrets.add("abcdef");
        assert_eq!(secrets.mask("abcdef"), MASK);
    }
}
