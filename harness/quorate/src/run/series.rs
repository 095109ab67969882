//! Scenarios that share clusters, images and an output folder, taken one at a time.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use quorate_evidence::Ending;
use quorate_judge::{RunReport, Summary, Verdict};
use quorate_plan::Plan;

use super::output::{Output, at};
use super::{Error, Options, Progress, Session, Turn, scenario};
use crate::cluster::{Cluster, how_to_reach};
use crate::fault::Journal;
use crate::image;
use crate::recorder::Recorder;
use crate::secrets::Secrets;

/// How long `--pause-on-failure` waits for a person.
const LONGEST_PAUSE: Duration = Duration::from_secs(4 * 3600);

pub(crate) struct Series {
    secrets: Secrets,
    output: Output,
    /// Opened by the first scenario that is not skipped, so that its failure is that scenario's error.
    session: Option<Session>,
}

impl Series {
    /// Makes room for `turns`. The secrets of `plans` are never printed.
    pub fn open(options: &Options, plans: &[Plan], turns: &[Turn<'_>]) -> Result<Self, Error> {
        let secrets = Secrets::default();
        plans.iter().flat_map(|plan| &plan.secret_values).for_each(|value| secrets.add(value));
        let output = Output::open(&options.out, turns.iter().map(|turn| turn.header(options)))?;
        Ok(Self { secrets, output, session: None })
    }

    /// Runs a plan that was not foreseen, and keeps a file, given by name and content, with its record.
    pub async fn add(
        &mut self,
        plan: &Plan,
        file: (&str, &str),
        options: &Options,
    ) -> Result<RunReport, Error> {
        let turn = Turn::once(plan);
        let index = self.output.add(turn.header(options))?;
        self.take(&turn, index, Some(file), options).await
    }

    /// Runs the turn that has this place in the output.
    pub(super) async fn take(
        &mut self,
        turn: &Turn<'_>,
        index: usize,
        file: Option<(&str, &str)>,
        options: &Options,
    ) -> Result<RunReport, Error> {
        let mut skip = turn.skip(options);
        if skip.is_none() && turn.plan.scenario.reboots() {
            skip = self.why_no_reboot(options).await;
        }
        let (mut header, dir) = (turn.header(options), self.output.vacate(index)?);
        header.skipped = skip.clone().filter(|_| !options.no_skips);
        (options.listener)(Progress::Started(&header));
        let recorder = Recorder::create(&dir, &header, self.secrets.clone(), Arc::clone(&options.listener));
        let recorder = Arc::new(recorder.map_err(at(&dir))?);
        if let Some((name, content)) = file {
            std::fs::write(dir.join(name), content).map_err(at(&dir))?;
        }

        let cluster = match skip {
            None => {
                let options = Options { seed: header.seed, ..options.clone() };
                scenario::run(turn.plan, &options, &recorder, &mut self.session).await
            }
            Some(reason) if options.no_skips => {
                recorder.trouble(format!("it would be skipped, which `--no-skips` forbids: {reason}"));
                None
            }
            Some(_) => None,
        };
        let unwritten = recorder.end(options.interrupt.cause().map_or(Ending::Finished, Ending::Interrupted));
        // Reports come before any clean-up: a CI system that sends SIGTERM follows it with SIGKILL.
        let report = self.output.judge(index).cloned();
        if let Ok(report) = &report {
            (options.listener)(Progress::Finished(report));
            if options.pause_on_failure && report.verdict > Verdict::Pass {
                pause(options, self.session.as_ref().and_then(|session| session.pool.kubeconfig())).await;
            }
        }
        undo(cluster, options).await;
        let report = report?;
        unwritten.map_or(Ok(report), |cause| Err(Error::Io(dir, io::Error::other(cause))))
    }

    /// Why the nodes cannot shut down gracefully, if that is certain. Whatever keeps it from being found out is
    /// left for the scenario to meet, and to report as its error.
    pub async fn why_no_reboot(&mut self, options: &Options) -> Option<String> {
        let look = async {
            let session = match &mut self.session {
                Some(session) => session,
                none => none.insert(Session::open(options).await.ok()?),
            };
            let announce = |text: String| (options.listener)(Progress::Notice(&text));
            let node = session.images.node(options.node_image.as_deref(), &announce).await.ok()?;
            let name = node.name.split('@').next().unwrap_or_default();
            (!image::has_dbus(&node.id).await.ok()?)
                .then(|| format!("a graceful reboot needs dbus, which the node image {name} lacks"))
        };
        tokio::select! {
            reason = Box::pin(look) => reason,
            () = options.interrupt.raised() => None,
        }
    }

    /// Deletes or keeps the cluster, and gives the verdicts so far.
    pub async fn close(self, options: &Options) -> Summary {
        if let Some(session) = self.session {
            session.close(&options.listener).await;
        }
        self.output.reports.summary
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
        (options.listener)(Progress::Notice(&error.to_string()));
    }
}
