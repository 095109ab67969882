//! Two sets of runs, case by case: what a candidate has broken, fixed and slowed.

use std::collections::{BTreeMap, BTreeSet};

use quorate_evidence::run_name;

use crate::size::Size;
use crate::verdict::{CheckReport, OUTDATED, RunReport, Summary, Verdict};

/// A time has changed if it differs by this many seconds and by half. Single runs differ by less through elections alone.
const NOISE_SECONDS: f64 = 2.0;

/// How a case has fared, from the gravest on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Shift {
    /// It passed, and now fails, has no verdict, is skipped or is missing.
    Regression,
    /// It failed before, and is now materially worse, or is beyond the bound of its known failure.
    Worse,
    /// It fails, and the baseline does not tell whether it passed before.
    Unproven,
    /// It fails or has no verdict where it did not, but it is listed as a known failure.
    Known,
    /// It did not pass before either, and does not in the same way.
    Changed,
    /// It failed or had no verdict, and now passes.
    Fix,
    /// It has the same verdict, or passes where it was skipped or missing.
    Same,
}

/// One check of one scenario on both sides. A scenario that was repeated has its gravest verdict.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// The scenario's name, with the version of Kubernetes in a matrix.
    pub scenario: String,
    /// The check's name.
    pub check: String,
    /// The baseline's verdict, or `None` if it lacks the case.
    pub before: Option<Verdict>,
    /// The same of the candidate.
    pub after: Option<Verdict>,
    /// The size of the baseline's failure. A scenario that was repeated has its worst.
    pub size_before: Size,
    /// The same of the candidate.
    pub size_after: Size,
    /// What that amounts to.
    pub shift: Shift,
    /// What the candidate's check says.
    pub message: String,
}

/// A time that has changed. It decides nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Drift {
    /// The scenario's name.
    pub scenario: String,
    /// `outage` or `recovery`.
    pub measure: &'static str,
    /// The baseline's median, in seconds.
    pub before: f64,
    /// The candidate's.
    pub after: f64,
}

/// The result of [`compare`].
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// Every case of either side, the gravest shifts first.
    pub cases: Vec<Difference>,
    /// The times that have changed.
    pub drifts: Vec<Drift>,
    /// The candidate's known failures that pass, and the failures whose sizes cannot be compared.
    pub notes: Vec<String>,
    /// The versions of Kubernetes that the baseline and the candidate ran on.
    pub kubernetes: [Option<String>; 2],
}

impl Comparison {
    /// A failure if anything regressed. It is an error if the baseline cannot tell.
    pub fn verdict(&self) -> Verdict {
        if self.cases.iter().any(|case| case.shift <= Shift::Worse) {
            Verdict::Fail
        } else if self.cases.iter().any(|case| case.before == Some(Verdict::Pass))
            && self.cases.iter().all(|case| case.shift != Shift::Unproven)
        {
            Verdict::Pass
        } else {
            Verdict::Error
        }
    }
}

/// One check over the runs of one scenario.
struct Case<'a> {
    gravest: &'a CheckReport,
    size: Size,
    beyond_bound: bool,
}

type Runs<'a> = BTreeMap<String, Vec<&'a RunReport>>;

fn cases<'a>(runs: &'a Runs<'a>) -> BTreeMap<(&'a str, &'a str), Case<'a>> {
    let mut cases: BTreeMap<(&str, &str), Case<'_>> = BTreeMap::new();
    let checks = |(scenario, runs): (&'a String, &'a Vec<&RunReport>)| {
        runs.iter().flat_map(|run| &run.checks).map(move |check| (scenario, check))
    };
    for (scenario, check) in runs.iter().flat_map(checks) {
        let first = Case { gravest: check, size: Size::default(), beyond_bound: false };
        let case = cases.entry((scenario, &check.name)).or_insert(first);
        if check.real_verdict() > case.gravest.real_verdict() || !check.size.is_within(&case.size) {
            case.gravest = check;
        }
        case.size.worsen(&check.size);
        case.beyond_bound |= check.beyond_bound;
    }
    cases
}

