//! Output folders: only what quorate wrote is touched, and a change takes effect whole or not at all.

use tempfile::TempDir;

use super::*;

/// A folder with the output folders `a` and `b`, whose one record each has a different verdict, after `script`.
fn folder(script: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let records =
        r#"mkdir a b; cp -r "$RECORDS/cozystack-0.5.4" a/rotation; cp -r "$RECORDS/format-1" b/smoke"#;
    let (code, said) = shell(dir.path(), &format!("{records}\n{script}"));
    assert_eq!(code, 0, "{said}");
    dir
}

#[rstest]
#[case(
    "mkdir b/kill-all; echo mine >b/kill-all/notes",
    "run kill-all --out b",
    "b/kill-all: quorate did not write"
)]
#[case("echo mine >b/summary.md", "run smoke --out b", "b/summary.md: quorate did not write")]
#[case("echo mine >b/report.html", "check a --out b", "b/report.html: quorate did not write")]
#[case("echo '{\"runs\": 3}' >b/summary.json", "merge a --out b", "b/summary.json: quorate did not write")]
#[case(
    "echo '<testsuite name=\"x\"/>' >b/junit.xml",
    "check b --out b",
    "b/junit.xml: quorate did not write"
)]
#[case("echo mine >b/compare.md", "compare a a --out b", "b/compare.md: quorate did not write")]
#[case("", "run smoke --out b/smoke", "this is a run's record")]
#[case("", "check a --out b/smoke", "this is a run's record")]
#[case("", "merge b --out b/smoke", "this is a run's record")]
#[case("ln -s b/smoke link", "merge b --out link/copies/more", "this is a run's record")]
#[case("", "merge b --out nope/../b", "it is the output folder")]
#[case("echo damage >>a/rotation/events.jsonl", "merge a --out b", "events.jsonl")]
fn a_refusal_changes_nothing(#[case] script: &str, #[case] line: &str, #[case] cause: &str) {
    let dir = folder(script);
    let before = tree(dir.path());
    let (code, said) = quorate(dir.path(), &Vec::from_iter(line.split(' ')));
    assert!(code == 2 && said.contains(cause), "exit {code}: {said}");
    assert!(tree(dir.path()) == before);
}

#[test]
fn a_users_folder_is_no_record() {
    let dir = folder(r#"mkdir b/perf; echo '{"bench":1}' >b/perf/run.json; echo 1,2 >b/perf/data.csv"#);
    assert_eq!(quorate(dir.path(), &["check", "b"]).0, 0);
    quorate(dir.path(), &["run", "smoke", "--out", "b"]);
    assert!(["b/perf/data.csv", "b/_earlier/1/smoke/run.json"].iter().all(|it| dir.path().join(it).exists()));
}

#[test]
fn check_leaves_no_record_under_the_verdict_of_another() {
    let dir = folder("");
    let exists = |path: &str| dir.path().join(path).exists();
    quorate(dir.path(), &["check", "a", "--out", "a"]);
    quorate(dir.path(), &["check", "a", "--out", "a"]);
    assert!(exists("a/rotation") && exists("a/_earlier/1/summary.json.old"));

    assert_eq!(quorate(dir.path(), &["check", "b", "--out", "a"]).0, 0);
    assert!(
        !exists("a/rotation") && exists("a/_earlier/2/rotation") && exists("a/_earlier/2/report.html.old")
    );
    assert_eq!(summary(&dir.path().join("a"))["runs"][0]["scenario"], "smoke");
}

#[rstest]
#[case("rm m/rotation/run.json m/rotation/history.jsonl m/summary.json", "rotation/run.json")]
#[case("rm -r m/rotation", "lists rotation, whose record is missing")]
fn a_lost_record_is_not_left_out(#[case] loss: &str, #[case] cause: &str) {
    let dir = folder(&format!("$QUORATE merge a b --out m || true; {loss}"));
    for args in [&["check", "m"][..], &["merge", "m", "--out", "again"]] {
        assert!(matches!(quorate(dir.path(), args), (2, said) if said.contains(cause)), "{args:?}");
    }
}

/// Files may grow to this many blocks of 512 bytes. With 30, only `report.html` does not fit.
#[rstest]
#[case(30, "check a --out b", "b/report.html")]
#[case(30, "merge a --out b", "b/rotation")]
#[case(0, "compare a a --out b", "b/compare.md")]
#[case(0, "init mine", "mine.yaml")]
fn a_full_disk_changes_nothing(#[case] blocks: u32, #[case] line: &str, #[case] file: &str) {
    let dir = folder("$QUORATE check b --out b");
    let before = tree(dir.path());
    let (code, said) = shell(dir.path(), &format!("trap '' XFSZ; ulimit -f {blocks}; $QUORATE {line}"));
    assert!(code == 2 && said.contains(&format!("{file}: File too large")), "exit {code}: {said}");
    assert!(tree(dir.path()) == before);
}

#[rstest]
fn what_could_not_be_printed_is_an_error(
    #[values("schema", "list", "completions bash", "--help")] line: &str,
) {
    let (code, said) = shell(Path::new("/"), &format!("$QUORATE {line} >/dev/full"));
    assert!(code == 2 && said.contains("cannot write to standard output"), "exit {code}: {said}");
}

#[test]
fn the_output_of_many_runs_is_bounded_and_can_be_read_back() {
    let dir = tempfile::tempdir().unwrap();
    quorate(dir.path(), &["run", "smoke", "--repeat", "300", "--fail-fast", "--out", "big"]);
    let size = |name: &str| fs::metadata(dir.path().join("big").join(name)).unwrap().len();
    assert!(size("summary.json") > 1 << 20 && size("summary.md") < 50 << 10);
    assert!(quorate(dir.path(), &["compare", "big", "big"]).1.contains("the baseline passed nothing"));
}

#[test]
fn a_summary_for_a_job_stays_under_1_mib_and_leads_with_the_failures() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../judge/tests/records/cozystack-0.5.3");
    let failed = quorate_judge::judge(&quorate_evidence::Record::read(Path::new(source)).unwrap());
    let run = |number: u32| {
        let mut run = failed.clone();
        run.scenario = format!("trial-{number}");
        if number < 5_000 {
            (run.verdict, run.checks) = (quorate_judge::Verdict::Pass, Vec::new());
        }
        run
    };
    let page = quorate_judge::report::markdown(&quorate_judge::Summary::new((0..5_400).map(run).collect()));
    assert!(page.len() < 1 << 20 && page.contains("| trial-5399 |") && page.contains("more runs' causes"));
}
