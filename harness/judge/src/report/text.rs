//! Verdicts as plain text.

use std::collections::BTreeMap;

use super::causes::{Cause, causes_of, excuses};
use super::printable;
use crate::verdict::{RunReport, Summary, Verdict};

/// A run's verdicts, the evidence of its failures, and how to run it again.
pub fn run_text(run: &RunReport) -> String {
    let verdict = run.verdict.to_string().to_uppercase();
    let mut lines = vec![format!("{verdict} {} on {} in {:.1} s", run.title(), run.operator, run.seconds)];
    for Cause { verdict, checks, headline, detail } in causes_of(run, run.checks.iter()) {
        lines.push(format!("  {verdict:<7} {checks:<15} {headline}"));
        lines.extend(detail.iter().map(|line| format!("{:12}{line}", "")));
    }
    lines.extend(excuses(run).iter().map(|line| format!("  {line}")));
    lines.extend(run.notes.iter().map(|note| format!("  note: {note}")));
    if run.verdict > Verdict::Pass {
        lines.push(format!("  rerun: {}", run.rerun));
    }
    printable(&lines.join("\n"))
}

/// For each scenario that was repeated, how often it and each of its checks did not pass.
pub fn rates(summary: &Summary) -> Vec<String> {
    let mut turns: BTreeMap<String, Vec<&RunReport>> = BTreeMap::new();
    for run in summary.runs.iter().filter(|run| run.turn.is_some() && run.verdict != Verdict::Skipped) {
        turns.entry(run.subject()).or_default().push(run);
    }
    let line = |(scenario, runs): (String, Vec<&RunReport>)| {
        let count = |verdict: Verdict| runs.iter().filter(|run| run.verdict == verdict).count();
        let mut failures: BTreeMap<&str, usize> = BTreeMap::new();
        for check in runs.iter().flat_map(|run| &run.checks).filter(|check| check.verdict == Verdict::Fail) {
            *failures.entry(&check.name).or_default() += 1;
        }
        let checks: String =
            failures.iter().map(|(check, times)| format!("; {check} {times} times")).collect();
        let (failed, open, all) = (count(Verdict::Fail), count(Verdict::Error), runs.len());
        let percent = failed * 100 / all;
        format!("{scenario}: {failed} of {all} runs failed ({percent}%), {open} had no verdict{checks}")
    };
    turns.into_iter().map(line).collect()
}

/// The closing line: how many runs had each verdict.
pub fn totals(summary: &Summary) -> String {
    let count = |verdict: Verdict| summary.runs.iter().filter(|run| run.verdict == verdict).count();
    let [passed, failed, open, skipped] =
        [Verdict::Pass, Verdict::Fail, Verdict::Error, Verdict::Skipped].map(count);
    let flaky = summary.runs.iter().filter(|run| run.failed_before && run.verdict != Verdict::Fail).count();
    let flaky =
        if flaky > 0 { format!("; {flaky} of them failed at an earlier attempt") } else { String::new() };
    format!("scenarios: {passed} passed, {failed} failed, {open} without a verdict, {skipped} skipped{flaky}")
}
