//! What takes a Docker engine or a kubeconfig, and outlives a scenario.

use std::collections::BTreeMap;
use std::path::PathBuf;

use quorate_plan::{Install, Plan};
use tokio::sync::{Mutex, OnceCell, Semaphore};

use super::jobs::Admission;
use super::{Jobs, Options, notice};
use crate::cluster::how_to_reach;
use crate::image::{Agent, Announce, Image};
use crate::provision::{AGENT, Backend, Error, NodeSpec, Nodes, Pool};
use crate::util::owned::{Home, OwnedResources};

pub(super) struct Session {
    pub backend: Box<dyn Backend>,
    pub home: Home,
    scratch: OwnedResources,
    agent: Agent,
    /// By source. Each is resolved once, so every scenario tests the same bytes. Whoever builds an image holds the lock,
    /// since recipes share the scratch folder.
    images: Mutex<BTreeMap<String, Image>>,
    /// By the JSON of the step.
    fingerprints: Mutex<BTreeMap<String, Option<String>>>,
}

impl Session {
    pub async fn open(options: &Options) -> Result<Self, Error> {
        let backend = options.backend();
        let home = backend.open(&options.agent).await?;
        Ok(Self {
            backend,
            scratch: home.reserve()?,
            home,
            agent: options.agent.clone(),
            images: Mutex::default(),
            fingerprints: Mutex::default(),
        })
    }

    pub async fn image(&self, source: &str, announce: Announce<'_>) -> Result<Image, Error> {
        let mut images = self.images.lock().await;
        if !images.contains_key(source) {
            let image = match (source, &self.agent) {
                (AGENT, Agent::Executable(program)) => self.backend.image_of(program, &self.scratch).await?,
                (AGENT, Agent::Image(name)) => self.backend.image(name, &self.scratch, announce).await?,
                _ => self.backend.image(source, &self.scratch, announce).await?,
            };
            images.insert(source.to_owned(), image);
        }
        Ok(images[source].clone())
    }

    pub async fn fingerprint(&self, step: &Install) -> Result<Option<String>, Error> {
        let (mut known, key) = (self.fingerprints.lock().await, serde_json::json!(step).to_string());
        if !known.contains_key(&key) {
            let fingerprint = crate::install::fingerprint(step, &self.scratch.dir).await?;
            known.insert(key.clone(), fingerprint);
        }
        Ok(known[&key].clone())
    }

    pub async fn nodes(
        &self,
        plan: &Plan,
        options: &Options,
        store: Option<&Image>,
        announce: Announce<'_>,
    ) -> Result<Nodes, Error> {
        let spec = NodeSpec {
            kind_file: &plan.scenario.cluster,
            kubernetes: options.kubernetes.first().copied(),
            needs_dbus: options.extras(plan).dbus,
            store,
        };
        let _building = self.images.lock().await;
        self.backend.nodes(&spec, &self.scratch, announce).await
    }
}

/// What the jobs have in common.
pub(super) struct Shared {
    /// Opened by the first scenario that is not skipped, so that its failure is that scenario's error.
    session: OnceCell<Session>,
    pub admission: Admission,
    /// The permits to create a cluster, if there are several jobs.
    pub creations: Option<Semaphore>,
}

impl Shared {
    pub fn new(jobs: Jobs) -> Self {
        let creations = (jobs.count > 1).then(|| Semaphore::new(jobs.creations()));
        Self { session: OnceCell::new(), admission: Admission::new(jobs), creations }
    }

    /// For the number of jobs, which is chosen once the machine is rid of an earlier attempt's clusters.
    pub fn with(self, jobs: Jobs) -> Self {
        Self { session: self.session, ..Self::new(jobs) }
    }

    pub async fn session(&self, options: &Options) -> Result<&Session, Error> {
        self.session.get_or_try_init(|| Session::open(options)).await
    }

    pub async fn close(self, options: &Options) {
        if let Some(session) = self.session.get() {
            tell_of_clean_up(session.scratch.remove().await.map_err(Error::from), options);
        }
    }
}

/// One job's own clusters.
#[derive(Default)]
pub(crate) struct Job(Option<Pool>);

impl Job {
    pub(super) fn pool(&mut self, session: &Session, options: &Options) -> &mut Pool {
        self.0.get_or_insert_with(|| Pool::new(session.home.clone(), options.keep))
    }

    pub(super) fn kubeconfig(&self) -> Option<PathBuf> {
        self.0.as_ref()?.kubeconfig()
    }

    pub(super) async fn close(self, options: &Options) {
        let Some(mut pool) = self.0 else { return };
        tell_of_clean_up(pool.release().await, options);
        pool.owed.iter().for_each(|error| notice(options, &error.to_string()));
        for (name, kubeconfig) in &pool.kept {
            notice(options, &format!("kept the cluster {name}: {}", how_to_reach(kubeconfig)));
            notice(options, "a later run that matches it will use it, and `quorate clean` removes it");
        }
    }
}

fn tell_of_clean_up(result: Result<(), Error>, options: &Options) {
    if let Err(error) = result {
        notice(options, &format!("the clean-up failed, and `quorate clean` will finish it: {error}"));
    }
}
