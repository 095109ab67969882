//! `report.html`: one file with no script and no link to anything outside it.

mod chart;
mod fallout;
mod series;

use std::cmp::Reverse;
use std::fmt::{self, Write};

use quorate_evidence::{Event, Nanos, Record};

use self::series::Series;
use super::causes::{Cause, causes_of, excuses};
use super::{narrate, printable, totals};
use crate::span::{SECOND, seconds};
use crate::timeline::Timeline;
use crate::verdict::{CheckReport, RunReport, Summary, Verdict};

const STYLE: &str = include_str!("style.css");
/// How many events are shown on either side of a violation.
const NEARBY: usize = 15;
/// How many runs get a timeline: those with the gravest verdicts.
const TIMELINES: usize = 100;

/// A line of a pod's log.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LogLine {
    /// When it was written, on the run's clock.
    pub at_ns: Nanos,
    /// Whose it is.
    pub source: String,
    /// What it says.
    pub text: String,
}

/// What a record adds to its run's part of the page. It is small, however large the record.
#[derive(Debug, Clone, Default)]
pub struct Exhibit(String);

impl Exhibit {
    /// The timeline, and what happened around the first violation. `logs` are the lines from around then.
    pub fn new(run: &RunReport, record: &Record, logs: &[LogLine]) -> Self {
        let timeline = Timeline::new(record);
        let Some(workload) = timeline.workload else { return Self::default() };
        let violation = run.first_violation().map(|(at, check)| (at, check.name.as_str()));
        let series = Series::of(record, workload);
        let mut html = chart::chart(&series, &run.environment.cluster, &timeline.excused, violation);
        if let Some((at, check)) = violation {
            let told = timeline.events().filter(|(time, _)| time.abs_diff(at) <= 30 * SECOND);
            let told: Vec<(Nanos, String)> =
                told.filter_map(|(time, event)| Some((time, tell(event)?))).collect();
            let split = told.partition_point(|(time, _)| *time <= at);
            let near = &told[split.saturating_sub(NEARBY)..told.len().min(split + NEARBY)];
            html += &around("Events around the first violation", near, at, check);
            let lines: Vec<_> =
                logs.iter().map(|line| (line.at_ns, format!("{}  {}", line.source, line.text))).collect();
            html += &around("Log lines around it", &lines, at, check);
        }
        Self(html)
    }
}

fn tell(event: &Event) -> Option<String> {
    match event {
        Event::Kube(it) if it.warning => Some(format!("{} {}: {:.300}", it.object, it.reason, it.message)),
        Event::Budget(budget) => Some(super::arithmetic(budget)),
        other => narrate(other).or_else(|| super::loss(other)),
    }
}

fn around(title: &str, lines: &[(Nanos, String)], at: Nanos, check: &str) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let (before, after) = lines.split_at(lines.partition_point(|(time, _)| *time <= at));
    let show = |lines: &[(Nanos, String)]| -> String {
        lines.iter().map(|(time, text)| format!("+{:.1}s {}\n", seconds(*time), Text(text))).collect()
    };
    let mark = format!("<mark>+{:.1}s {} fails</mark>\n", seconds(at), Text(check));
    format!(
        "<details open><summary>{title}</summary><pre>{}{mark}{}</pre></details>",
        show(before),
        show(after)
    )
}

/// The page. `exhibits` go with the summary's runs, in order; a run without one gets no timeline.
pub fn html(summary: &Summary, exhibits: &[Exhibit]) -> String {
    let mut drawn: Vec<usize> = (0..summary.runs.len().min(exhibits.len())).collect();
    drawn.retain(|index| !exhibits[*index].0.is_empty());
    drawn.sort_by_key(|index| Reverse(summary.runs[*index].verdict));
    let mut shown: Vec<&str> = vec![""; summary.runs.len()];
    for (rank, index) in drawn.into_iter().enumerate() {
        let omitted = "<p>With so many runs, this one has no timeline. <code>quorate check</code> on its folder draws it.</p>";
        shown[index] = if rank < TIMELINES { &exhibits[index].0 } else { omitted };
    }
    let section = |(index, run): (usize, &RunReport)| section(index, run, shown[index]);
    format!(
        r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>quorate: {verdict}</title><style>{STYLE}</style></head>
<body><h1>quorate <span class="badge {verdict}">{verdict}</span></h1><p>{}</p>{}{}</body></html>
"#,
        totals(summary),
        matrix(summary),
        summary.runs.iter().enumerate().map(section).collect::<String>(),
        verdict = summary.verdict(),
    )
}

