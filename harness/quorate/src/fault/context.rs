//! What faults act on and report to.

use std::ops::Deref;
use std::sync::Mutex;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use quorate_agent::api_proxy::Fate;
use quorate_evidence::{Event, Request, Write};
use quorate_judge::State;
use quorate_plan::{ObjectRef, Plan, RenderedProfile, WritePattern};

use super::target::TargetPicker;
use super::{Error, no_target};
use crate::cluster::Cluster;
use crate::install::Release;
use crate::k8s::Locator;
use crate::observe::{ApiProxy, MemberRegistry};
use crate::record::Recorder;
use crate::store;
use crate::undo::Journal;
use crate::util::{lock, span};

pub struct RunContext<'a> {
    pub plan: &'a Plan,
    /// The release that set-up installed, and the one that an upgrade leads to.
    pub releases: (&'a Release, Option<&'a Release>),
    pub profile: &'a RenderedProfile,
    pub cluster: &'a Cluster,
    pub namespace: &'a str,
    pub recorder: &'a Recorder,
    pub registry: &'a MemberRegistry,
    pub(super) api_proxy: Option<&'a ApiProxy>,
    /// The last fault that changed the store's resource or image, and did not wait for the operator to follow.
    pub revised_by: Mutex<Option<u32>>,
    /// The last fault that took a backup.
    pub(super) backup: Mutex<Option<u32>>,
    pub(super) journal: Journal<'a>,
    pub(super) picker: TargetPicker,
    /// The step of each fault so far. A fault's number counts from 1.
    pub(super) steps: Mutex<Vec<String>>,
}

/// The same, for one step.
pub(super) struct StepContext<'a> {
    pub run: &'a RunContext<'a>,
    pub step: &'a str,
}

impl<'a> Deref for StepContext<'a> {
    type Target = RunContext<'a>;

    fn deref(&self) -> &Self::Target {
        self.run
    }
}

impl<'a> RunContext<'a> {
    pub fn new(
        plan: &'a Plan,
        releases: (&'a Release, Option<&'a Release>),
        cluster: &'a Cluster,
        namespace: &'a str,
        recorder: &'a Recorder,
        (registry, api_proxy): (&'a MemberRegistry, Option<&'a ApiProxy>),
        seed: u64,
    ) -> Self {
        let members = registry.clone();
        Self {
            plan,
            releases,
            profile: &releases.0.profile,
            cluster,
            namespace,
            recorder,
            registry,
            api_proxy,
            revised_by: Mutex::default(),
            backup: Mutex::default(),
            journal: Journal::of(cluster).with_members(Box::new(move || members.clients())),
            picker: TargetPicker::new(seed),
            steps: Mutex::default(),
        }
    }

    /// A wait at the operator's pace.
    pub fn scaled_timeout(&self, wait: Duration) -> Duration {
        wait.saturating_mul(self.plan.profile.patience)
    }

    /// Where an object in the store's namespace is, or for `None` the store's resource.
    pub fn locate(&self, object: Option<&ObjectRef>) -> Locator {
        match object {
            Some(it) => {
                let name = if it.name == "$store" { &self.profile.name } else { &it.name };
                Locator::new(&it.api_version, &it.kind, name, self.namespace)
            }
            None => Locator::of(&self.profile.resource, self.namespace),
        }
    }

    pub(super) fn pods(&self) -> Api<Pod> {
        Api::namespaced(self.cluster.client.clone(), self.namespace)
    }

    pub(super) fn api_proxy(&self) -> Result<&ApiProxy, Error> {
        self.api_proxy.ok_or_else(|| no_target("the API proxy", "the cluster has none"))
    }

    /// Waits for a write of the operator's, whose answer then has this fate.
    pub(super) async fn intercept(
        &self,
        pattern: &WritePattern,
        fate: Fate,
        within: Duration,
    ) -> Result<Write, Error> {
        let within = self.scaled_timeout(within);
        let write = tokio::time::timeout(within, self.api_proxy()?.trap(pattern, fate)).await;
        write
            .ok()
            .and_then(Result::ok)
            .ok_or_else(|| no_target(pattern, format!("the operator made none within {}", span(within))))
    }

    /// Waits until `seen` holds, or says what was not seen.
    pub(super) async fn see(
        &self,
        within: Duration,
        unseen: String,
        seen: impl Fn(&State) -> bool,
    ) -> Result<(), Error> {
        if self.recorder.wait_until(within, seen).await { Ok(()) } else { Err(Error::Unconfirmed(unseen)) }
    }

    /// Records how far the operator got with a change that the API server has stored. `reconciles` judges that.
    pub fn end_request(&self, fault: u32, what: &str, within: Duration, pending: usize) {
        self.recorder.event(Event::RequestEnded(Request {
            fault,
            what: what.to_owned(),
            timeout_ms: within.as_millis().try_into().unwrap_or(u64::MAX),
            pending: pending as u32,
            ..Request::default()
        }));
    }

    /// Undoes the held faults of the steps that `which` picks by their positions.
    pub async fn heal(&self, which: impl Fn(&str) -> bool) -> Result<(), Error> {
        self.picker.forget_choices();
        let picked =
            |id: u32| lock(&self.steps).get((id as usize).wrapping_sub(1)).is_some_and(|step| which(step));
        Ok(self.journal.heal(picked, |id| self.recorder.event(Event::FaultHealed(id))).await?)
    }

    /// What an administrator does about a full quota. It heals the fills that are held.
    pub async fn reclaim(&self, within: Duration) -> Result<(), Error> {
        store::reclaim(&self.registry.clients(), within).await?;
        self.journal.forget_fills()?.into_iter().for_each(|id| self.recorder.event(Event::FaultHealed(id)));
        Ok(())
    }
}
