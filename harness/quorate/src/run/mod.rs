//! Running plans: one after another, on as few clusters as they allow, with reports on every exit path.

mod copies;
mod images;
mod interface;
mod merge;
mod output;
mod reports;
mod scenario;
mod schedule;
mod setup;
mod states;
mod steps;
mod upgrade;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use quorate_evidence::{Ending, ReadError};
use quorate_judge::{Summary, Verdict};
use quorate_plan::Plan;

use self::images::Images;
pub use self::interface::{Agent, Interrupt, Listener, Options, Progress, Shard};
pub(crate) use self::merge::merge;
use self::merge::{SHARD_FILE, Whole};
use self::output::Output;
pub(crate) use self::output::judge_folder;
pub(crate) use self::reports::Reports;
pub(crate) use self::schedule::{Turn, schedule, shape, share};
use crate::cluster::{Cluster, Pool, how_to_reach};
use crate::fault::Journal;
use crate::lease::Home;
use crate::recorder::Recorder;
use crate::secrets::Secrets;

/// How long `--pause-on-failure` waits for a person.
const LONGEST_PAUSE: Duration = Duration::from_secs(4 * 3600);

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

/// What the scenarios of one call share.
struct Session {
    pool: Pool,
    images: Images,
}

impl Session {
    async fn open(options: &Options) -> Result<Self, crate::lease::Error> {
        let home = if options.context.is_some() { Home::of_contexts()? } else { Home::of_engine().await? };
        Ok(Self { images: Images::new(home.lease()?), pool: Pool::new(home, options.keep) })
    }

    async fn close(mut self, listener: &Listener) {
        let say = |text: String| listener(Progress::Notice(&text));
        let (cluster, scratch) = (self.pool.release().await, self.images.close().await);
        for error in [cluster.err().map(|it| it.to_string()), scratch.err().map(|it| it.to_string())]
            .into_iter()
            .flatten()
        {
            say(format!("the clean-up failed, and `quorate clean` will finish it: {error}"));
        }
        for (name, kubeconfig) in &self.pool.kept {
            say(format!("kept the cluster {name}: {}", how_to_reach(kubeconfig)));
            say("a later run that matches it will use it, and `quorate clean` removes it".to_owned());
        }
    }
}

/// Runs each plan, and writes its record and the reports to [`Options::out`].
///
/// Use [`Options::interrupt`] to stop it. Dropping the future leaves the cluster for `quorate clean`.
pub async fn run(plans: &[Plan], options: &Options) -> Result<Summary, Error> {
    let all = schedule(plans, options);
    let turns = share(&all, options)?;
    let secrets = Secrets::default();
    plans.iter().flat_map(|plan| &plan.secret_values).for_each(|value| secrets.add(value));
    let mut output = Output::open(&options.out, turns.iter().map(|turn| turn.header(options)))?;
    if let Some(Shard { index, of }) = options.shard {
        let whole =
            Whole { format: 1, index, of, runs: all.iter().map(|turn| turn.header(options)).collect() };
        let file = options.out.join(SHARD_FILE);
        std::fs::write(&file, serde_json::json!(whole).to_string()).map_err(output::at(&file))?;
    }
    let mut session = None;
    let result = run_each(&turns, options, &secrets, &mut output, &mut session).await;
    if let Some(session) = session {
        session.close(&options.listener).await;
    }
    result.map(|()| output.reports.summary)
}

async fn run_each(
    turns: &[Turn<'_>],
    options: &Options,
    secrets: &Secrets,
    output: &mut Output,
    session: &mut Option<Session>,
) -> Result<(), Error> {
    for (index, turn) in turns.iter().enumerate().take_while(|_| options.interrupt.cause().is_none()) {
        let (header, dir) = (turn.header(options), output.vacate(index)?);
        (options.listener)(Progress::Started(&header));
        let recorder = Recorder::create(&dir, &header, secrets.clone(), Arc::clone(&options.listener));
        let recorder = Arc::new(recorder.map_err(|error| Error::Io(dir.clone(), error))?);

        let cluster = match turn.skip(options) {
            None => {
                let options = Options { seed: header.seed, ..options.clone() };
                scenario::run(turn.plan, &options, &recorder, session).await
            }
            Some(reason) if options.no_skips => {
                recorder.trouble(format!("it would be skipped, which `--no-skips` forbids: {reason}"));
                None
            }
            Some(_) => None,
        };
        let unwritten = recorder.end(options.interrupt.cause().map_or(Ending::Finished, Ending::Interrupted));
        // Reports come before any clean-up: a CI system that sends SIGTERM follows it with SIGKILL.
        let verdict = output.judge(index).map(|report| {
            (options.listener)(Progress::Finished(report));
            report.verdict
        });
        if options.pause_on_failure && verdict.as_ref().is_ok_and(|verdict| *verdict > Verdict::Pass) {
            pause(options, session.as_ref().and_then(|session| session.pool.kubeconfig())).await;
        }
        undo(cluster, options).await;
        let verdict = verdict?;
        unwritten.map_or(Ok(()), |cause| Err(Error::Io(dir, io::Error::other(cause))))?;
        if options.fail_fast && verdict > Verdict::Pass {
            break;
        }
    }
    Ok(())
}

async fn pause(options: &Options, kubeconfig: Option<PathBuf>) {
    let Some(kubeconfig) = kubeconfig.filter(|_| options.interrupt.cause().is_none()) else { return };
    let resumed = options.resume.notified();
    (options.listener)(Progress::Paused(&how_to_reach(&kubeconfig)));
    tokio::select! {
        () = resumed => {}
        () = options.interrupt.raised() => {}
        () = tokio::time::sleep(LONGEST_PAUSE) => {}
    }
}

/// Undoes the faults of a scenario that did not reach its own heal.
async fn undo(cluster: Option<Cluster>, options: &Options) {
    if let Some(cluster) = cluster
        && let Err(error) = Journal::of(&cluster).undo_all().await
    {
        (options.listener)(Progress::Notice(&error.to_string()));
    }
}
