//! Files as people save them, and files that are wrong.

use quorate_judge::{Verdict, judge_history};
use rstest::rstest;

use crate::judged;

const PUT: &str =
    r#"{"client": 1, "op": "put", "key": "é", "value": "1", "outcome": "ok", "start_ns": 10, "end_ns": 20}"#;
const GET: &str =
    r#"{"client": 2, "op": "get", "key": "é", "value": "1", "outcome": "ok", "start_ns": 30, "end_ns": 40}"#;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[rstest]
#[case::no_final_newline(|text: &str| text.trim_end().into())]
#[case::marks(|text: &str| format!("\u{FEFF}{}", text.replace('\n', "\n\u{FEFF}")).into())]
#[case::crlf(|text: &str| text.replace('\n', "\r\n").into())]
#[case::blank_lines(|text: &str| format!("\n{}", text.replace('\n', "\n \t\n")).into())]
#[case::reversed(|text: &str| Vec::from_iter(text.lines().rev()).join("\n").into())]
#[case::utf16_le(|text: &str| utf16(&format!("\u{FEFF}{text}"), u16::to_le_bytes))]
#[case::utf16_be(|text: &str| utf16(&format!("\u{FEFF}{text}"), u16::to_be_bytes))]
#[case::utf16_le_unmarked(|text: &str| utf16(text, u16::to_le_bytes))]
#[case::utf16_be_unmarked(|text: &str| utf16(text, u16::to_be_bytes))]
#[case::escapes(|text: &str| text.replacen('é', "\\u00e9", 1).into())]
#[case::other_fields(|text: &str| text.replace('}', r#", "revision": "?", "found": [], "pod": 1.5, "x": {}}"#).into())]
#[case::numbers(|text: &str| text.replace(r#""1""#, "1").into())]
#[case::times(|text: &str| text.replace("10", "1e1").replace("30", r#""30""#).replace("40", "40.0").into())]
#[case::no_client(|text: &str| text.replace("client", "thread").into())]
fn the_verdict_survives(#[case] save: fn(&str) -> Vec<u8>) {
    let verdict = |get: &str| judged(save(&format!("{PUT}\n{get}\n"))).map(|report| report.verdict);
    assert_eq!(verdict(GET), Ok(Verdict::Pass));
    assert_eq!(verdict(&GET.replace(r#""1""#, "null")), Ok(Verdict::Fail));
}

#[rstest]
#[case(GET.replace("get", "cas"), "`swapped` is missing")]
#[case(GET.replace(r#""get""#, r#""cas", "swapped": "no""#), r#"`swapped` is "no""#)]
#[case(GET.replace("40", "29"), "`end_ns` (29) is before `start_ns` (30)")]
#[case(GET.replace("40", "null"), "`end_ns` is null")]
#[case(GET.replace("30", "-3"), "`start_ns` is -3")]
#[case(GET.replace("30", "30.5"), "`start_ns` is 30.5")]
#[case(GET.replace("40", "1.7e18"), "`end_ns` is 1.7e18")]
#[case(GET.replace("get", "read"), r#"`op` is "read": it must be "put", "get" or "cas""#)]
#[case(GET.replace("ok", "info"), r#"`outcome` is "info""#)]
#[case(GET.replace("key", "name"), "`key` is missing")]
#[case(GET.replace("value", "result"), "`value` is missing")]
#[case(GET.replace(r#""1""#, "[1]"), "`value` is [1]")]
#[case(GET.replace("client", "value"), "duplicate field `value`")]
#[case(GET[..50].to_owned(), "the line is cut short")]
#[case(format!("{GET}{GET}"), "trailing characters")]
#[case(format!("[{GET}]"), "the line does not begin with `{`")]
#[case("x".repeat(17 << 20), "the line is longer than 16 MiB")]
fn an_error_names_the_file_the_line_and_the_cause(#[case] line: String, #[case] cause: &str) {
    let error = judged(format!("{PUT}\n\n{line}")).unwrap_err();
    assert!(error.starts_with(&format!("my history.jsonl:3: {cause}")), "{error}");
}

#[test]
fn files_without_a_history_are_errors() {
    for empty in ["", "\n \r\n", "\u{FEFF}"] {
        assert_eq!(judged(empty).unwrap_err(), "my history.jsonl:1: the file holds no operations");
    }
    let latin1: Vec<u8> = PUT.chars().map(|it| it as u8).collect();
    assert!(judged(latin1).unwrap_err().contains(":1: the line is not UTF-8"));
    assert!(judge_history("missing.jsonl".as_ref()).unwrap_err().to_string().starts_with("missing.jsonl: "));
}

#[test]
fn a_line_cut_anywhere_is_an_error() {
    for length in 1..GET.len() {
        let error = judged([PUT.as_bytes(), b"\n", &GET.as_bytes()[..length]].concat()).unwrap_err();
        assert!(error.starts_with("my history.jsonl:2: "), "{error}");
    }
}
