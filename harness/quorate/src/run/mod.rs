//! Running plans: side by side, on as few clusters as they allow, with reports on every exit path.

mod copies;
mod end_state;
mod estimate;
mod inputs;
mod interface;
mod jobs;
mod merge;
mod outlook;
mod output;
mod queue;
mod resume;
mod runner;
mod scenario;
mod schedule;
mod session;
mod setup;
mod states;
mod steps;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

use futures::future::join_all;
use quorate_evidence::ReadError;
use quorate_judge::Summary;
use quorate_plan::Plan;

pub(crate) use self::estimate::{Estimate, Times, estimate};
pub(crate) use self::interface::Extras;
pub use self::interface::{Interrupt, Options, Shard};
pub(crate) use self::jobs::Jobs;
pub(crate) use self::merge::Whole;
pub(crate) use self::merge::merge;
use self::outlook::Pace;
use self::output::Output;
pub(crate) use self::output::{Folder, Reports, holds_reports, judge_folder, read_summary, report_again};
use self::queue::Queue;
pub(crate) use self::queue::forecast;
use self::resume::Attempt;
pub(crate) use self::resume::{Earlier, earlier_seed};
pub(crate) use self::runner::Runner;
pub(crate) use self::schedule::{PlannedRun, schedule, shape, share};
pub(crate) use self::session::Job;
use self::session::{Session, Shared};
use crate::provision::Capacity;
use crate::record::Progress;
use crate::util::{lock, secrets};

/// Why there is no summary. Whatever goes wrong with a cluster or an operator is in the summary instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The output folder cannot be written.
    #[error("{}: {cause}", .0.display(), cause = .1)]
    Io(PathBuf, io::Error),
    /// Another run is writing to the output folder.
    #[error("{}: another run is writing to this folder", .0.display())]
    Busy(PathBuf),
    /// Something that quorate did not write is in the way of its output.
    #[error("{}: quorate did not write this, and will not replace it: move it, or give another --out", .0.display())]
    NotOurs(PathBuf),
    /// The output folder is this record, or lies inside it.
    #[error("{}: this is a run's record, so --out cannot be it or lie inside it", .0.display())]
    InRecord(PathBuf),
    /// A folder has lost the record of a run that its summary lists.
    #[error("{}: its summary.json lists {run}, whose record is missing", .0.display(), run = .1)]
    Lost(PathBuf, String),
    /// A folder holds no record.
    #[error("{}: neither it nor a folder in it has a run.json, so it is not a run's output", .0.display())]
    NoRecord(PathBuf),
    /// This shard of so many cannot be had of so many runs.
    #[error("there is no shard {0} of {1}: {2} runs are selected and apply, and each shard needs one")]
    NoShard(u32, u32, usize),
    /// A folder does not go with the others, for this reason.
    #[error("{}: cannot be merged: {cause}", .0.display(), cause = .1)]
    Unmergeable(PathBuf, String),
    /// The folder to resume holds another run, for this reason.
    #[error("{}: cannot be resumed: {cause}. Give another --out, or leave out the flag to start anew", .0.display(), cause = .1)]
    OtherPlan(PathBuf, String),
    /// The images and files of the run to resume cannot be had, for this reason.
    #[error("{}: cannot tell whether it holds a run of the same images: {cause}", .0.display(), cause = .1)]
    Uncompared(PathBuf, String),
    /// A record cannot be read back.
    #[error(transparent)]
    Record(#[from] ReadError),
}

/// Runs each plan, and writes its record and the reports to [`Options::out`].
///
/// Use [`Options::interrupt`] to stop it. Dropping the future leaves the cluster for `quorate clean`.
pub async fn run(plans: &[Plan], options: &Options) -> Result<Summary, Error> {
    learn_secrets(plans);
    let all = schedule(plans, options);
    let whole = options.shard.map(|Shard { index, of }| Whole {
        format: 1,
        index,
        of,
        runs: all.iter().map(|turn| turn.header(options)).collect(),
        passed_on: Vec::new(),
    });
    run_batch(&share(&all, options)?, Batch { whole, ..Batch::default() }, options).await
}