/// In a matrix, each version's runs stand alone. One that asked for no version goes by the minor one that it got.
fn by_scenario(summary: &Summary, is_matrix: bool) -> Runs<'_> {
    let mut runs = Runs::new();
    for run in &summary.runs {
        let minor = run.server_version().and_then(|it| Some(it.strip_prefix('v')?.rsplit_once('.')?.0));
        let version = run.kubernetes.as_deref().or(minor).filter(|_| is_matrix);
        runs.entry(run_name(&run.scenario, None, version)).or_default().push(run);
    }
    runs
}

/// Holds a candidate to a baseline. Cases are matched by scenario and check, whatever the operator. They are matched
/// by the version of Kubernetes too, if either side has asked for several.
pub fn compare(baseline: &Summary, candidate: &Summary) -> Comparison {
    let has_several = |side: &Summary| side.runs.iter().any(|run| run.kubernetes != side.runs[0].kubernetes);
    let is_matrix = has_several(baseline) || has_several(candidate);
    let (old_runs, new_runs) = (by_scenario(baseline, is_matrix), by_scenario(candidate, is_matrix));
    let (old, new) = (cases(&old_runs), cases(&new_runs));
    let difference = |case: &(&str, &str)| {
        let sides = [old.get(case), new.get(case)];
        let [before, after] = sides.map(|side| side.map(|it| it.gravest.real_verdict()));
        let [size_before, size_after] = sides.map(|side| side.map(|it| it.size.clone()).unwrap_or_default());
        let is_beyond_bound =
            before != Some(Verdict::Pass) && new.get(case).is_some_and(|it| it.beyond_bound);
        let shift = match (before, after) {
            _ if is_beyond_bound || size_after.is_materially_worse_than(&size_before) => Shift::Worse,
            _ if before == after => Shift::Same,
            _ if new.get(case).is_some_and(|it| it.gravest.known.is_some()) => Shift::Known,
            (Some(Verdict::Pass), _) => Shift::Regression,
            (_, Some(Verdict::Fail)) => Shift::Unproven,
            (Some(Verdict::Fail | Verdict::Error), Some(Verdict::Pass)) => Shift::Fix,
            _ if before.max(after) <= Some(Verdict::Pass) => Shift::Same,
            _ => Shift::Changed,
        };
        let message = new.get(case).map_or("the candidate lacks it", |it| &it.gravest.message).to_owned();
        let (scenario, check) = (case.0.to_owned(), case.1.to_owned());
        Difference { scenario, check, before, after, size_before, size_after, shift, message }
    };
    let mut cases: Vec<Difference> =
        old.keys().chain(new.keys()).collect::<BTreeSet<_>>().into_iter().map(difference).collect();
    cases.sort_by_key(|case| case.shift);

    type Measure = fn(&RunReport) -> Option<f64>;
    let measures: [(&str, Measure); 2] =
        [("outage", |run| run.outage_seconds), ("recovery", |run| run.recovery_seconds)];
    let mut drifts = Vec::new();
    for scenario in old_runs.keys() {
        for (measure, read) in measures {
            let median = |runs: &Runs<'_>| {
                let mut times: Vec<f64> = runs.get(scenario)?.iter().copied().filter_map(read).collect();
                times.sort_by(f64::total_cmp);
                times.get(times.len() / 2).copied()
            };
            if let Some((before, after)) = median(&old_runs).zip(median(&new_runs))
                && (after - before).abs() >= NOISE_SECONDS.max(before.min(after) / 2.0)
            {
                drifts.push(Drift { scenario: scenario.clone(), measure, before, after });
            }
        }
    }
    let stale = |run: &RunReport| -> Vec<String> {
        let notes = run.notes.iter().filter(|note| note.contains(OUTDATED));
        notes.map(|note| format!("{}: {note}", run.title())).collect()
    };
    let lacks_size = |case: &&Difference| {
        [case.before, case.after] == [Some(Verdict::Fail); 2]
            && (case.size_before.is_empty() || case.size_after.is_empty())
    };
    let sizeless = cases.iter().filter(lacks_size).map(|Difference { scenario, check, .. }| {
        format!(
            "{scenario}/{check} may have become worse: one summary has no sizes, which `quorate check` adds"
        )
    });
    let notes = candidate.runs.iter().flat_map(stale).chain(sizeless).collect();
    Comparison { cases, drifts, notes, kubernetes: [baseline, candidate].map(Summary::server_versions) }
}
