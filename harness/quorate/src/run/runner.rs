//! Scenarios that share clusters, images and an output folder, taken one at a time.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use quorate_evidence::{Ending, Event, Header, Record};
use quorate_judge::{RunReport, Summary, Verdict};
use quorate_plan::Plan;
use tokio::sync::watch;

use super::merge::Whole;
use super::output::{Output, at};
use super::{Error, Options, PlannedRun, Session, scenario};
use crate::cluster::{Cluster, how_to_reach};
use crate::record::{Listener, Progress, Recorder};
use crate::undo::Journal;
use crate::util::lock;

/// How long `--pause-on-failure` waits for a person.
const LONGEST_PAUSE: Duration = Duration::from_secs(4 * 3600);

pub(crate) struct Runner {
    output: Arc<Mutex<Output>>,
    /// Opened by the first scenario that is not skipped, so that its failure is that scenario's error.
    session: Option<Session>,
}

impl Runner {
    /// Makes room for `turns`, which may be a shard of a `whole`.
    pub fn open(options: &Options, turns: &[PlannedRun<'_>], whole: Option<Whole>) -> Result<Self, Error> {
        let output =
            Output::open(&options.out, turns.iter().map(|turn| turn.header(options)).collect(), whole)?;
        Ok(Self { output: Arc::new(Mutex::new(output)), session: None })
    }

    /// Runs a plan that was not foreseen, and keeps a file, given by name and content, with its record.
    pub async fn add(
        &mut self,
        plan: &Plan,
        file: (&str, &str),
        options: &Options,
    ) -> Result<RunReport, Error> {
        let turn = PlannedRun::once(plan, options);
        let index = lock(&self.output).add(turn.header(options))?;
        self.take(&turn, index, Some(file), options).await
    }

    /// Runs the turn that has this place in the output.
    pub(super) async fn take(
        &mut self,
        turn: &PlannedRun<'_>,
        index: usize,
        file: Option<(&str, &str)>,
        options: &Options,
    ) -> Result<RunReport, Error> {
        let options = &Options { kubernetes: Vec::from_iter(turn.kubernetes), ..options.clone() };
        let mut skip = turn.skip(options);
        if skip.is_none() && options.extras(turn.plan).volume_driver {
            skip = self.why_no_volumes(turn.plan, options).await;
        }
        let (mut header, dir) = (turn.header(options), lock(&self.output).begin(index)?);
        header.skipped = skip.clone().filter(|_| !options.no_skips);
        (options.listener)(Progress::Started(&header));
        let listener = self.follow(index, &header, Arc::clone(&options.listener));
        let recorder = Arc::new(Recorder::create(&dir, &header, listener).map_err(at(&dir))?);
        if let Some((name, content)) = file {
            recorder.text_file(name).and_then(|mut file| file.append(content)).map_err(at(&dir))?;
        }

        let cluster = match skip {
            None => {
                let options = Options { seed: header.seed, ..options.clone() };
                scenario::run(turn.plan, &options, &recorder, &mut self.session).await
            }
            Some(reason) if options.no_skips => {
                recorder.harness_error(format!("it would be skipped, which `--no-skips` forbids: {reason}"));
                None
            }
            Some(_) => None,
        };
        let unwritten = recorder.end(options.interrupt.cause().map_or(Ending::Finished, Ending::Interrupted));
        // Reports come before any clean-up: a CI system that sends SIGTERM follows it with SIGKILL.
        let mut report = lock(&self.output).judge(index);
        if options.pause_on_failure || options.interrupt.cause().is_some() {
            report = lock(&self.output).flush().and(report);
        }
        if let Ok(report) = &report {
            (options.listener)(Progress::Finished(report));
            if options.pause_on_failure && report.verdict > Verdict::Pass {
                pause(options, self.session.as_ref().and_then(|session| session.pool.kubeconfig())).await;
            }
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
            if let Progress::Event(it) = progress
                && matches!(it.event, Event::Stage(_) | Event::StepStarted { .. } | Event::StepEnded { .. })
            {
                outline.send_modify(|outline| outline.events.push(it.clone()));
            }
            listener(progress);
        })
    }

    /// Why the volume driver cannot work, if that is certain. Whatever keeps it from being found out is left for the
    /// scenario to meet, and to report as its error.
    pub async fn why_no_volumes(&mut self, plan: &Plan, options: &Options) -> Option<String> {
        let look = async {
            let session = match &mut self.session {
                Some(session) => session,
                none => none.insert(Session::open(options).await.ok()?),
            };
            let announce = |text: String| (options.listener)(Progress::Notice(&text));
            let why = session.nodes(plan, options, &announce).await.ok()?.host.no_volumes?;
            Some(format!("it needs quorate's volume driver, and {why}"))
        };
        tokio::select! {
            reason = Box::pin(look) => reason,
            () = options.interrupt.raised() => None,
        }
    }

    /// Deletes or keeps the cluster, and gives the verdicts so far.
    pub async fn close(self, options: &Options) -> Result<Summary, Error> {
        let written = lock(&self.output).flush();
        if let Some(session) = self.session {
            session.close(&options.listener).await;
        }
        written.map(|()| lock(&self.output).summary())
    }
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
        (options.listener)(Progress::Notice(&crate::util::secrets::mask(&error.to_string())));
    }
}