/// What there is to know of some runs, beyond their plans.
#[derive(Default)]
pub(crate) struct Batch<'a> {
    /// What they are a shard of.
    pub whole: Option<Whole>,
    /// None is begun after this.
    pub until: Option<Instant>,
    /// A file to keep with a record, as its name and content, by the scenario's name.
    pub files: BTreeMap<&'a str, (&'a str, &'a str)>,
}

pub(crate) async fn run_batch(
    turns: &[PlannedRun<'_>],
    mut batch: Batch<'_>,
    options: &Options,
) -> Result<Summary, Error> {
    let folder = Folder::open_outside_records(&options.out)?;
    let shared = Shared::new(Jobs::ONE);
    let open = async {
        let attempts = resume::attempts(&folder, turns, options, &shared).await?;
        let pending: Vec<usize> =
            (0..turns.len()).filter(|index| attempts[*index] != Attempt::Stands).collect();
        let runs = turns.iter().map(|turn| turn.header(options)).zip(attempts).collect();
        Ok((Output::open(folder, runs, batch.whole.take())?, pending))
    };
    let (output, pending) = match open.await {
        Ok(opened) => opened,
        Err(error) => {
            shared.close(options).await;
            return Err(error);
        }
    };
    let estimates = estimate(&Vec::from_iter(pending.iter().map(|index| turns[*index])), options);
    let mut jobs = Jobs::choose(&estimates, options, Capacity::of_process());
    if jobs.count > 1 {
        jobs = Jobs::choose(&estimates, options, Capacity::of_process().with_engine().await);
    }
    let runner = Runner::new(output, shared.with(jobs));
    let result = run_each(turns, &pending, &estimates, jobs, &batch, options, &runner).await;
    let summary = runner.close(options).await;
    result.and(summary)
}

pub(crate) fn learn_secrets(plans: &[Plan]) {
    plans.iter().flat_map(|plan| &plan.secret_values).for_each(|value| secrets::add(value));
}

pub(crate) fn notice(options: &Options, text: &str) {
    (options.listener)(Progress::Notice(&secrets::mask(text)));
}

/// Runs the turns that have these indexes and estimates.
async fn run_each(
    turns: &[PlannedRun<'_>],
    pending: &[usize],
    estimates: &[Estimate],
    jobs: Jobs,
    batch: &Batch<'_>,
    options: &Options,
    runner: &Runner,
) -> Result<(), Error> {
    let (queue, pace) =
        (Queue::new(estimates, jobs), Pace::new(estimates, turns.len() - pending.len(), jobs));
    (options.listener)(Progress::Outlook(pace.outlook()));
    let (queue, pace, began) = (Mutex::new(queue), Mutex::new(pace), Instant::now());
    let goes_on = || {
        batch.until.is_none_or(|it| Instant::now() < it)
            && options.interrupt.cause().is_none()
            && !runner.shared.admission.closed.is_cancelled()
    };
    let work = async || {
        let (mut job, mut cluster, mut result) = (Job::default(), None, Ok(()));
        while goes_on() {
            let Some(next) = lock(&queue).next(&mut cluster, began.elapsed()) else { break };
            let index = pending[next];
            let file = batch.files.get(turns[index].plan.scenario.name.as_str()).copied();
            result = runner.take(&mut job, &turns[index], index, file, options).await.map(drop);
            if result.is_err() {
                runner.shared.admission.closed.cancel();
            }
            let outlook = lock(&pace).finish(&estimates[next]);
            if goes_on() {
                (options.listener)(Progress::Outlook(outlook));
            }
        }
        runner.dismiss(job, options).await;
        result
    };
    join_all((0..jobs.count).map(|_| Box::pin(work())).collect::<Vec<_>>()).await.into_iter().collect()
}
