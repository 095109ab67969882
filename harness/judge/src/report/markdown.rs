//! `summary.md`, for pull requests and the pages of CI jobs.

use super::causes::{Cause, causes_of, excused_seconds, excuses};
use super::{printable, rates, totals};
use crate::verdict::{CheckReport, RunReport, Summary, Verdict};

/// A table of the runs, and then the cause of each that did not pass.
pub fn markdown(summary: &Summary) -> String {
    let mut page = format!("## quorate: {}\n\n{}\n\n", summary.verdict(), totals(summary));
    page += "| Scenario | Operator | Verdict | Failed checks | Excused | Time |\n| --- | --- | --- | --- | ---: | ---: |\n";
    for run in &summary.runs {
        let failed = run.checks.iter().filter(|check| check.verdict == Verdict::Fail);
        let failed: Vec<String> = failed.map(named).collect();
        let emphasis = if run.verdict > Verdict::Pass { "**" } else { "" };
        page += &format!(
            "| {} | {} | {emphasis}{}{emphasis} | {} | {} | {:.0} s |\n",
            inline(&run.title()),
            inline(&run.operator),
            run.verdict,
            failed.join(", "),
            excused_seconds(run).map(|seconds| format!("{seconds:.0} s")).unwrap_or_default(),
            run.seconds
        );
    }
    if !rates(summary).is_empty() {
        page += &format!("\n{}", fenced(&rates(summary).join("\n")));
    }
    let excused = summary.runs.iter().filter(|run| excused_seconds(run) > Some(0.0));
    let excused: Vec<String> = excused
        .flat_map(|run| excuses(run).into_iter().map(|line| format!("{}: {line}", run.title())))
        .collect();
    if !excused.is_empty() {
        page += &format!("\n{}", fenced(&excused.join("\n")));
    }
    page.extend(summary.runs.iter().filter(|run| run.verdict != Verdict::Pass).map(causes));
    page
}

fn named(check: &CheckReport) -> String {
    if check.size.is_empty() {
        inline(&check.name)
    } else {
        format!("{} ({})", inline(&check.name), check.size)
    }
}

fn causes(run: &RunReport) -> String {
    let grave = run.checks.iter().filter(|it| it.verdict > Verdict::Pass || run.verdict == Verdict::Skipped);
    let mut lines = Vec::new();
    for Cause { verdict, checks, headline, detail } in causes_of(run, grave) {
        lines.push(format!("{verdict} {checks}: {headline}"));
        lines.extend(detail.iter().map(|line| format!("    {line}")));
    }
    lines.push(format!("rerun: {}", run.rerun));
    format!("\n### {} on {}\n\n{}", inline(&run.title()), inline(&run.operator), fenced(&lines.join("\n")))
}

/// In a block of code, nothing in a message can become a link, a mention or markup.
pub(super) fn fenced(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(text.split(|it| it != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}text\n{text}\n{fence}\n")
}

fn inline(text: &str) -> String {
    let plain = |it: char| it == '-' || !(it.is_ascii_punctuation() || it.is_control());
    printable(text)
        .chars()
        .map(|it| if plain(it) { it.to_string() } else { format!("&#{};", u32::from(it)) })
        .collect()
}
