//! What some runs of a subject come to.

use std::collections::BTreeSet;

use quorate_judge::{CheckReport, RunReport, Verdict};

use crate::subject::Finding;

/// A failure counts here even if a file of known failures excused it.
fn judged(check: &CheckReport) -> Verdict {
    check.known.unwrap_or(check.verdict)
}

pub fn verdict(run: &RunReport) -> Verdict {
    Verdict::of(run.checks.iter().map(judged))
}

impl Finding {
    fn explains(&self, run: &RunReport, check: &CheckReport) -> bool {
        judged(check) == Verdict::Fail
            && self.scenarios.contains(&run.scenario)
            && self.fails.iter().any(|it| it.name() == check.name)
    }

    pub fn shows_in(&self, run: &RunReport) -> bool {
        run.checks.iter().any(|check| self.explains(run, check))
    }
}

#[derive(Default)]
pub struct Tally {
    pub runs: usize,
    pub passed: usize,
    pub failed: usize,
    pub undecided: usize,
    /// Of the failed runs, those with a failed check that no finding explains.
    pub untraced: usize,
    /// The places in the subject's list of the findings that show.
    pub findings: BTreeSet<usize>,
}

impl Tally {
    pub fn of<'a>(runs: impl Iterator<Item = &'a RunReport>, findings: &[Finding]) -> Self {
        let mut tally = Self::default();
        for run in runs {
            tally.runs += 1;
            match verdict(run) {
                Verdict::Pass => tally.passed += 1,
                Verdict::Fail => tally.failed += 1,
                Verdict::Error | Verdict::Skipped => tally.undecided += 1,
            }
            let mut failed = run.checks.iter().filter(|check| judged(check) == Verdict::Fail);
            tally.untraced +=
                usize::from(failed.any(|check| !findings.iter().any(|it| it.explains(run, check))));
            tally.findings.extend((0..findings.len()).filter(|index| findings[*index].shows_in(run)));
        }
        tally
    }
}
