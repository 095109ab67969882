//! Runs that share images and an output folder. Each job takes them one at a time, on a cluster of its own.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use quorate_evidence::{Ending, Event, Header, Record};
use quorate_judge::{RunReport, Summary, Verdict};
use quorate_plan::Plan;
use tokio::sync::watch;

use super::output::{Folder, Output, at};
use super::{Error, Job, Jobs, Options, PlannedRun, Shared, notice, scenario};
use crate::cluster::{Cluster, how_to_reach};
use crate::record::{Listener, Progress, Recorder};
use crate::undo::Journal;
use crate::util::lock;

/// How long `--pause-on-failure` waits for a person.
const LONGEST_PAUSE: Duration = Duration::from_secs(4 * 3600);

pub(crate) struct Runner {
    output: Arc<Mutex<Output>>,
    pub(super) shared: Shared,
}

impl Runner {
    pub(super) fn new(output: Output, shared: Shared) -> Self {
        Self { output: Arc::new(Mutex::new(output)), shared }
    }

    /// For one job, and runs that are not foreseen.
    pub fn empty(options: &Options) -> Result<Self, Error> {
        let output = Output::open(Folder::open_outside_records(&options.out)?, Vec::new(), None)?;
        Ok(Self::new(output, Shared::new(Jobs::ONE)))
    }

    /// Judging and writing take a while, and must not hold up the steps of another job.
    async fn write<T: Send + 'static>(&self, work: impl FnOnce(&mut Output) -> T + Send + 'static) -> T {
        let output = Arc::clone(&self.output);
        off_thread(move || work(&mut lock(&output))).await
    }

    /// Runs a plan that was not foreseen, and keeps a file, given by name and content, with its record.
    pub async fn add(
        &self,
        job: &mut Job,
        plan: &Plan,
        file: (&str, &str),
        options: &Options,
    ) -> Result<RunReport, Error> {
        // The caller decides what follows a failure. `explore` shrinks it, even if it then stops.
        let options = &Options { fail_fast: false, ..options.clone() };
        let turn = PlannedRun::once(plan, options);
        let index = lock(&self.output).add(turn.header(options))?;
        self.take(job, &turn, index, Some(file), options).await
    }

    /// Runs the turn that has this place in the output.
    pub(super) async fn take(
        &self,
        job: &mut Job,
        turn: &PlannedRun<'_>,
        index: usize,
        file: Option<(&str, &str)>,
        options: &Options,
    ) -> Result<RunReport, Error> {
        let options = &turn.options(options);
        let mut skip = turn.skip(options);
        if skip.is_none() && options.extras(turn.plan).volume_driver {
            skip = self.why_no_volumes(turn.plan, options).await;
        }
        let (dir, attempts) = self.write(move |output| output.begin(index)).await?;
        let mut header = turn.header(options);
        (header.skipped, header.attempts) = (skip.clone().filter(|_| !options.no_skips), attempts);
        (options.listener)(Progress::Started(&header));
        let listener = self.follow(index, &header, Arc::clone(&options.listener));
        let recorder = Arc::new(Recorder::create(&dir, &header, listener).map_err(at(&dir))?);
        if let Some((name, content)) = file {
            recorder.text_file(name).and_then(|mut file| file.append(content)).map_err(at(&dir))?;
        }

        let (cluster, admitted) = match skip {
            None => {
                let options = Options { seed: header.seed, ..options.clone() };
                scenario::run(turn.plan, &options, &recorder, &self.shared, job).await
            }
            Some(reason) if options.no_skips => {
                recorder.harness_error(format!("it would be skipped, which `--no-skips` forbids: {reason}"));
                (None, None)
            }
            Some(_) => (None, None),
        };
        // With `--fail-fast`, the verdict decides whether the next test may begin.
        let _admitted = admitted.filter(|_| options.fail_fast);
        let ending = options.interrupt.cause().map_or(Ending::Finished, Ending::Interrupted);
        let unwritten = off_thread(move || recorder.end(ending)).await;
        // Reports come before any clean-up: a CI system that sends SIGTERM follows it with SIGKILL.
        let mut report = self.write(move |output| output.judge(index)).await;
        if options.pause_on_failure || options.interrupt.cause().is_some() {
            report = self.write(Output::flush).await.and(report);
        }
        if let Ok(report) = &report {
            (options.listener)(Progress::Finished(report));
            if options.pause_on_failure && report.verdict > Verdict::Pass {
                pause(options, job.kubeconfig()).await;
            }
        }
        if options.fail_fast && report.as_ref().is_ok_and(|report| report.verdict > Verdict::Pass) {
            self.shared.admission.closed.cancel();
        }
        undo(cluster, options).await;
        unwritten.map_or(report, |cause| Err(Error::Io(dir, io::Error::other(cause))))
    }

    /// Adds to a listener that the reports follow a run's stages and steps. They are written on a thread of their
    /// own, so that no step is held up.
    fn follow(&self, index: usize, header: &Header, listener: Listener) -> Listener {
        let (outline, mut changes) = watch::channel(Record::new(header.clone()));
        let output = Arc::downgrade(&self.output);
        tokio::spawn(async move {
            while let (Ok(()), Some(output)) = (changes.changed().await, output.upgrade()) {
                let outline = changes.borrow_and_update().clone();
                // A failure recurs when the run is judged, and is reported then.
                let _ = tokio::task::spawn_blocking(move || lock(&output).advance(index, &outline)).await;
            }
        });
        Arc::new(move |progress| {
            if let Progress::Event(_, it) = progress
                && matches!(it.event, Event::Stage(_) | Event::StepStarted { .. } | Event::StepEnded { .. })
            {
                outline.send_modify(|outline| outline.events.push(it.clone()));
            }
            listener(progress);
        })
    }

    /// Why the volume driver cannot work, if that is certain. Whatever keeps it from being found out is left for the
    /// scenario to meet, and to report as its error.
    pub async fn why_no_volumes(&self, plan: &Plan, options: &Options) -> Option<String> {
        let look = async {
            let session = self.shared.session(options).await.ok()?;
            let why = session
                .nodes(plan, options, None, &|text| notice(options, &text))
                .await
                .ok()?
                .host
                .no_volumes?;
            Some(format!("it needs quorate's volume driver, and {why}"))
        };
        tokio::select! {
            reason = Box::pin(look) => reason,
            () = options.interrupt.raised() => None,
        }
    }

    /// Deletes or keeps the cluster of a job that has no more runs.
    pub async fn dismiss(&self, job: Job, options: &Options) {
        // A failure recurs in `close`.
        let _ = self.write(Output::flush).await;
        job.close(options).await;
    }

    /// Gives the verdicts so far.
    pub async fn close(self, options: &Options) -> Result<Summary, Error> {
        let written = lock(&self.output).flush();
        self.shared.close(options).await;
        written.map(|()| lock(&self.output).summary())
    }
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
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
        notice(options, &error.to_string());
    }
}
