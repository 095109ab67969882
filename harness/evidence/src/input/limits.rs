//! The limits on YAML. serde_yaml scans a whole document before it applies any, in a time that is quadratic in the
//! nesting. So a streaming parser of the same grammar goes first, and stops at the first limit that is passed.

use std::collections::HashMap;

use libyaml_safer::{EventData, Parser};

use super::YamlError;

const DEPTH: usize = 128;
const VALUES: usize = 4_000_000;
/// What aliases may add: this much, and this many times the length of the text.
const ALIASED_BYTES: usize = 1 << 20;
const ALIASED_TIMES: usize = 3;
const ALIASED_AT_MOST: usize = 16 << 20;
/// What a value counts for beside its text.
const VALUE_BYTES: usize = 4;

pub(super) fn too_deep() -> String {
    format!("nested too deeply: the limit is {DEPTH} levels")
}

/// A syntax error is left for serde_yaml to report. It stops at the same place.
pub(super) fn check(text: &str) -> Result<(), YamlError> {
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes());
    let allowance = (ALIASED_BYTES + ALIASED_TIMES * text.len()).min(ALIASED_AT_MOST);
    let (mut values, mut bytes, mut aliased) = (0, 0, 0);
    // The anchor of each open list or mapping, with `bytes` at its start, and the size of each finished anchor.
    let (mut open, mut anchors) = (Vec::new(), HashMap::new());
    for event in parser.map_while(Result::ok) {
        match event.data {
            EventData::Scalar { anchor, value, .. } => {
                (values, bytes) = (values + 1, bytes + VALUE_BYTES + value.len());
                anchors.extend(anchor.map(|name| (name, VALUE_BYTES + value.len())));
            }
            EventData::SequenceStart { anchor, .. } | EventData::MappingStart { anchor, .. } => {
                open.push((anchor, bytes));
                (values, bytes) = (values + 1, bytes + VALUE_BYTES);
            }
            EventData::SequenceEnd | EventData::MappingEnd => {
                anchors.extend(open.pop().and_then(|(anchor, start)| Some((anchor?, bytes - start))));
            }
            EventData::Alias { anchor } => {
                // One within its own anchor would repeat all of it at every level that serde_yaml allows.
                if open.iter().any(|(name, _)| name.as_ref() == Some(&anchor)) {
                    return Err(YamlError::at(event.start_mark, too_deep()));
                }
                let size = anchors.get(&anchor).copied().unwrap_or(0);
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
        return Err(YamlError::at(event.start_mark, cause));
    }
    Ok(())
}
