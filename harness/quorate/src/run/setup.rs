//! From a plan to a healthy store with observers on it. Nothing that goes wrong here is the store's failure.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};

use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::{Api, ResourceExt};
use quorate_evidence::{Environment, Event, PodRef, PodView};
use quorate_judge::State;
use quorate_plan::Plan;
use quorate_plan::action::Need;
use serde_json::json;

use super::inputs::Inputs;
use super::scenario::Error;
use super::states::{describe_readiness, is_healthy};
use super::{Job, Options, Shared};
use crate::cluster::Cluster;
use crate::install::{self, Release, Running};
use crate::k8s::{self, Locator};
use crate::observe::{self, MemberRegistry};
use crate::provision::{self, ClusterSpec, SCENARIO_LABEL};
use crate::record::{Recorder, TaskGroup};
use crate::store::{self, Route, Tls};
use crate::workload::ServiceRoute;

/// A store's members may crash a few times while they wait for each other.
const STORE_RESTARTS: i32 = 3;

/// A cluster with the operator in it, and what is to be deployed there.
pub(super) struct TestEnvironment {
    pub cluster: Cluster,
    pub namespace: String,
    /// The release that is installed at the start.
    pub first: Release,
    /// The release that an upgrade leads to.
    pub next: Option<Release>,
    environment: Environment,
}

pub(super) async fn prepare(
    plan: &Plan,
    options: &Options,
    recorder: &Recorder,
    shared: &Shared,
    job: &mut Job,
) -> Result<TestEnvironment, Error> {
    let session = shared.session(options).await?;
    recorder.stage("preparing images");
    let inputs = Inputs::gather(plan, options, session, &|text| recorder.stage(text)).await?;
    recorder.event(Event::Environment(inputs.environment.clone()));
    let spec = ClusterSpec {
        kind_file: &plan.scenario.cluster,
        nodes: &inputs.nodes,
        timings: options.timings(plan),
        profile: &plan.profile.name,
        namespace: &inputs.namespace,
        agent: &inputs.agent,
        disk_tools: inputs.disk_tools.as_ref(),
        api_proxy: options.extras(plan).api_proxy,
        images: &inputs.images,
        install: &inputs.first.profile.install,
        contents: &inputs.contents,
        creations: shared.creations.as_ref(),
    };
    let (mut cluster, reused) = session.backend.provide(&spec, job.pool(session, options), recorder).await?;
    if plan.scenario.needs.contains(&Need::AgentOnWorkers) {
        provision::load_missing(&cluster.workers, &inputs.agent).await?;
    }
    cluster.facts.agent = inputs.agent.reference();
    let Inputs { namespace, first, next, mut environment, .. } = inputs;
    environment.reused = reused;
    crate::util::secrets::add(&cluster.facts.relay_token);
    environment.cluster.clone_from(&cluster.name);
    environment.timings.clone_from(&cluster.facts.timings);
    environment.versions.clone_from(&cluster.facts.versions);
    recorder.event(Event::Environment(environment.clone()));
    Ok(TestEnvironment { cluster, namespace, first, next, environment })
}

