//! One scenario, stage by stage: set up, load, take the steps, heal, read.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use quorate_evidence::{Event, Nanos};
use quorate_judge::{STEADY_NS, State, is_settled, window};
use quorate_plan::Plan;
use quorate_plan::action::Need;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{sleep, timeout};

use super::setup::{self, TestEnvironment};
use super::states::{describe_readiness, is_healthy};
use super::steps::{self, StepRunner};
use super::{Job, Options, Shared, copies, end_state, estimate};
use crate::cluster::{Cluster, Priority};
use crate::fault::RunContext;
use crate::observe::{self, ApiProxy, Audit, MemberRegistry};
use crate::record::{Recorder, TaskGroup};
use crate::util::{owned, span};
use crate::workload::{self, Clients};
use crate::{install, k8s, provision, store};

const FIRST_WRITE: Duration = Duration::from_secs(15);
const FIRST_SERVICE_WRITE: Duration = Duration::from_secs(10);
/// The least time for which the store is left in peace, to learn its usual speed.
const CALM_START: Duration = Duration::from_secs(2);
const PRELOAD: Duration = Duration::from_secs(1800);

/// The harness could not do what the scenario asks.
#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("{0}{1}")]
    NotReady(k8s::Error, String),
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
    #[error("both releases call their image {0}, but they differ: give each a tag of its own")]
    SameName(String),
    #[error("cannot reach the API proxy: {0}")]
    ApiProxy(std::io::Error),
    #[error(
        "no write of the operator's came through the API proxy: it must run on the control plane, off the host's network, and as a service account of its own namespace"
    )]
    Unproxied,
    #[error("its test was not begun, since another scenario ended the run")]
    Unadmitted,
    #[error(transparent)]
    Preload(#[from] workload::PreloadError),
    #[error(transparent)]
    Steps(#[from] steps::Error),
    #[error(transparent)]
    Plan(#[from] Box<quorate_plan::Error>),
    #[error(transparent)]
    Owned(#[from] owned::Error),
    #[error(transparent)]
    Provision(#[from] provision::Error),
    #[error(transparent)]
    Operator(#[from] install::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Api(#[from] k8s::Error),
    #[error(transparent)]
    Tool(#[from] crate::util::tool::Error),
}

/// What a scenario has started. It lives outside the scenario's future, which an interruption drops.
struct Started {
    observers: TaskGroup,
    audit: Option<Audit>,
    clients: Option<Arc<Clients>>,
    admitted: Option<OwnedSemaphorePermit>,
}

/// Runs a scenario into `recorder`. Returns its cluster, in which faults may still be held, and its room on the machine.
pub(super) async fn run(
    plan: &Plan,
    options: &Options,
    recorder: &Arc<Recorder>,
    shared: &Shared,
    job: &mut Job,
) -> (Option<Cluster>, Option<OwnedSemaphorePermit>) {
    let observers = TaskGroup::new(Arc::clone(recorder));
    let mut started = Started { observers, audit: None, clients: None, admitted: None };
    tokio::select! {
        result = AssertUnwindSafe(Box::pin(stages(plan, options, shared, job, &mut started))).catch_unwind() => match result {
            Ok(Ok(())) => {}
            Ok(Err(harness_error)) => recorder.harness_error(harness_error),
            Err(_) => recorder.harness_error("the harness panicked"),
        },
        () = options.interrupt.raised() => {}
        () = recorder.unwritable() => {}
    }

    if let Some(clients) = &started.clients {
        clients.abandon().await;
    }
    started.observers.stop().await;
    let Some(audit) = started.audit else { return (None, None) };
    if let Err(error) = audit.save(recorder).await {
        recorder.harness_error(format!("cannot save the audit log: {error}"));
    }
    (Some(audit.cluster), started.admitted)
}

async fn stages(
    plan: &Plan,
    options: &Options,
    shared: &Shared,
    job: &mut Job,
    started: &mut Started,
) -> Result<(), Error> {
    let recorder = Arc::clone(&started.observers.recorder);
    let env = setup::prepare(plan, options, &recorder, shared, job).await?;
    started.audit = Some(Audit::start(&env.cluster, &env.namespace).await?);
    let api_proxy = match env.first.profile.operator_namespace().filter(|_| options.extras(plan).api_proxy) {
        Some(operator) => Some(
            ApiProxy::connect(&started.observers, &env.cluster, &env.namespace, operator)
                .await
                .map_err(Error::ApiProxy)?,
        ),
        None => None,
    };
    let (registry, service) = setup::store(plan, &env, &started.observers).await?;
    if api_proxy.as_ref().is_some_and(|it| !it.has_seen_a_write()) {
        return Err(Error::Unproxied);
    }

    let admitted = shared.admission.admit(estimate::load(plan), &recorder).await;
    started.admitted = Some(admitted.ok_or(Error::Unadmitted)?);
    if shared.creations.is_some() {
        Priority::Normal.give(env.cluster.nodes()).await;
    }
    // It may have lost a leader while it gave way.
    if !recorder.wait_until(env.first.profile.ready_timeout, is_healthy).await {
        return Err(Error::NeverHealthy(recorder.state(describe_readiness)));
    }

    let clients = started.clients.insert(Clients::new(&recorder, registry.clone(), service));
    load(plan, clients, &recorder).await?;
    let measure = async || {
        if plan.scenario.needs.iter().any(|need| matches!(need, Need::Expansion(_))) {
            recorder.event(Event::Disks(
                observe::measure_disks(&env.cluster, &env.namespace, &env.first.profile.members).await?,
            ));
        }
        Ok::<(), Error>(())
    };
    measure().await?;
    run_steps(plan, options, &env, &recorder, (&registry, api_proxy.as_ref())).await?;
    let deadline = await_recovery(plan, &recorder).await;
    measure().await?;
    clients.stop().await;

    recorder.stage("reading each member's own copy");
    copies::read(&registry, &recorder).await;
    if options.reads_objects || plan.scenario.end_state.is_some() {
        end_state::read(plan, &env, &recorder, deadline).await?;
    }
    // The operator may have been restarted since set-up, from a tag that now means something else.
    Ok(env.next.as_ref().unwrap_or(&env.first).verify_operator(&env.cluster).await?)
}

/// Starts the clients, and makes sure that there is something to lose, and to compare with, before the first fault.
async fn load(plan: &Plan, clients: &Arc<Clients>, recorder: &Recorder) -> Result<(), Error> {
    clients.plant_sentinel().await.map_err(Error::NoWrite)?;
    if plan.scenario.preload > 0 {
        recorder.stage(format!("loading {} KiB", plan.scenario.preload.div_ceil(1024)));
        timeout(PRELOAD, clients.preload(plan.scenario.preload)).await.map_err(|_| Error::SlowPreload)??;
    }
    workload::start(clients, plan);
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
async fn run_steps(
    plan: &Plan,
    options: &Options,
    env: &TestEnvironment,
    recorder: &Recorder,
    observers: (&MemberRegistry, Option<&ApiProxy>),
) -> Result<(), steps::Error> {
    let (cluster, namespace, releases) = (&env.cluster, &env.namespace, (&env.first, env.next.as_ref()));
    let cx = RunContext::new(plan, releases, cluster, namespace, recorder, observers, options.seed);
    let runner = StepRunner { cx, pause_on_failure: options.pause_on_failure };
    let deadline = runner.cx.scaled_timeout(plan.scenario.deadline);
    let ended = timeout(deadline, runner.sequence(&plan.scenario.steps)).await;
    match ended.unwrap_or(Err(steps::Error::Deadline(deadline))) {
        Ok(()) => {}
        Err(harness_error) if options.pause_on_failure => return Err(harness_error),
        // The rest still runs: a step that cannot be taken is often the sign of a failure that it will show.
        Err(harness_error) => recorder.harness_error(harness_error),
    }
    runner.heal(|_| true).await
}

/// Waits until the checks of the recovery can be decided, one way or the other. Returns the deadline of the recovery.
async fn await_recovery(plan: &Plan, recorder: &Recorder) -> Nanos {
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
    // So must a brown-out, after the time that TCP may take to mend a link, and Kubernetes the Service's endpoints.
    let mending = Duration::from_nanos(recorder.state(State::time_to_reconnect))
        + Duration::from_millis(limits.status_lag_ms);
    let is_over =
        || (recorder.now() >= recorder.tally().last_poor.saturating_add(window(limits))).then_some(());
    recorder.until(mending + max_gap * 2, is_over).await;
    deadline
}

/// Whether one more write is acknowledged in time.
async fn await_write(recorder: &Recorder, within: Duration) -> bool {
    let before = recorder.tally().acknowledged;
    recorder.until(within, || (recorder.tally().acknowledged > before).then_some(())).await.is_some()
}
