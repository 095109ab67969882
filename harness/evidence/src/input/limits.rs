//! The limits on YAML. serde_yaml scans a whole document before it applies any, in a time that is quadratic in the
//! nesting. So a streaming parser goes first, and stops at the first limit that is passed.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Parser};

use super::YamlError;

const DEPTH: usize = 128;
const VALUES: usize = 4_000_000;
/// What aliases may add: this much, and this many times the length of the text.
const ALIASED_BYTES: usize = 1 << 20;
const ALIASED_TIMES: usize = 3;
const ALIASED_AT_MOST: usize = 16 << 20;
/// What a value counts for beside its text.
const VALUE_BYTES: usize = 4;
/// A text this short costs serde_yaml little whatever it holds, so its syntax is for serde_yaml alone to judge.
const HARMLESS_BYTES: usize = 32 << 10;

pub(super) fn too_deep() -> String {
    format!("nested too deeply: the limit is {DEPTH} levels")
}

pub(super) fn check(text: &str) -> Result<(), YamlError> {
    let allowance = (ALIASED_BYTES + ALIASED_TIMES * text.len()).min(ALIASED_AT_MOST);
    let (mut values, mut bytes, mut aliased) = (0, 0, 0);
    // The anchor of each open list or mapping, with `bytes` at its start, and the size of each finished anchor.
    let (mut open, mut anchors) = (Vec::new(), HashMap::new());
    let options = granit_parser::options! { bom_inside_document_as_content: true };
    for parsed in Parser::new_from_str_with_options(text, options) {
        let (event, span) = match parsed {
            Ok(parsed) => parsed,
            Err(error) if *error.kind() == ErrorKind::RecursionLimitExceeded => {
                return Err(YamlError::at(*error.marker(), too_deep()));
            }
            Err(_) if text.len() <= HARMLESS_BYTES => break,
            Err(error) => {
                return Err(YamlError::at(*error.marker(), format!("not valid YAML: {}", error.info())));
            }
        };
        match event {
            Event::Scalar(value, _, anchor, _) => {
                (values, bytes) = (values + 1, bytes + VALUE_BYTES + value.len());
                anchors.insert(anchor, VALUE_BYTES + value.len());
            }
            Event::SequenceStart(_, anchor, _) | Event::MappingStart(_, anchor, _) => {
                open.push((anchor, bytes));
                (values, bytes) = (values + 1, bytes + VALUE_BYTES);
            }
            Event::SequenceEnd | Event::MappingEnd => {
                anchors.extend(open.pop().map(|(anchor, start)| (anchor, bytes - start)));
            }
            Event::Alias(anchor) => {
                // One within its own anchor would repeat all of it at every level that serde_yaml allows.
                let Some(size) = anchors.get(&anchor) else {
                    return Err(YamlError::at(span.start, too_deep()));
                };
                (bytes, aliased) = (bytes + size, aliased + size);
            }
            _ => {}
        }
        let cause = if open.len() > DEPTH {
            too_deep()
        } else if values > VALUES {
            format!("too many values: the limit is {VALUES}")
        } else if aliased > allowance {
            format!("aliases expand to too much data: the limit for this file is {} KiB", allowance >> 10)
        } else {
            continue;
        };
        return Err(YamlError::at(span.start, cause));
    }
    Ok(())
}