/// Deploys the store, and returns once its members themselves say that they are healthy.
pub(super) async fn store(
    plan: &Plan,
    env: &TestEnvironment,
    observers: &TaskGroup,
) -> Result<(MemberRegistry, ServiceRoute), Error> {
    let TestEnvironment { cluster, first: Release { profile, .. }, namespace, .. } = env;
    let (client, recorder) = (&cluster.client, &*observers.recorder);
    env.first.verify_operator(cluster).await?;
    for object in profile.extras.iter().chain([&profile.resource]) {
        cluster.require_inside(&Locator::of(object, namespace), namespace).await?;
    }
    let (has, needs) = (cluster.workers.len(), plan.scenario.cluster.workers as usize);
    if has != needs && plan.scenario.counts_on_its_workers() {
        return Err(Error::OtherShape { has, needs });
    }

    recorder.stage(format!("deploying {} members in the namespace {namespace}", plan.members));
    let metadata = json!({"name": namespace, "labels": {SCENARIO_LABEL: plan.scenario.name}});
    k8s::apply(client, &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}), "").await?;
    observe::watch_cluster(observers, cluster, namespace, profile.members.clone());
    observe::watch_pulse(observers, client, namespace);
    observe::watch_timers(observers, cluster);
    observe::heartbeat(observers, cluster.relay.clone());
    observe::watch_resource(observers, client, &Locator::of(&profile.resource, namespace)).await?;

    let watched: BTreeSet<String> =
        cluster.facts.operator_namespaces.iter().chain([namespace]).cloned().collect();
    let deploy = async {
        install::deploy(client, profile, namespace).await?;
        install::credentials(client, profile, namespace).await
    };
    let credentials =
        k8s::abort_on_pod_failure(client, &watched, STORE_RESTARTS, deploy).await.map_err(|error| {
            let problem = |pod: &PodView| Some(format!("; {}: {}", pod.name, pod.problem.as_ref()?));
            let pods = recorder.state(|state| state.pods().filter_map(problem).collect());
            match error {
                install::Error::Api(cause @ k8s::Error::NotReady { .. }) => Error::NotReady(cause, pods),
                other => other.into(),
            }
        })?;

    let secrets = Api::namespaced(client.clone(), namespace);
    let access = observe::watch_credentials(observers, secrets, profile.connect.clone(), credentials)?;
    let (connect, relay, port) =
        (store::client(plan.profile.store), cluster.relay.clone(), profile.members.port);
    let (logs_in, tls) = (access.login().is_some(), access.tls.clone());
    let reach = move |pod: &str, address: SocketAddr, tls: Option<Tls>| {
        connect(Route { relay: relay.clone(), address, pod: pod.to_owned(), tls }, access.login())
    };
    let registry = observe::watch_members(observers, {
        let (reach, tls) = (reach.clone(), tls.clone());
        move |pod: &PodRef, ip: IpAddr| reach(&pod.name, SocketAddr::new(ip, port), tls.clone())
    });
    let healthy = async { Ok::<_, Error>(recorder.wait_until(profile.ready_timeout, is_healthy).await) };
    if !k8s::abort_on_pod_failure(client, &watched, STORE_RESTARTS, healthy).await? {
        return Err(Error::NeverHealthy(
            recorder.state(describe_readiness) + &suspect_policies(env).await.unwrap_or_default(),
        ));
    }
    verify_store(plan, env, recorder).await?;
    if let Some(class) = &plan.scenario.class {
        let on_class =
            |state: &State| state.claims().filter(|claim| claim.class.as_ref() == Some(class)).count();
        if recorder.state(on_class) < plan.members as usize {
            return Err(Error::WrongClass(class.clone()));
        }
    }
    if plan.scenario.needs.contains(&Need::NodeController) {
        observe::watch_controller(observers, cluster);
    }
    let service =
        observe::watch_service(observers, client, &cluster.relay, &profile.members, namespace).await?;
    let (name, tls) = (service.name.clone(), tls.map(Tls::for_any_member));
    let client = Box::new(move || reach(&service.name, *service.address.borrow(), tls.clone()));
    Ok((registry, ServiceRoute { name, logs_in, client }))
}

/// A hint for members that never answer, if a NetworkPolicy may be why.
async fn suspect_policies(env: &TestEnvironment) -> Result<String, k8s::Error> {
    let policies = Api::<NetworkPolicy>::namespaced(env.cluster.client.clone(), &env.namespace);
    let names: Vec<String> =
        k8s::list(&policies, "network policies").await?.iter().map(ResourceExt::name_any).collect();
    Ok(match names.is_empty() {
        true => String::new(),
        false => format!(
            ". The NetworkPolicy {} may shut out quorate's clients, which come from outside the namespace",
            names.join(" or ")
        ),
    })
}

/// Records the image that the members run, and holds it to the one asked for.
async fn verify_store(plan: &Plan, env: &TestEnvironment, recorder: &Recorder) -> Result<(), Error> {
    let members = &env.first.profile.members;
    let selector: Vec<String> =
        members.selector.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let namespaces = std::slice::from_ref(&env.namespace);
    let running = install::running_images(&env.cluster.client, namespaces, &selector.join(",")).await?;
    let is_store = |it: &Running| it.container == members.container;
    let found = running.iter().find(|it| is_store(it) && !it.id.is_empty());
    let found = found.ok_or_else(|| Error::NoContainer(members.container.clone()))?;

    match env.first.images.get("store").filter(|_| env.cluster.is_own()) {
        // The user's own resource names its own image.
        Some(asked) if !plan.has_own_resource() || found.name == asked.reference() => {
            Ok(install::verify_image("store", asked, &running, is_store)?)
        }
        _ => {
            let mut environment = env.environment.clone();
            let image = quorate_evidence::Image { name: found.name.clone(), id: found.id.clone() };
            environment.images.insert("store".to_owned(), image);
            recorder.event(Event::Environment(environment));
            Ok(())
        }
    }
}
