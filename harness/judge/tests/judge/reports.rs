//! JUnit, text and `summary.json`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quorate_judge::report::{junit, markdown, run_text, totals};
use quorate_judge::{RunReport, Summary, Verdict, judge};

use crate::support::Sim;

const HOSTILE: &str = "]]><x/>]]]>> \0\u{1b}[31m\r\u{ffff} \"q\" 'a' &amp; é\nend]]";
const SPELT_OUT: &str = "]]><x/>]]]>> \\u{0}\\u{1b}[31m\\u{d}\\u{ffff} \"q\" 'a' &amp; é\nend]]";

/// A run with a check of each verdict.
fn mixed() -> RunReport {
    judge(&Sim::warm().stall(6_000).end())
}

fn xml(runs: Vec<RunReport>) -> String {
    String::from_utf8(
        junit(&Summary::new(runs), &[vec!["out/report.html".into()]]).expect("it is written to memory"),
    )
    .expect("it is UTF-8")
}

/// The markup outside CDATA sections, and the text inside them.
fn split(mut xml: &str) -> (String, String) {
    let (mut markup, mut text) = (String::new(), String::new());
    while let Some((before, rest)) = xml.split_once("<![CDATA[") {
        let (inside, after) = rest.split_once("]]>").expect("the section is closed");
        markup += before;
        text += inside;
        xml = after;
    }
    (markup + xml, text)
}

fn attributes(markup: &str, element: &str, name: &str) -> Vec<String> {
    let value = |tag: &str| {
        let raw = tag.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0;
        let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
        Some(entities.iter().fold(raw.to_owned(), |text, (entity, plain)| text.replace(entity, plain)))
    };
    markup.split('<').filter(|tag| tag.starts_with(&format!("{element} "))).filter_map(value).collect()
}

#[test]
fn hostile_text_stays_text() {
    let mut run = mixed();
    run.notes.push("a note".into());
    let tame = split(&xml(vec![run.clone()])).0;
    for check in &mut run.checks {
        (check.message, check.detail) = (HOSTILE.into(), vec![HOSTILE.into()]);
    }
    (run.scenario, run.operator, run.rerun) = (HOSTILE.into(), HOSTILE.into(), HOSTILE.into());
    run.notes = vec![HOSTILE.into()];
    assert!(!run_text(&run).contains(['\0', '\u{1b}', '\r']));

    let xml = xml(vec![run]);
    assert!(!xml.contains(['\0', '\u{1b}', '\r', '\u{ffff}']));
    let (markup, text) = split(&xml);
    for delimiter in ['<', '>', '"'] {
        assert_eq!(markup.matches(delimiter).count(), tame.matches(delimiter).count(), "{markup}");
    }
    for (element, size) in [("failure", "[6 s] "), ("error", ""), ("skipped", "")] {
        assert_eq!(
            attributes(&markup, element, "message"),
            [size.to_owned() + &SPELT_OUT.replace('\n', " ")]
        );
    }
    // Five messages (a skip has no body), the detail and rerun command of a failure and an error, and the note.
    assert_eq!(text.matches(SPELT_OUT).count(), 10, "{text}");
}

#[test]
fn names_are_unique_and_do_not_depend_on_the_outcome() {
    let mut other = judge(&Sim::warm().finish());
    other.scenario = "other".into();
    let names = attributes(&xml(vec![mixed(), other]), "testcase", "name");
    let checks = ["quorum", "durable", "agree", "available", "converges", "drain-ends"];
    let expected = ["story", "other"].map(|scenario| checks.map(|check| format!("{scenario}/{check}")));
    assert_eq!(names, expected.concat());
}

#[test]
fn a_failure_gives_its_cause_and_the_rerun_command_everywhere() {
    let run = mixed();
    let cause = &format!("[6 s] {}", run.checks[0].message);
    let (markup, body) = split(&xml(vec![run.clone()]));
    assert_eq!(attributes(&markup, "failure", "message"), [cause.as_str()]);
    assert_eq!(attributes(&markup, "testsuite", "failures"), ["1"]);
    assert_eq!(attributes(&markup, "testsuite", "errors"), ["1"]);
    for text in [body, run_text(&run)] {
        assert!(text.contains(cause) && text.contains("rerun: quorate run story --seed 7"), "{text}");
    }
}

#[test]
fn a_failure_and_an_error_point_to_the_evidence() {
    assert_eq!(split(&xml(vec![mixed()])).1.matches("[[ATTACHMENT|out/report.html]]").count(), 2);
}

#[test]
fn markdown_keeps_names_out_of_its_markup_and_messages_in_their_block() {
    let mut run = mixed();
    (run.scenario, run.checks[0].message) = ("a|b\n<i>".into(), "\n```\n# out".into());
    let page = markdown(&Summary::new(vec![run]));
    assert!(
        page.contains("| a&#124;b&#10;&#60;i&#62; | sim | **fail** | quorum (6 s) | 0 s | 8 s |"),
        "{page}"
    );
    assert!(
        page.contains("\n````text\nfail quorum: [6 s] \n```\n# out\n") && page.ends_with("--seed 7\n````\n"),
        "{page}"
    );
}

#[test]
fn the_summary_has_the_promised_fields() {
    let summary = Summary::new(vec![mixed(), judge(&Sim::warm().finish())]);
    assert_eq!(summary.verdict(), Verdict::Fail);
    assert_eq!(totals(&summary), "scenarios: 1 passed, 1 failed, 0 without a verdict, 0 skipped");
    let json = serde_json::to_value(&summary).unwrap();
    let run = &json["runs"][0];
    let fields = [&json["format"], &run["scenario"], &run["operator"], &run["seconds"], &run["verdict"]];
    assert_eq!(serde_json::json!(fields), serde_json::json!([1, "story", "sim", 8.0, "fail"]));
    let skipped = r#"{"name": "drain-ends", "verdict": "skipped", "message": "the scenario drains no node"}"#;
    assert_eq!(run["checks"][5], skipped.parse::<serde_json::Value>().unwrap());
    assert_eq!(serde_json::from_value::<Summary>(json).unwrap(), summary);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn suite_time_has_at_most_three_decimals(nanos: u64, shift in 0..64u32, checks in 0..=6usize) {
        let mut run = judge(&Sim::new().record);
        run.seconds = (nanos >> shift) as f64 / 1e9;
        run.checks.truncate(checks);
        let time = attributes(&xml(vec![run]), "testsuite", "time").remove(0);
        let (whole, decimals) = time.split_once('.').unwrap_or((&time, ""));
        prop_assert!(whole.parse::<u64>().is_ok() && decimals.len() <= 3, "{}", time);
    }
}

#[test]
fn one_cause_is_printed_once() {
    let run =
        judge(&Sim::warm().event(quorate_evidence::Event::HarnessError("no such luck".into())).finish());
    for text in [run_text(&run), markdown(&Summary::new(vec![run]))] {
        assert_eq!(text.matches("no such luck").count(), 1, "{text}");
        assert!(text.contains("all checks") && !text.contains("quorum"), "{text}");
    }
}
