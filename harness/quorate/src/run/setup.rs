//! From a plan to a healthy store with observers on it. Nothing that goes wrong here is the store's failure.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};

use quorate_evidence::{Environment, Event, PodRef};
use quorate_judge::State;
use quorate_plan::{Plan, Subject};
use serde_json::json;

use super::images::{AGENT, DISK_TOOLS};
use super::scenario::Error;
use super::states::{describe_readiness, is_healthy};
use super::{Options, Session};
use crate::api::{self, Locator};
use crate::cluster::{Cluster, SCENARIO_LABEL, Wanted};
use crate::image::Image;
use crate::observe::{self, Crew, Roster};
use crate::operator::{self, Running};
use crate::recorder::Recorder;
use crate::store::{self, Route, Tls};
use crate::workload::ServiceRoute;

/// A store's members may crash a few times while they wait for each other.
const STORE_RESTARTS: i32 = 3;

/// A cluster with the operator in it, and what is to be deployed there.
pub(super) struct Site {
    pub cluster: Cluster,
    pub namespace: String,
    /// The release that is installed at the start.
    pub first: Release,
    /// The release that an upgrade leads to.
    pub next: Option<Release>,
    environment: Environment,
}

/// A profile with one set of values.
pub(super) struct Release {
    pub subject: Subject,
    /// By role.
    images: BTreeMap<String, Image>,
}

impl Release {
    async fn of(
        plan: &Plan,
        namespace: &str,
        options: &Options,
        recorder: &Recorder,
        session: &mut Session,
    ) -> Result<Self, Error> {
        let mut images = BTreeMap::new();
        for (role, source) in &plan.images {
            images.insert(role.clone(), session.images.get(source, options, recorder).await?);
        }
        let names = images.iter().map(|(role, image)| (role.clone(), image.name.clone())).collect();
        Ok(Self { subject: plan.render(namespace, &names).map_err(Box::new)?, images })
    }

    pub fn store_image(&self) -> Option<String> {
        self.images.get("store").map(Image::reference)
    }
}

/// Whether the scenario names one of the classes of quorate's own volume driver.
pub(super) fn needs_disks(plan: &Plan) -> bool {
    plan.scenario.class.as_deref().is_some_and(|class| quorate_agent::csi::CLASSES.contains(&class))
}

pub(super) async fn site(
    plan: &Plan,
    options: &Options,
    recorder: &Recorder,
    session: &mut Session,
) -> Result<Site, Error> {
    recorder.stage("preparing images");

    let agent = session.images.get(AGENT, options, recorder).await?;
    let disk_tools = match needs_disks(plan) || options.with_disks {
        true => Some(session.images.get(DISK_TOOLS, options, recorder).await?),
        false => None,
    };
    let namespace = format!("quorate-{:.6}", crate::random_token());
    let tested = Release::of(plan, &namespace, options, recorder, session).await?;
    let mut images = tested.images.clone();
    let (first, next) = match plan.earlier() {
        Some(earlier) => (Release::of(earlier, &namespace, options, recorder, session).await?, Some(tested)),
        None => (tested, None),
    };
    for (role, earlier) in &first.images {
        match images.get(role) {
            Some(later) if later.id == earlier.id && later.name == earlier.name => {}
            Some(later) if later.name == earlier.name => return Err(Error::SameName(later.reference())),
            _ => drop(images.insert(format!("earlier-{role}"), earlier.clone())),
        }
    }

    let mut environment = Environment::default();
    environment.namespace.clone_from(&namespace);
    let roles = images.iter().map(|(role, image)| (role.as_str(), image)).chain([("agent", &agent)]);
    let recorded = |image: &Image| quorate_evidence::Image { name: image.reference(), id: image.id.clone() };
    environment.images = roles.map(|(role, image)| (role.to_owned(), recorded(image))).collect();
    recorder.event(Event::Environment(environment.clone()));

    let (cluster, reused) = if let Some(context) = &options.context {
        environment.images.remove("operator");
        recorder.event(Event::Note(
            "the operator is the one that the cluster has: nothing was installed".to_owned(),
        ));
        recorder.stage(format!("starting a relay in the cluster of {context}"));
        (session.pool.attach(context, &agent, &namespace).await?, false)
    } else {
        let node_image =
            session.images.node(options.node_image.as_deref(), &|text| recorder.stage(text)).await?;
        environment.images.insert("node".to_owned(), node_image.clone());
        recorder.event(Event::Environment(environment.clone()));

        let wanted = Wanted {
            kind_file: &plan.scenario.cluster,
            timings: options.timings(plan),
            profile: &plan.profile.name,
            node_image: &node_image,
            agent: &agent,
            disk_tools: disk_tools.as_ref(),
            images: &images,
            install: &first.subject.install,
        };
        session.pool.acquire(&wanted, recorder).await?
    };
    crate::secrets::add(&cluster.facts.relay_token);
    environment.cluster.clone_from(&cluster.name);
    environment.reused = reused;
    environment.timings.clone_from(&cluster.facts.timings);
    environment.versions.clone_from(&cluster.facts.versions);
    recorder.event(Event::Environment(environment.clone()));
    Ok(Site { cluster, namespace, first, next, environment })
}

