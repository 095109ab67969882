//! `summary.md`, for pull requests and the pages of CI jobs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::causes::{Cause, causes_of, excused_seconds, excuses};
use super::{printable, rates, totals};
use crate::verdict::{CheckReport, RunReport, Summary, Verdict};

/// The bytes that each of the page's four parts may take. GitHub refuses a step's summary of over 1 MiB.
const PART: usize = 240 << 10;
/// The repeats of a scenario whose causes are shown, of those that fail the same checks.
const ALIKE: usize = 3;

/// A table of the runs, and then the cause of each that did not pass.
pub fn markdown(summary: &Summary) -> String {
    let mut page = format!("## quorate: {}\n\n{}\n\n", summary.verdict(), totals(summary));
    page.extend(
        summary.server_versions().map(|versions| block(vec![format!("Kubernetes {versions}")]) + "\n"),
    );
    page += "| Scenario | Operator | Verdict | Failed checks | Excused | Time |\n| --- | --- | --- | --- | ---: | ---: |\n";
    let mut rows: Vec<(Verdict, String)> = summary.runs.iter().map(|run| (run.verdict, row(run))).collect();
    if rows.iter().map(|(_, row)| row.len()).sum::<usize>() > PART {
        rows.sort_by_key(|(verdict, _)| Reverse(*verdict));
    }
    let (shown, omitted) = fit(rows.into_iter().map(|(_, row)| row));
    page += &(shown.concat() + &and_more(omitted, "runs"));

    let excused = summary.runs.iter().filter(|run| excused_seconds(run) > Some(0.0));
    let excused =
        excused.flat_map(|run| excuses(run).into_iter().map(|line| format!("{}: {line}", run.title())));
    for lines in [rates(summary), excused.collect()].into_iter().filter(|lines| !lines.is_empty()) {
        page += &format!("\n{}", block(lines));
    }

    let mut grave: Vec<&RunReport> = summary.runs.iter().filter(|run| run.verdict != Verdict::Pass).collect();
    grave.sort_by_key(|run| Reverse(run.verdict));
    let mut seen: BTreeMap<(String, Vec<Verdict>), usize> = BTreeMap::new();
    let distinct = grave.iter().filter(|run| {
        let alike =
            seen.entry((run.subject(), run.checks.iter().map(|it| it.verdict).collect())).or_default();
        *alike += 1;
        *alike <= ALIKE
    });
    let (shown, _) = fit(distinct.map(|run| causes(run)));
    page + &shown.concat() + &and_more(grave.len() - shown.len(), "runs' causes")
}

fn row(run: &RunReport) -> String {
    let failed: Vec<String> =
        run.checks.iter().filter(|check| check.verdict == Verdict::Fail).map(named).collect();
    let emphasis = if run.verdict > Verdict::Pass { "**" } else { "" };
    format!(
        "| {} | {} | {emphasis}{}{emphasis} | {} | {} | {:.0} s |\n",
        inline(&run.title()),
        inline(&run.operator),
        run.verdict,
        failed.join(", "),
        excused_seconds(run).map(|seconds| format!("{seconds:.0} s")).unwrap_or_default(),
        run.seconds
    )
}

/// The items that fit into one part of the page, and the number of the others.
fn fit(items: impl Iterator<Item = String>) -> (Vec<String>, usize) {
    let mut room = PART;
    let (shown, omitted): (Vec<String>, Vec<String>) =
        items.partition(|item| room.checked_sub(item.len() + 1).inspect(|left| room = *left).is_some());
    (shown, omitted.len())
}

fn and_more(count: usize, what: &str) -> String {
    if count == 0 { String::new() } else { format!("\n{count} more {what} are only in the other reports.\n") }
}

/// A block of code with as many of the lines as fit.
pub(super) fn block(lines: Vec<String>) -> String {
    let (shown, omitted) = fit(lines.iter().map(|line| printable(&format!("{line:.2000}"))));
    fenced(&shown.join("\n")) + &and_more(omitted, "lines")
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
fn fenced(text: &str) -> String {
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
