//! Running plans: one after another, on as few clusters as they allow, with reports on every exit path.

mod copies;
mod interface;
mod merge;
mod output;
mod runner;
mod scenario;
mod schedule;
mod session;
mod setup;
mod states;
mod steps;

use std::io;
use std::path::PathBuf;

use quorate_evidence::ReadError;
use quorate_judge::{Summary, Verdict};
use quorate_plan::Plan;

pub(crate) use self::interface::Extras;
pub use self::interface::{Interrupt, Options, Shard};
use self::merge::Whole;
pub(crate) use self::merge::merge;
pub(crate) use self::output::{Folder, Reports, judge_folder, read_summary, report_again};
pub(crate) use self::runner::Runner;
pub(crate) use self::schedule::{PlannedRun, schedule, shape, share};
use self::session::Session;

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
    let turns = share(&all, options)?;
    let whole = options.shard.map(|Shard { index, of }| Whole {
        format: 1,
        index,
        of,
        runs: all.iter().map(|turn| turn.header(options)).collect(),
    });
    let mut runner = Runner::open(options, &turns, whole)?;
    let result = run_each(&turns, options, &mut runner).await;
    let summary = runner.close(options).await;
    result.and(summary)
}

pub(crate) fn learn_secrets(plans: &[Plan]) {
    plans.iter().flat_map(|plan| &plan.secret_values).for_each(|value| crate::util::secrets::add(value));
}

async fn run_each(turns: &[PlannedRun<'_>], options: &Options, runner: &mut Runner) -> Result<(), Error> {
    for (index, turn) in turns.iter().enumerate().take_while(|_| options.interrupt.cause().is_none()) {
        if runner.take(turn, index, None, options).await?.verdict > Verdict::Pass && options.fail_fast {
            break;
        }
    }
    Ok(())
}
