//! The page, in Markdown.

use std::collections::BTreeSet;

use quorate_judge::RunReport;
use quorate_plan::builtin_scenarios;

use crate::Error;
use crate::subject::{Finding, Origin, Subject};
use crate::tally::Tally;

const HEAD: &str = "\
<!-- Generated from the folder `results`. docs/development.md says how. -->

# Results on real operators

Each operator was built unmodified from its tag or commit, and installed from the chart or manifest in the same source. The published charts and
images have not been tried. The table counts every run whose summary is [stored](../results), and a number in brackets leads to the finding that
explains a failure. A dash means that the scenario does not apply to the [profile](operators.md), and `quorate run --dry-run` says why.
";

/// A subject, and the number of its first finding.
#[derive(Clone, Copy)]
struct Column<'a>(&'a Subject, usize);

pub fn page(subjects: &[Subject]) -> Result<String, Error> {
    let numbers =
        subjects.iter().scan(1, |next, it| Some(std::mem::replace(next, *next + it.findings.len())));
    let all = Vec::from_iter(subjects.iter().zip(numbers).map(|(subject, first)| Column(subject, first)));
    let columns = Vec::from_iter(all.iter().copied().filter(|it| !it.0.runs.is_empty()));
    Ok(format!("{HEAD}\n{}{}", table(&columns)?, String::from_iter(all.iter().map(Column::section))))
}

fn table(columns: &[Column<'_>]) -> Result<String, Error> {
    let line = |label: &str, cells: Vec<String>| format!("| {label} | {} |\n", cells.join(" | "));
    let row =
        |label: &str, cell: &dyn Fn(&Column<'_>) -> String| line(label, columns.iter().map(cell).collect());
    let mut table = row("Scenario", &|it| it.0.title.clone()) + &row("---", &|_| "---".to_owned());
    table += &row("*Kubernetes*", &|it| it.versions("kubernetes"));
    table += &row("*Store*", &|it| it.versions("store"));

    let scenarios = builtin_scenarios().map_err(Box::new)?;
    let conformance =
        Vec::from_iter(scenarios.iter().filter(|it| it.suites.iter().any(|it| it == "conformance")));
    let runs = || columns.iter().flat_map(|it| &it.0.runs);
    let others = runs().filter(|run| run.origin == Origin::Run).map(|run| &run.report.scenario);
    let others = BTreeSet::from_iter(others.filter(|name| conformance.iter().all(|it| it.name != **name)));
    let rows = conformance.iter().map(|it| (&it.name, ""));
    for (name, remark) in rows.chain(others.into_iter().map(|name| (name, ", not in `conformance`"))) {
        let cell = |column: &Column<'_>| {
            let mut runs = column.0.runs_of(name).peekable();
            let builtin = scenarios.iter().find(|it| it.name == *name);
            let applies = runs.peek().is_some() || builtin.map_or(Ok(true), |it| column.0.takes(it))?;
            Ok(if applies { column.cell(runs) } else { "–".to_owned() })
        };
        table += &line(&format!("`{name}`{remark}"), columns.iter().map(cell).collect::<Result<_, Error>>()?);
    }
    table += &row("[Random faults](explore.md)", &|it| it.cell(it.0.runs_from(&Origin::Explore)));
    table += &row("[Crash points](crash-points.md)", &|it| it.crash_points());
    Ok(table + &row("**All runs**", &|it| counts(&it.tally(it.0.runs.iter().map(|run| &run.report)))))
}

fn counts(tally: &Tally) -> String {
    let kinds = [(tally.passed, "passed"), (tally.failed, "**failed**"), (tally.undecided, "had no verdict")];
    let count = |(count, kind): &(usize, &str)| format!("{count} {kind}");
    let mut counts = Vec::from_iter(kinds.iter().filter(|(count, _)| *count > 0).map(count));
    counts.extend((tally.untraced > 0).then(|| format!("{} with no known cause", tally.untraced)));
    if counts.is_empty() { "not run".to_owned() } else { counts.join(", ") }
}

fn quoted<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", ")
}

impl Column<'_> {
    fn tally<'a>(&self, runs: impl Iterator<Item = &'a RunReport>) -> Tally {
        Tally::of(runs, &self.0.findings)
    }

    fn cell<'a>(&self, runs: impl Iterator<Item = &'a RunReport>) -> String {
        let tally = self.tally(runs);
        let links = tally.findings.iter().map(|index| format!(" [({0})](#finding-{0})", self.1 + index));
        counts(&tally) + &String::from_iter(links)
    }

    /// Operators differ in which operation is worth the search, so the cell names it.
    fn crash_points(&self) -> String {
        let origins = BTreeSet::from_iter(self.0.runs.iter().map(|run| &run.origin));
        let cells = Vec::from_iter(origins.into_iter().filter_map(|origin| match origin {
            Origin::CrashPoints(name) => Some(format!("`{name}`: {}", self.cell(self.0.runs_from(origin)))),
            Origin::Run | Origin::Explore => None,
        }));
        if cells.is_empty() { counts(&Tally::default()) } else { cells.join("; ") }
    }

    fn versions(&self, of: &str) -> String {
        let versions = self.0.runs.iter().filter_map(|run| run.report.environment.versions.get(of).cloned());
        Vec::from_iter(BTreeSet::from_iter(versions)).join(", ")
    }

    fn section(&self) -> String {
        let findings = (self.1..).zip(&self.0.findings).map(|(number, it)| self.finding(number, it));
        let absent = if self.0.runs.is_empty() {
            "No summary of it is stored, so it is not in the table.\n\n"
        } else {
            ""
        };
        format!("\n## {}\n\n{absent}{}\n{}", self.0.title, self.0.about.trim(), String::from_iter(findings))
    }

    fn finding(&self, number: usize, finding: &Finding) -> String {
        let Finding { title, scenarios, fails, control, cause, report } = finding;
        let rate = |name: &String| match self.0.runs_of(name).count() {
            0 => format!("`{name}` (no stored run)"),
            all => format!(
                "`{name}` ({} of {all})",
                self.0.runs_of(name).filter(|it| finding.shows_in(it)).count()
            ),
        };
        let control = match control.as_ref().map(|name| (name, self.tally(self.0.runs_of(name)))) {
            None => "None has been run.".to_owned(),
            Some((name, Tally { runs: 0, .. })) => format!("`{name}` (no stored run)."),
            Some((name, Tally { runs, passed, .. })) => format!("`{name}` passed {passed} of {runs}."),
        };
        format!(
            "\n### Finding {number}\n\n**{title}** {}\n\n- Fails: {}, in {}.\n- Control: {control}\n- Public report: {}\n",
            cause.trim(),
            quoted(fails.iter().map(|check| check.name())),
            Vec::from_iter(scenarios.iter().map(rate)).join(", "),
            report.trim()
        )
    }
}
