//! Running plans: one after another, on as few clusters as they allow, with reports on every exit path.

mod copies;
mod images;
mod interface;
mod output;
mod reports;
mod scenario;
mod setup;
mod states;
mod steps;
mod upgrade;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use quorate_evidence::{Ending, Header, ReadError};
use quorate_judge::{Summary, Verdict};
use quorate_plan::Plan;

use self::images::Images;
pub use self::interface::{Agent, Interrupt, Listener, Options, Progress};
use self::output::Output;
pub(crate) use self::output::judge_folder;
pub(crate) use self::reports::Reports;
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
        let home = Home::of_engine().await?;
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
    let mut plans: Vec<&Plan> = plans.iter().collect();
    // Scenarios that can share a cluster follow each other.
    let shape =
        |plan: &Plan| (plan.scenario.cluster.config.clone(), options.timings(plan), setup::needs_disks(plan));
    let shapes: Vec<_> = plans.iter().map(|plan| shape(plan)).collect();
    plans.sort_by_cached_key(|plan| shapes.iter().position(|other| *other == shape(plan)));

    let secrets = Secrets::default();
    plans.iter().flat_map(|plan| &plan.secret_values).for_each(|value| secrets.add(value));
    let mut output = Output::open(&options.out, plans.iter().map(|plan| header(plan, options)))?;
    let mut session = None;
    let result = run_each(&plans, options, &secrets, &mut output, &mut session).await;
    if let Some(session) = session {
        session.close(&options.listener).await;
    }
    result.map(|()| output.reports.summary)
}

async fn run_each(
    plans: &[&Plan],
    options: &Options,
    secrets: &Secrets,
    output: &mut Output,
    session: &mut Option<Session>,
) -> Result<(), Error> {
    for (index, plan) in plans.iter().enumerate().take_while(|_| options.interrupt.cause().is_none()) {
        let (header, dir) = (header(plan, options), output.vacate(index)?);
        (options.listener)(Progress::Started(&header));
        let recorder = Recorder::create(&dir, &header, secrets.clone(), Arc::clone(&options.listener));
        let recorder = Arc::new(recorder.map_err(|error| Error::Io(dir.clone(), error))?);

        let cluster = match plan.skipped {
            None => scenario::run(plan, options, &recorder, session).await,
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
        verdict?;
        unwritten.map_or(Ok(()), |cause| Err(Error::Io(dir, io::Error::other(cause))))?;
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

fn header(plan: &Plan, options: &Options) -> Header {
    let named = |path: &Option<PathBuf>, name: &str| {
        path.as_ref().map_or_else(|| name.to_owned(), |it| it.display().to_string())
    };
    let (scenario, operator) =
        (named(&plan.scenario.path, &plan.scenario.name), named(&plan.profile.path, &plan.profile.name));
    let seed = options.seed.to_string();
    let words = ["quorate", "run", &scenario, "--operator", &operator, "--seed", &seed];
    let mut header = Header::new(&plan.scenario.name, &plan.profile.name, plan.members);
    header.started = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    header.seed = options.seed;
    header.rerun = shell_words::join(words.into_iter().chain(options.rerun_args.iter().map(String::as_str)));
    header.checks.clone_from(&plan.checks);
    header.limits = plan.limits;
    header.claims.clone_from(&plan.claims);
    header.skipped.clone_from(&plan.skipped);
    header
}