fn matrix(summary: &Summary) -> String {
    let mut names: Vec<&str> = Vec::new();
    for check in summary.runs.iter().flat_map(|run| &run.checks) {
        if !names.contains(&check.name.as_str()) {
            names.push(&check.name);
        }
    }
    // Or the columns that matter would lie beyond the edge of the page.
    let all = || summary.runs.iter().flat_map(|run| &run.checks);
    names.retain(|name| {
        all().any(|it| it.name == *name && (it.verdict != Verdict::Skipped || it.known.is_some()))
    });
    let cell = |check: Option<&CheckReport>| match check {
        Some(it) => format!(r#"<td class="{0}" title="{1}">{0}</td>"#, it.verdict, Text(&it.headline())),
        None => "<td></td>".to_owned(),
    };
    let row = |(index, run): (usize, &RunReport)| {
        let cells: String =
            names.iter().map(|name| cell(run.checks.iter().find(|it| it.name == *name))).collect();
        format!(r##"<tr><th><a href="#run-{index}">{}</a></th>{cells}</tr>"##, Text(&run.title()))
    };
    let head: String = names.iter().map(|name| format!("<th>{}</th>", Text(name))).collect();
    let rows: String = summary.runs.iter().enumerate().map(row).collect();
    format!(r#"<div class="wide"><table class="matrix"><tr><td></td>{head}</tr>{rows}</table></div>"#)
}

fn section(index: usize, run: &RunReport, exhibit: &str) -> String {
    // The evidence of later causes would push the timeline out of sight.
    let finding = |(rank, cause): (usize, Cause<'_>)| {
        let lines = format!("<pre>{}</pre>", Text(&cause.detail.join("\n")));
        let detail = match rank {
            _ if cause.detail.is_empty() => String::new(),
            0 => lines,
            _ => format!("<details><summary>Evidence</summary>{lines}</details>"),
        };
        format!(
            r#"<div class="finding"><span class="badge {0}">{0}</span> <b>{1}</b> {2}{detail}</div>"#,
            cause.verdict,
            Text(&cause.checks),
            Text(&cause.headline)
        )
    };
    let (mut grave, rest): (Vec<_>, Vec<_>) =
        run.checks.iter().partition(|check| check.verdict > Verdict::Pass);
    grave.sort_by(|a, b| a.at_seconds.unwrap_or(f64::MAX).total_cmp(&b.at_seconds.unwrap_or(f64::MAX)));
    let [grave, rest] = [grave, rest].map(|checks| {
        causes_of(run, checks.into_iter()).into_iter().enumerate().map(finding).collect::<String>()
    });
    let notes = excuses(run).into_iter().chain(run.notes.iter().map(|note| format!("Note: {note}")));
    let notes: String = notes.map(|note| format!("<p>{}</p>", Text(&note))).collect();
    let images =
        run.environment.images.iter().map(|(role, it)| format!("{role} image: {} ({})\n", it.name, it.id));
    let versions = run.environment.versions.iter().map(|(name, version)| format!("{name}: {version}\n"));
    format!(
        r#"<section id="run-{index}"><h2>{} on {} <span class="badge {verdict}">{verdict}</span></h2>{grave}{exhibit}
<details><summary>Checks that passed or were skipped</summary>{rest}</details>{notes}
<details><summary>Images and versions</summary><pre>{}</pre></details><p>Rerun: <code>{}</code></p></section>
"#,
        Text(&run.title()),
        Text(&run.operator),
        Text(&images.chain(versions).collect::<String>()),
        Text(&run.rerun),
        verdict = run.verdict,
    )
}

/// Text that stays text, in an element or a quoted attribute.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        printable(self.0).chars().try_for_each(|character| match character {
            '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            other => f.write_char(other),
        })
    }
}
