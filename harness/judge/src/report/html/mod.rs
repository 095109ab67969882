//! `report.html`: one file with no script and no link to anything outside it.

mod chart;
mod fallout;
mod series;

use std::cmp::Reverse;

use minijinja::{Environment, Value, context};
use quorate_evidence::{Event, Nanos, Record};

use self::series::Series;
use super::causes::{causes_of, excuses};
use super::{Narrator, printable, totals};
use crate::span::{SECOND, seconds};
use crate::timeline::Timeline;
use crate::verdict::{CheckReport, RunReport, Summary, Verdict};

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
pub struct Exhibit(Option<Value>);

impl Exhibit {
    /// The timeline, and what happened around the first violation. `logs` are the lines from around then.
    pub fn new(run: &RunReport, record: &Record, logs: &[LogLine]) -> Self {
        let timeline = Timeline::new(record);
        let Some(workload) = timeline.workload else { return Self::default() };
        let violation = run.first_violation().map(|(at, check)| (at, check.name.as_str()));
        let series = Series::of(record, workload);
        let chart = chart::chart(&series, &run.environment.cluster, &timeline.excused, violation);
        let mut lists = Vec::new();
        if let Some((at, check)) = violation {
            let told = timeline.events().filter(|(time, _)| time.abs_diff(at) <= 30 * SECOND);
            let mut narrator = Narrator::default();
            let told: Vec<(Nanos, String)> =
                told.filter_map(|(time, event)| Some((time, tell(&mut narrator, event)?))).collect();
            let split = told.partition_point(|(time, _)| *time <= at);
            let near = &told[split.saturating_sub(NEARBY)..told.len().min(split + NEARBY)];
            lists.push(around("Events around the first violation", near, at, check));
            let lines: Vec<_> =
                logs.iter().map(|line| (line.at_ns, format!("{}  {}", line.source, line.text))).collect();
            lists.push(around("Log lines around it", &lines, at, check));
        }
        Self(Some(context! { chart => Value::from_safe_string(chart), lists }))
    }
}

fn tell(narrator: &mut Narrator, event: &Event) -> Option<String> {
    match event {
        Event::Kube(it) if it.warning => Some(format!("{} {}: {:.300}", it.object, it.reason, it.message)),
        Event::Budget(budget) => Some(super::arithmetic(budget)),
        other => narrator.tell(other).or_else(|| super::loss(other)),
    }
}

fn around(title: &str, lines: &[(Nanos, String)], at: Nanos, check: &str) -> Value {
    let (before, after) = lines.split_at(lines.partition_point(|(time, _)| *time <= at));
    let [before, after] = [before, after].map(|lines| {
        lines.iter().map(|(time, text)| format!("+{:.1}s {text}\n", seconds(*time))).collect::<String>()
    });
    context! { title, before, after, mark => format!("+{:.1}s {check} fails", seconds(at)) }
}

/// The page. `exhibits` go with the summary's runs, in order; a run without one gets no timeline.
pub fn html(summary: &Summary, exhibits: &[Exhibit]) -> std::io::Result<String> {
    let exhibit = |index: usize| exhibits.get(index).and_then(|it| it.0.clone());
    let mut drawn: Vec<usize> = (0..summary.runs.len()).filter(|index| exhibit(*index).is_some()).collect();
    drawn.sort_by_key(|index| Reverse(summary.runs[*index].verdict));
    drawn.truncate(TIMELINES);

    // Checks that were always skipped would push the columns that matter beyond the edge of the page.
    let all = || summary.runs.iter().flat_map(|run| &run.checks);
    let mut names: Vec<&str> = Vec::new();
    for check in all() {
        names.extend((!names.contains(&check.name.as_str())).then_some(check.name.as_str()));
    }
    names.retain(|name| {
        all().any(|it| it.name == *name && (it.verdict != Verdict::Skipped || it.known.is_some()))
    });
    let runs = summary.runs.iter().enumerate();
    let runs: Value =
        runs.map(|(index, run)| section(run, &names, exhibit(index), drawn.contains(&index))).collect();

    let mut templates = Environment::new();
    // The name of the template turns escaping on. What a terminal or a parser would act on is spelt out as well.
    templates.set_formatter(|out, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => minijinja::escape_formatter(out, state, &printable(text).into()),
        None => minijinja::escape_formatter(out, state, value),
    });
    let page = context! {
        style => Value::from_safe_string(include_str!("style.css").to_owned()),
        verdict => summary.verdict().to_string(), totals => totals(summary), runs,
        names => names.iter().map(ToString::to_string).collect::<Value>()
    };
    templates.render_named_str("page.html", include_str!("page.html"), page).map_err(std::io::Error::other)
}

fn section(run: &RunReport, names: &[&str], exhibit: Option<Value>, is_drawn: bool) -> Value {
    let cell = |name: &&str| {
        let check = run.checks.iter().find(|it| it.name == *name)?;
        Some(context! { verdict => check.verdict.to_string(), headline => check.headline() })
    };
    let (mut grave, rest): (Vec<&CheckReport>, _) =
        run.checks.iter().partition(|check| check.verdict > Verdict::Pass);
    grave.sort_by(|a, b| a.at_seconds.unwrap_or(f64::MAX).total_cmp(&b.at_seconds.unwrap_or(f64::MAX)));
    let [grave, rest] = [grave, rest].map(|checks| -> Value {
        let causes = causes_of(run, checks.into_iter()).into_iter();
        causes.map(|it| context! {
            verdict => it.verdict.to_string(), checks => it.checks, headline => it.headline, detail => it.detail.join("\n")
        }).collect()
    });
    let notes = excuses(run).into_iter().chain(run.notes.iter().map(|note| format!("Note: {note}")));
    let images =
        run.environment.images.iter().map(|(role, it)| format!("{role} image: {} ({})\n", it.name, it.id));
    let versions = run.environment.versions.iter().map(|(name, version)| format!("{name}: {version}\n"));
    context! {
        title => run.title(), operator => run.operator.as_str(), verdict => run.verdict.to_string(),
        cells => names.iter().map(cell).collect::<Value>(), grave, rest, exhibit, is_drawn,
        notes => notes.collect::<Value>(), versions => images.chain(versions).collect::<String>(),
        rerun => run.rerun.as_str()
    }
}
