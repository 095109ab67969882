//! `explore`: random schedules of faults, of which one that fails is confirmed, shrunk and saved as a scenario.
//! [`crash_points`] is the systematic search.

pub(crate) mod crash_points;
mod fault;
mod flow;
mod generate;
mod schedule;
mod shrink;
mod space;
#[cfg(test)]
mod tests;
mod write;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use quorate_judge::{RunReport, Summary, Verdict};
use quorate_plan::action::Need;

use self::schedule::Schedule;
pub(crate) use self::shrink::ShrinkStatus;
use self::shrink::{Outcome, shrink};
pub(crate) use self::space::SearchSpace;
use self::space::generated;
use crate::record::Progress;
use crate::run::{Extras, Job, Options, Runner};

/// In the folder of each trial.
const FILE: &str = "scenario.yaml";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("none of the faults that are left applies to this profile")]
    NoFault,
    #[error("{0} has no crash points: {1}")]
    NoPoints(String, String),
    #[error("a fault has a sample that is not valid: {0}")]
    Sample(#[from] serde_json::Error),
    #[error(transparent)]
    Plan(#[from] Box<quorate_plan::Error>),
    #[error(transparent)]
    Record(#[from] quorate_evidence::ReadError),
    #[error(transparent)]
    Run(#[from] crate::run::Error),
}

/// When to begin no more trials.
pub(crate) struct SearchLimit {
    pub time: Duration,
    pub schedules: u32,
}

/// A failure, and the least schedule that is known to show it.
pub(crate) struct Finding {
    pub check: String,
    pub status: ShrinkStatus,
    /// The last run of that schedule in which the check failed.
    pub run: RunReport,
    pub file: PathBuf,
    pub steps: Vec<String>,
    schedule: Schedule,
}

/// What an exploration came to.
pub(crate) struct ExploreReport {
    pub summary: Summary,
    pub findings: Vec<Finding>,
    /// The number of random schedules that were run, and of the faults in them.
    pub generated: (u32, usize),
    /// What cut it short.
    pub error: Option<Error>,
}

struct Explorer<'a> {
    space: &'a SearchSpace,
    options: &'a Options,
    limit: &'a SearchLimit,
    began: Instant,
    runner: Runner,
    job: Job,
    findings: Vec<Finding>,
    generated: (u32, usize),
    error: Option<Error>,
}

/// Every trial is recorded and reported in [`Options::out`], as a run's scenarios are.
pub(crate) async fn explore(
    space: &SearchSpace,
    limit: &SearchLimit,
    options: &Options,
) -> Result<ExploreReport, Error> {
    crate::run::learn_secrets(space.plans());
    let runner = Runner::empty(options)?;
    // All trials share one cluster, so it gets what any fault may need.
    let candidates = || space.candidates.iter().flatten();
    let mut extras = Extras {
        volume_driver: candidates().any(|it| it.needs_disks()),
        dbus: candidates().any(|it| it.spec.needs().contains(&Need::Dbus)),
        api_proxy: false,
    };
    if extras.volume_driver
        && let Some(reason) = runner.why_no_volumes(&space.idle.1, options).await
    {
        (options.listener)(Progress::Notice(&format!("leaving out each fault of volumes: {reason}")));
        extras.volume_driver = false;
    }
    let options = &Options { extras, ..options.clone() };
    let mut explorer = Explorer {
        space,
        options,
        limit,
        began: Instant::now(),
        runner,
        job: Job::default(),
        findings: Vec::new(),
        generated: (0, 0),
        error: None,
    };
    explorer.search().await;
    let Explorer { runner, job, findings, generated, error, .. } = explorer;
    runner.dismiss(job, options).await;
    Ok(ExploreReport { summary: runner.close(options).await?, findings, generated, error })
}

impl Explorer<'_> {
    async fn search(&mut self) {
        let (space, seed) = (self.space, self.options.seed);
        let mut generator = space.generator(seed);
        let mut was_set_up = false;
        let has_volumes = self.options.extras.volume_driver;
        let is_possible = |schedule: &Schedule| {
            space.applies(schedule) && (has_volumes || schedule.faults().all(|it| !it.needs_disks()))
        };
        for number in 1..=self.limit.schedules {
            // What has been found would only be found again, and hide what comes after it.
            let is_new = |schedule: &Schedule| !self.findings.iter().any(|it| it.recurs_in(schedule));
            let Some(schedule) = generator.generate(&space.idle.0, &|it| is_new(it) && is_possible(it))
            else {
                self.error = (number == 1).then_some(Error::NoFault);
                break;
            };
            let Some(run) = self.trial(&schedule, &format!("trial-{number}"), &generated(number, seed)).await
            else {
                break;
            };
            let is_set_up = run.outage_seconds.is_some();
            if is_set_up {
                self.generated = (self.generated.0 + 1, self.generated.1 + schedule.faults().count());
            } else if !was_set_up {
                (self.options.listener)(Progress::Notice("stopping, since no store can be set up"));
                break;
            }
            was_set_up = is_set_up;
            if let Some((_, check)) = run.first_violation() {
                let finding = self.pursue(schedule, check.name.clone(), run).await;
                self.findings.push(finding);
            }
            if self.error.is_some() || (self.options.fail_fast && !self.findings.is_empty()) {
                break;
            }
        }
    }

    /// Confirms and shrinks a failure, and runs what is left once more, as the file that is handed over.
    async fn pursue(&mut self, schedule: Schedule, check: String, mut run: RunReport) -> Finding {
        let (origin, listener) = (run.scenario.clone(), &self.options.listener);
        listener(Progress::Notice(&format!("{origin} fails {check}: confirming and shrinking it")));
        let about = format!("Shrunk by `quorate explore` from a schedule that failed `{check}`.");
        let mut count = 0;
        let suspect = self.round_of(&check, &schedule, &run).unwrap_or(usize::MAX - 1);
        let (schedule, mut status) = shrink(schedule, suspect, async |next: &Schedule| {
            count += 1;
            match self.trial(next, &format!("{origin}-{count}"), &about).await {
                Some(again) => {
                    let outcome = self.outcome(&check, next, &again);
                    if let Outcome::Failed(_) = outcome {
                        run = again;
                    }
                    outcome
                }
                None => Outcome::Stopped,
            }
        })
        .await;

        if status == ShrinkStatus::Least {
            let last = self.trial(&schedule, &format!("finding-{}", self.findings.len() + 1), &about).await;
            match last.map(|again| (self.outcome(&check, &schedule, &again), again)) {
                Some((Outcome::Failed(_), again)) => run = again,
                Some((Outcome::Other, _)) => status = ShrinkStatus::Unconfirmed,
                _ => status = ShrinkStatus::Unfinished,
            }
        }
        let steps =
            schedule.steps(self.space.recovery()).into_iter().map(|(_, step)| flow::line(&step)).collect();
        Finding { check, status, file: self.file(&run.scenario), run, steps, schedule }
    }

    /// Runs a schedule, unless the exploration is over.
    async fn trial(&mut self, schedule: &Schedule, name: &str, about: &str) -> Option<RunReport> {
        let is_up = self.generated.0 > 0 && self.began.elapsed() >= self.limit.time;
        if is_up || self.error.is_some() || self.options.interrupt.cause().is_some() {
            return None;
        }
        let text = self.space.text(schedule, name, about);
        let run = match self.space.plan(&text, &self.file(name)) {
            Ok(plan) => {
                self.runner.add(&mut self.job, &plan, (FILE, &text), self.options).await.map_err(Error::from)
            }
            Err(error) => Err(Box::new(error).into()),
        };
        run.map_err(|error| self.error = Some(error)).ok()
    }

    fn file(&self, trial: &str) -> PathBuf {
        self.options.out.join(trial).join(FILE)
    }

    /// The round in which a check's violation began, if it failed.
    fn round_of(&self, check: &str, schedule: &Schedule, run: &RunReport) -> Option<usize> {
        let failed = run.checks.iter().find(|it| it.name == check && it.verdict == Verdict::Fail)?;
        let steps = schedule.steps(self.space.recovery());
        let during = failed.step_id.as_ref().and_then(|id| {
            let outermost: usize = id.split('.').next()?.parse().ok()?;
            steps.get(outermost.checked_sub(1)?)
        });
        during.or(steps.last()).map(|(round, _)| *round)
    }

    /// What a further trial says of a check. One that has no verdict on it clears no step of blame.
    fn outcome(&self, check: &str, schedule: &Schedule, run: &RunReport) -> Outcome {
        let is_open = run.checks.iter().any(|it| it.name == check && it.verdict == Verdict::Error);
        match self.round_of(check, schedule, run) {
            Some(round) => Outcome::Failed(round),
            None if self.options.interrupt.cause().is_some() => Outcome::Stopped,
            None if is_open => Outcome::Open,
            None => Outcome::Other,
        }
    }
}

impl Finding {
    /// Whether a schedule has the same faults in the same order, on the same storage.
    fn recurs_in(&self, schedule: &Schedule) -> bool {
        let mut faults = schedule.faults();
        self.status == ShrinkStatus::Least
            && schedule.storage == self.schedule.storage
            && self.schedule.faults().all(|known| faults.any(|it| it.form == known.form))
    }
}
