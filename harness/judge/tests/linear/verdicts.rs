//! The meaning of a history's lines, and what the report says.

use quorate_judge::Verdict::{self, Error, Fail, Pass};
use rstest::rstest;
use serde_json::{Value, json};

use crate::judged;

/// Lines from a shorthand: `START END OP VALUE [FIELD=JSON]...; ...`. Unless they say otherwise, they are ok on `k`.
fn lines(shorthand: &str) -> String {
    let line = |text: &str| {
        let words: Vec<&str> = text.split_whitespace().collect();
        let parse = |word: &str| serde_json::from_str(word).unwrap_or_else(|_| json!(word));
        let mut line = json!({"key": "k", "outcome": "ok"});
        let named = words[4..].iter().filter_map(|word| word.split_once('='));
        for (field, word) in ["start_ns", "end_ns", "op", "value"].into_iter().zip(words.clone()).chain(named)
        {
            line[field] = parse(word);
        }
        Value::to_string(&line) + "\n"
    };
    shorthand.split(';').map(line).collect()
}

#[rstest]
#[case::absent_at_first("0 1 get null; 2 3 cas a expect=null swapped=true; 4 5 get a", Pass)]
#[case::empty_is_not_absent(r#"0 1 get """#, Fail)]
#[case::a_null_put_deletes("0 1 put a; 2 3 put null; 4 5 get null", Pass)]
#[case::equal_times_overlap("0 1 put a; 1 2 get null", Pass)]
#[case::later_times_do_not("0 1 put a; 2 2 get null", Fail)]
#[case::one_client_may_overlap_itself("0 5 put a client=1; 1 2 get null client=1", Pass)]
#[case::keys_are_apart("0 1 put a; 2 3 get null key=j", Pass)]
#[case::refused("0 1 put a outcome=refused; 2 3 get a", Fail)]
#[case::unknown_after_its_end("0 1 put a outcome=unknown; 2 3 get null; 4 5 get a", Pass)]
#[case::unknown_without_an_end("5 null put a outcome=unknown; 5 0 get z outcome=unknown; 6 7 get a", Pass)]
#[case::unknown_before_its_start("0 1 get a; 2 3 put a outcome=unknown", Fail)]
#[case::unknown_twice("0 1 put a outcome=unknown; 2 3 get a; 4 5 put b; 4 5 put b; 6 7 get a", Fail)]
#[case::unknown_cas_needs_its_value("0 1 cas b expect=a outcome=unknown; 2 3 get b", Fail)]
#[case::unknown_restores_the_value(
    "0 0 put a; 0 0 put a outcome=unknown; 1 3 put b; 1 2 cas c expect=a swapped=true; 4 5 get c",
    Pass
)]
#[case::unknown_chain_restores_the_value(
    "0 0 put a; 0 0 put x outcome=unknown; 0 0 cas a expect=x outcome=unknown; 1 3 put b;
     1 2 cas c expect=a swapped=true; 4 5 get c",
    Pass
)]
#[case::miss_without_cause("0 1 put a; 2 3 cas b expect=a swapped=false", Fail)]
#[case::miss_by_a_lost_write("0 1 put a; 0 1 put c outcome=unknown; 2 3 cas b expect=a swapped=false", Pass)]
#[case::miss_finds_a_stale_value("0 1 put a; 2 3 put b; 4 5 cas c expect=z swapped=false found=a", Fail)]
#[case::null_found_says_nothing("0 1 put a; 2 3 cas c expect=z swapped=false found=null", Pass)]
#[case::lost_update("0 1 put a; 2 5 cas b expect=a swapped=true; 2 5 cas c expect=a swapped=true", Fail)]
#[case::circle("0 1 cas a expect=b swapped=true; 0 1 cas b expect=a swapped=true", Fail)]
#[case::revisions_do_not_condemn("0 1 put a revision=9; 2 3 put b revision=9; 4 5 get b revision=1", Pass)]
#[case::revisions_do_not_excuse("0 1 put a revision=3; 2 3 put b revision=2; 4 5 get a revision=3", Fail)]
#[case::the_end_of_time(
    "0 18446744073709551615 put a; 18446744073709551615 18446744073709551615 get a",
    Pass
)]
#[case::no_answer("0 1 put a outcome=unknown; 2 3 get a outcome=refused", Error)]
fn verdict(#[case] shorthand: &str, #[case] expected: Verdict) {
    let report = judged(lines(shorthand)).unwrap();
    assert_eq!((report.verdict, report.checks[0].verdict), (expected, expected), "{report:#?}");
}

#[test]
fn a_violation_among_repeated_values_is_narrowed_to_its_lines() {
    let history = r#"0 1 put a; 2 3 put b; 4 5 put a; 6 7 get a; 8 9 put b client=3 pod={"name":"etcd-0"};
        8 12 get b; 10 11 get a client=4 pod=etcd-1; 13 14 put a; 15 16 get b"#;
    let report = judged(lines(history)).unwrap();
    assert_eq!(report.scenario, "my history");
    assert!(report.rerun.starts_with("quorate check '") && report.rerun.ends_with("my history.jsonl'"));
    let [check] = &report.checks[..] else { panic!("{report:?}") };
    assert!(check.name == "linearizable" && check.at_seconds.is_some());
    let expected = [
        r#"line 5: put "k" = "b" was acknowledged, client 3, on etcd-0, from 8 ns to 9 ns"#,
        r#"line 7: get "k" read "a", client 4, on etcd-1, from 10 ns to 11 ns"#,
    ];
    assert_eq!(check.detail, expected);
}

#[test]
fn a_refused_write_is_shown_beside_the_read_that_saw_it() {
    let long = "x".repeat(10_000);
    let report = judged(lines(&format!("0 1 put {long} outcome=refused; 2 3 get {long}"))).unwrap();
    let detail = &report.checks[0].detail;
    assert!(detail[0].contains("was refused") && detail[1].starts_with("line 2: get"), "{detail:?}");
    assert!(detail.iter().all(|line| line.len() < 200));
}