/// Deploys the store, and returns once its members themselves say that they are healthy.
pub(super) async fn store(
    plan: &Plan,
    site: &Site,
    observers: &Crew,
) -> Result<(Roster, ServiceRoute), Error> {
    let Site { cluster, first: Release { subject, .. }, namespace, .. } = site;
    let (client, recorder) = (&cluster.client, &*observers.recorder);
    verify_operator(cluster, &site.first).await?;
    for object in subject.extras.iter().chain([&subject.resource]) {
        cluster.require_inside(&Locator::of(object, namespace), namespace).await?;
    }
    let (has, needs) = (cluster.workers.len(), plan.scenario.cluster.workers as usize);
    if has != needs && plan.scenario.counts_on_its_workers() {
        return Err(Error::OtherShape { has, needs });
    }

    recorder.stage(format!("deploying {} members in the namespace {namespace}", plan.members));
    let labels = json!({SCENARIO_LABEL: plan.scenario.name});
    api::apply(
        client,
        &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}}),
        "",
    )
    .await?;
    observe::watch_cluster(observers, cluster, namespace, subject.members.clone());
    observe::watch_pulse(observers, client, namespace);
    observe::watch_timers(observers, cluster);
    observe::heartbeat(observers, cluster.relay.clone());
    observe::watch_resource(observers, client, &Locator::of(&subject.resource, namespace)).await?;

    let watched: BTreeSet<String> =
        cluster.facts.operator_namespaces.iter().chain([namespace]).cloned().collect();
    let deploy = async {
        operator::deploy(client, subject, namespace).await?;
        operator::credentials(client, subject, namespace).await
    };
    let credentials =
        operator::unless_doomed(client, &watched, STORE_RESTARTS, deploy).await.map_err(|error| {
            let pods = recorder.state(|state| {
                state
                    .pods()
                    .filter_map(|pod| Some(format!("; {}: {}", pod.name, pod.problem.as_ref()?)))
                    .collect()
            });
            match error {
                operator::Error::Api(cause @ api::Error::NotReady { .. }) => Error::NotReady(cause, pods),
                other => other.into(),
            }
        })?;

    let tls = credentials.tls.as_ref().map(Tls::new).transpose()?;
    let (connect, relay, port) =
        (store::client(plan.profile.store)?, cluster.relay.clone(), subject.members.port);
    let logs_in = credentials.login.is_some();
    let reach = move |pod: &str, address: SocketAddr, tls: Option<Tls>| {
        connect(Route { relay: relay.clone(), address, pod: pod.to_owned(), tls }, credentials.login.clone())
    };
    let roster = observe::watch_members(observers, {
        let (reach, tls) = (reach.clone(), tls.clone());
        move |pod: &PodRef, ip: IpAddr| reach(&pod.name, SocketAddr::new(ip, port), tls.clone())
    });
    let healthy =
        async { Ok(recorder.wait_for(subject.ready_timeout, |state| is_healthy(state).then_some(())).await) };
    operator::unless_doomed(client, &watched, STORE_RESTARTS, healthy)
        .await?
        .ok_or_else(|| Error::NeverHealthy(recorder.state(describe_readiness)))?;
    verify_store(plan, site, recorder).await?;
    if let Some(class) = &plan.scenario.class {
        let on_class =
            |state: &State| state.claims().filter(|claim| claim.class.as_ref() == Some(class)).count();
        if recorder.state(on_class) < plan.members as usize {
            return Err(Error::WrongClass(class.clone()));
        }
    }
    if plan.scenario.disturbs_nodes() {
        observe::watch_controller(observers, cluster);
    }
    let service = observe::watch_service(observers, client, &subject.members, namespace).await?;
    let (name, tls) = (service.name.clone(), tls.map(Tls::for_any_member));
    let client = Box::new(move || reach(&service.name, *service.address.borrow(), tls.clone()));
    Ok((roster, ServiceRoute { name, logs_in, client }))
}

pub(super) async fn verify_operator(cluster: &Cluster, release: &Release) -> Result<(), operator::Error> {
    let Some(asked) = release.images.get("operator").filter(|_| cluster.is_own()) else { return Ok(()) };
    let running = operator::running_images(&cluster.client, &cluster.facts.operator_namespaces, "").await?;
    operator::verify_image("operator", asked, &running, |_| false)
}

/// Records the image that the members run, and holds it to the one asked for.
async fn verify_store(plan: &Plan, site: &Site, recorder: &Recorder) -> Result<(), Error> {
    let members = &site.first.subject.members;
    let selector: Vec<String> =
        members.selector.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let running = operator::running_images(
        &site.cluster.client,
        std::slice::from_ref(&site.namespace),
        &selector.join(","),
    )
    .await?;
    let is_store = |it: &Running| it.container == members.container;
    let found = running
        .iter()
        .find(|it| is_store(it) && !it.id.is_empty())
        .ok_or_else(|| Error::NoContainer(members.container.clone()))?;

    match site.first.images.get("store").filter(|_| site.cluster.is_own()) {
        // The user's own resource names its own image.
        Some(asked) if !plan.has_own_resource() || found.name == asked.reference() => {
            Ok(operator::verify_image("store", asked, &running, is_store)?)
        }
        _ => {
            let mut environment = site.environment.clone();
            environment.images.insert(
                "store".to_owned(),
                quorate_evidence::Image { name: found.name.clone(), id: found.id.clone() },
            );
            recorder.event(Event::Environment(environment));
            Ok(())
        }
    }
}
