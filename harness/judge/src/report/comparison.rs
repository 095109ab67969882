//! A comparison as text, Markdown and JUnit.

use std::io;

use junit_report::{Duration, TestCaseBuilder, TestSuite};

use super::junit::{attribute, body, xml};
use super::markdown::block;
use super::printable;
use crate::compare::{Comparison, Difference, Shift};
use crate::verdict::Verdict;

fn change(case: &Difference) -> String {
    let [before, after] =
        [(case.before, &case.size_before), (case.after, &case.size_after)].map(|side| match side {
            (None, _) => "missing".to_owned(),
            (Some(verdict), size) if size.is_empty() => verdict.to_string(),
            (Some(verdict), size) => format!("{verdict} [{size}]"),
        });
    format!("{before} -> {after}: {}", case.message)
}

fn lines(comparison: &Comparison) -> Vec<String> {
    let shifted = comparison.cases.iter().filter(|case| case.shift != Shift::Same);
    let cases = shifted.map(|it| format!("{:<10} {}/{}: {}", it.shift, it.scenario, it.check, change(it)));
    let drifts = comparison
        .drifts
        .iter()
        .map(|it| format!("{:<10} {}: {:.1} s -> {:.1} s", it.measure, it.scenario, it.before, it.after));
    let notes = comparison.notes.iter().map(|note| format!("{:<10} {note}", "note"));
    let [before, after] = comparison.kubernetes.each_ref().map(|it| it.as_deref().unwrap_or("unknown"));
    let change = if before == after { before.to_owned() } else { format!("{before} -> {after}") };
    let kubernetes =
        comparison.kubernetes.iter().any(Option::is_some).then(|| format!("kubernetes {change}"));
    cases.chain(drifts).chain(notes).chain(kubernetes).collect()
}

fn totals(comparison: &Comparison) -> String {
    let count = |shift: Shift| comparison.cases.iter().filter(|case| case.shift == shift).count();
    match comparison.verdict() {
        Verdict::Error if count(Shift::Unproven) > 0 => {
            format!("{} cases fail of which the baseline has no verdict", count(Shift::Unproven))
        }
        Verdict::Error => "the baseline passed nothing, so it can show no regression".to_owned(),
        _ => format!(
            "{} regressions and {} fixes in {} cases",
            count(Shift::Regression) + count(Shift::Worse),
            count(Shift::Fix),
            comparison.cases.len()
        ),
    }
}

/// A line for each difference, and the totals.
pub fn comparison_text(comparison: &Comparison) -> String {
    printable(&[lines(comparison), vec![totals(comparison)]].concat().join("\n"))
}

/// The same for a pull request.
pub fn comparison_markdown(comparison: &Comparison) -> String {
    let differences = Some(lines(comparison)).filter(|lines| !lines.is_empty()).map(block);
    let (verdict, totals) = (comparison.verdict(), totals(comparison));
    format!("## quorate compare: {verdict}\n\n{totals}\n\n{}", differences.unwrap_or_default())
}

/// A case for each check, which fails if it regressed.
pub fn comparison_junit(comparison: &Comparison) -> io::Result<Vec<u8>> {
    let mut suite = TestSuite::new("quorate.compare");
    for case in &comparison.cases {
        let (name, message) =
            (attribute(&format!("{}/{}", case.scenario, case.check)), attribute(&change(case)));
        let mut built = match (case.shift, case.after) {
            (Shift::Regression | Shift::Worse, _) => {
                TestCaseBuilder::failure(&name, Duration::ZERO, "regression", &message)
            }
            (_, Some(Verdict::Pass)) => TestCaseBuilder::success(&name, Duration::ZERO),
            _ => TestCaseBuilder::skipped_with_cause(&name, "no regression", &message),
        };
        suite.add_testcase(built.set_classname("quorate.compare").build());
    }
    if comparison.verdict() == Verdict::Error {
        let case = TestCaseBuilder::error("baseline", Duration::ZERO, "baseline", &totals(comparison));
        suite.add_testcase(case.build());
    }
    suite.set_system_out(&body(&comparison_text(comparison)));
    xml([suite])
}
