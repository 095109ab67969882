//! One scenario, stage by stage: set up, load, shake, heal, read.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use quorate_evidence::{Event, Nanos};
use quorate_judge::{STEADY_NS, State, is_settled, window};
use quorate_plan::Plan;
use tokio::time::{sleep, timeout};

use super::setup::{self, Site};
use super::steps::{self, Stage};
use super::{Options, Session, copies};
use crate::cluster::{self, Cluster};
use crate::fault::Nemesis;
use crate::observe::{self, Audit, Crew, Roster};
use crate::recorder::Recorder;
use crate::workload::{self, ServiceRoute, Workload};
use crate::{api, image, lease, operator, span, store};

const FIRST_WRITE: Duration = Duration::from_secs(15);
const FIRST_SERVICE_WRITE: Duration = Duration::from_secs(10);
/// The least time for which the store is left in peace, to learn its usual speed.
const CALM_START: Duration = Duration::from_secs(2);
const PRELOAD: Duration = Duration::from_secs(1800);

/// Trouble: the harness could not do what the scenario asks.
#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("{0}{1}")]
    NotReady(api::Error, String),
    #[error("the store never became healthy: {0}")]
    NeverHealthy(String),
    #[error("no member pod has a container named {0}")]
    NoContainer(String),
    #[error("not every member has the profile's `members.data` on a claim of the class {0}")]
    WrongClass(String),
    #[error(
        "the scenario proves something only on {needs} workers, and the cluster has {has}: `--exclude` it"
    )]
    OtherShape { has: usize, needs: usize },
    #[error("no write was acknowledged (last answer: {0})")]
    NoWrite(String),
    #[error("loading the data took more than {}", span(PRELOAD))]
    SlowPreload,
    #[error("the upgrade failed: {0}")]
    NoUpgrade(&'static str),
    #[error("both releases call their image {0}, but they differ: give each a tag of its own")]
    SameName(String),
    #[error(transparent)]
    Preload(#[from] workload::PreloadError),
    #[error(transparent)]
    Steps(#[from] steps::Error),
    #[error(transparent)]
    Plan(#[from] Box<quorate_plan::Error>),
    #[error(transparent)]
    Lease(#[from] lease::Error),
    #[error(transparent)]
    Image(#[from] image::Error),
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
    #[error(transparent)]
    Operator(#[from] operator::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Api(#[from] api::Error),
    #[error(transparent)]
    Tool(#[from] crate::tool::Error),
}

/// What a scenario has started. It lives outside the scenario's future, which an interruption drops.
struct Started {
    observers: Crew,
    audit: Option<Audit>,
    workload: Option<Workload>,
}

/// Runs a scenario into `recorder`. Returns its cluster, in which faults may still be held.
pub(super) async fn run(
    plan: &Plan,
    options: &Options,
    recorder: &Arc<Recorder>,
    session: &mut Option<Session>,
) -> Option<Cluster> {
    let mut started = Started { observers: Crew::new(Arc::clone(recorder)), audit: None, workload: None };
    tokio::select! {
        result = AssertUnwindSafe(Box::pin(stages(plan, options, session, &mut started))).catch_unwind() => match result {
            Ok(Ok(())) => {}
            Ok(Err(trouble)) => recorder.trouble(trouble),
            Err(_) => recorder.trouble("the harness panicked"),
        },
        () = options.interrupt.raised() => {}
        () = recorder.unwritable() => {}
    }

    if let Some(workload) = &started.workload {
        workload.abandon().await;
    }
    started.observers.stop().await;
    let audit = started.audit?;
    if let Err(error) = audit.save(recorder).await {
        recorder.trouble(format!("cannot save the audit log: {error}"));
    }
    Some(audit.cluster)
}

async fn stages(
    plan: &Plan,
    options: &Options,
    session: &mut Option<Session>,
    started: &mut Started,
) -> Result<(), Error> {
    let recorder = Arc::clone(&started.observers.recorder);
    let session = match session {
        Some(session) => session,
        None => session.insert(Session::open(options).await?),
    };
    let site = setup::site(plan, options, &recorder, session).await?;
    started.audit = Some(Audit::start(&site.cluster, &site.namespace).await?);
    let (roster, service) = setup::store(plan, &site, &started.observers).await?;

    let workload = started.workload.insert(Workload::new(&recorder, roster.clone(), plan.scenario.reads));
    load(plan, workload, service, &recorder).await?;
    let measure = async || {
        if plan.scenario.expands() {
            recorder.event(Event::Disks(
                observe::measure_disks(&site.cluster, &site.namespace, &site.first.subject.members).await?,
            ));
        }
        Ok::<(), Error>(())
    };
    measure().await?;
    shake(plan, options, &site, &recorder, &roster).await?;
    await_recovery(plan, &recorder).await;
    measure().await?;
    workload.stop().await;

    recorder.stage("reading each member's own copy");
    copies::read(&roster, &recorder).await;
    // The operator may have been restarted since set-up, from a tag that now means something else.
    Ok(setup::verify_operator(&site.cluster, site.next.as_ref().unwrap_or(&site.first)).await?)
}

/// Starts the clients, and makes sure that there is something to lose, and to compare with, before the first fault.
async fn load(
    plan: &Plan,
    workload: &Workload,
    service: ServiceRoute,
    recorder: &Recorder,
) -> Result<(), Error> {
    workload.plant_sentinel().await.map_err(Error::NoWrite)?;
    if plan.scenario.preload > 0 {
        recorder.stage(format!("loading {} KiB", plan.scenario.preload.div_ceil(1024)));
        timeout(PRELOAD, workload.preload(plan.scenario.preload)).await.map_err(|_| Error::SlowPreload)??;
    }
    workload.start(plan.profile.store, &plan.limits, service);
    let calm = sleep(CALM_START);
    if !await_write(recorder, FIRST_WRITE).await {
        return Err(Error::NoWrite(recorder.tally().last_refusal.unwrap_or_else(|| "none".to_owned())));
    }
    // A new Service takes a moment to work. One that never does is for `service` to judge.
    recorder.until(FIRST_SERVICE_WRITE, || (recorder.tally().via_service > 0).then_some(())).await;
    calm.await;
    Ok(())
}

/// Takes the steps, and heals whatever they leave.
async fn shake(
    plan: &Plan,
    options: &Options,
    site: &Site,
    recorder: &Recorder,
    roster: &Roster,
) -> Result<(), steps::Error> {
    let nemesis =
        Nemesis::new(&site.cluster, recorder, roster, &site.namespace, &site.first.subject, options.seed);
    let folder = plan.scenario.path.as_deref().and_then(Path::parent).filter(|it| !it.as_os_str().is_empty());
    let stage = Stage {
        plan,
        site,
        nemesis,
        folder: folder.unwrap_or(Path::new(".")),
        pause_on_failure: options.pause_on_failure,
    };
    let deadline = stage.patiently(plan.scenario.deadline);
    match timeout(deadline, stage.sequence(&plan.scenario.steps))
        .await
        .unwrap_or(Err(steps::Error::Deadline(deadline)))
    {
        Ok(()) => {}
        Err(trouble) if options.pause_on_failure => return Err(trouble),
        // The rest still runs: a step that cannot be taken is often the sign of a failure that it will show.
        Err(trouble) => recorder.trouble(trouble),
    }
    stage.heal(|_| true).await
}

/// Waits until the checks of the recovery can be decided, one way or the other.
async fn await_recovery(plan: &Plan, recorder: &Recorder) {
    recorder.event(Event::Recovering);
    let limits = &plan.limits;
    let back_off = recorder.state(State::back_off);
    let within: Nanos = limits.recovery_ms.saturating_mul(1_000_000).saturating_add(back_off);
    let deadline = recorder.now().saturating_add(within);
    let decided = |state: &State| {
        let may_yet_converge =
            !state.is_steady() && state.healthy_since().is_some_and(|since| since <= deadline);
        (is_settled(state) || (state.now() > deadline && !may_yet_converge)).then_some(())
    };
    recorder.wait_for(Duration::from_nanos(within.saturating_add(STEADY_NS * 2)), decided).await;
    // Members can look healthy and take no write. Such a gap must reach its limit before the record ends.
    let max_gap = Duration::from_millis(limits.max_gap_ms);
    await_write(recorder, max_gap).await;
    // So must a brown-out, and the time that Kubernetes may take to mend the Service's endpoints.
    let is_over =
        || (recorder.now() >= recorder.tally().last_poor.saturating_add(window(limits))).then_some(());
    recorder.until(Duration::from_millis(limits.status_lag_ms) + max_gap * 2, is_over).await;
}

/// Whether one more write is acknowledged in time.
async fn await_write(recorder: &Recorder, within: Duration) -> bool {
    let before = recorder.tally().acknowledged;
    recorder.until(within, || (recorder.tally().acknowledged > before).then_some(())).await.is_some()
}
