//! A scenario and a profile, joined.

use std::collections::BTreeMap;
use std::path::Path;

use quorate_evidence::{Limits, Planned, Promises};
use serde_json::{Value, json};

use crate::action::{Expand, Need};
use crate::lacks::{lacking, lacking_room, lacking_scaling};
use crate::profile::{Renderer, Store};
use crate::resource::OwnResource;
use crate::{Error, ExpandMethod, ImageName, Label, Procedure, Profile, RenderedProfile, Scenario, secrecy};

/// One run, checked as far as is possible without a cluster.
#[derive(Clone)]
pub struct Plan {
    /// What to do.
    pub scenario: Scenario,
    /// What to do it to.
    pub profile: Profile,
    /// The declared size: that of the user's own resource, or else the scenario's.
    pub members: u32,
    /// Every check, in the order of reports, with its waiver.
    pub checks: Vec<Planned>,
    /// The checks' limits.
    pub limits: Limits,
    /// What the profile promises, and where its resource speaks of health.
    pub promises: Promises,
    /// What the profile or the user's resource lacks for the scenario.
    lack: Option<String>,
    /// For each role, `builtin:NAME`, an image reference, or the absolute path of an archive.
    pub images: BTreeMap<String, String>,
    /// Text that must never be printed, longest first.
    pub secret_values: Vec<String>,
    renderer: Renderer,
    store: Store,
    own: Option<OwnResource>,
    set: Vec<(String, String)>,
    earlier: Option<Box<Plan>>,
}

/// Leaves out all that may hold a secret.
impl std::fmt::Debug for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Plan")
            .field("scenario", &self.scenario.name)
            .field("profile", &self.profile.name)
            .field("members", &self.members)
            .field("checks", &self.checks)
            .field("limits", &self.limits)
            .field("skipped", &self.skipped())
            .finish_non_exhaustive()
    }
}

impl Plan {
    /// Joins a scenario and a profile. `set` overrides the profile's values, later over earlier, and
    /// `resource` is a file with the user's own resource.
    ///
    /// The profile is rendered on trial, so local manifests, charts and archives must exist by now.
    pub fn new(
        scenario: &Scenario,
        profile: &Profile,
        set: &[(String, String)],
        resource: Option<&Path>,
    ) -> Result<Self, Error> {
        let secrets = profile.values.secrets(set);
        Self::join(scenario, profile, set, resource).map_err(|error| error.redact(&secrets))
    }

    fn join(
        scenario: &Scenario,
        profile: &Profile,
        set: &[(String, String)],
        resource: Option<&Path>,
    ) -> Result<Self, Error> {
        let renderer = Renderer::new(profile, set)?;
        let (traits, promises) = renderer.promises()?;
        let mut secret_values = profile.values.secrets(set);
        let mut store = Store::trial(scenario.members, profile.storage_near(scenario.storage));
        (store.class, store.volume, store.quota) = (scenario.class.clone(), scenario.volume, scenario.quota);
        let template = renderer.trial(&store)?;
        if !profile.store.info().lists_members && template.members.nodes.is_none() {
            let cause =
                format!("{} lists no members, so `members.nodes` must name its nodes list", profile.store);
            return Err(Error::new(&profile.name, cause));
        }
        let (info, operations) =
            (profile.store.info(), renderer.operations(&store, &renderer.trial_images()?, (1, 1))?);
        let lack = match lacking(scenario, &traits, &template, &operations, info) {
            None => lacking_room(scenario, &renderer, &store, &template)?.map(str::to_owned),
            lack => lack,
        };
        let mut skipped = lack.map(|lack| format!("{} {lack}", profile.name));
        let own = resource.map(|path| OwnResource::read(path, &template, scenario.members)).transpose()?;
        if let Some(own) = &own {
            (store.name, store.members) = (own.name().to_owned(), own.members);
            own.collect_secrets(&mut secret_values);
            skipped = skipped.or_else(|| own.lacking(scenario)).or_else(|| {
                lacking_scaling(scenario, own.members, &traits).map(|lack| format!("{} {lack}", profile.name))
            });
            if skipped.is_none() {
                let note = format!("given the size of {} in `--resource`", own.members);
                scenario.check_size(own.members).map_err(|error| error.noting(&note))?;
            }
            renderer.trial(&store)?;
        }
        secrecy::tidy(&mut secret_values);
        if let Some(longest) = profile.longest_name.filter(|longest| store.name.len() > *longest) {
            let (name, length, operator) = (&store.name, store.name.len(), &profile.name);
            let cause =
                format!("the name `{name}` has {length} characters, but {operator} takes at most {longest}");
            return Err(Error::new(resource.unwrap_or(Path::new("")).display(), cause));
        }
        let mut checks = scenario.checks.planned(&profile.checks);
        for planned in &mut checks {
            planned.waived = info.waiver(planned.check).or(planned.waived.take());
        }
        Ok(Self {
            scenario: scenario.fitted_to(store.members),
            profile: profile.clone(),
            members: store.members,
            checks,
            limits: scenario.checks.apply(profile.checks.apply(Limits::default())),
            promises,
            lack: skipped,
            images: renderer.images()?,
            secret_values,
            renderer,
            store,
            own,
            set: set.to_vec(),
            earlier: None,
        })
    }

    /// Makes a scenario that upgrades start from another release: the one that `from` gives, on top of the values
    /// that were set. Other scenarios are left as they are.
    pub fn upgrading_from(mut self, from: &[(String, String)]) -> Result<Self, Error> {
        if from.is_empty() {
            return Ok(self);
        }
        let set = [self.set.as_slice(), from].concat();
        self.secret_values.extend(self.profile.values.secrets(&set));
        secrecy::tidy(&mut self.secret_values);
        let read = || {
            let renderer = Renderer::new(&self.profile, &set)?;
            renderer.trial(&self.store)?;
            if renderer.has_values_of(&self.renderer) {
                let cause = "it gives the same release as `--set`, so there is nothing to upgrade";
                return Err(Error::new("", cause));
            }
            Ok(Self { images: renderer.images()?, renderer, ..self.clone() })
        };
        let earlier =
            read().map_err(|error: Error| error.about_flag("--from").redact(&self.secret_values))?;
        if self.lack.is_none() && self.scenario.needs.contains(&Need::EarlierRelease) {
            self.earlier = Some(Box::new(earlier));
        }
        Ok(self)
    }

    /// Why the scenario does not apply, if it does not.
    pub fn skipped(&self) -> Option<&str> {
        let lacks_earlier = self.earlier.is_none() && self.scenario.needs.contains(&Need::EarlierRelease);
        self.lack.as_deref().or(lacks_earlier.then_some("no release to upgrade from was given with `--from`"))
    }

    /// The plan for the release that is installed first, if the scenario upgrades.
    pub fn earlier(&self) -> Option<&Self> {
        self.earlier.as_deref()
    }

    /// The content of its scenario, kind file and profile, without their comments. It may hold secrets.
    pub fn definition(&self) -> Value {
        json!([self.scenario.document.root, self.scenario.cluster.config, self.profile.document.root])
    }

    /// Whether the user's own resource stands in for the profile's.
    pub fn has_own_resource(&self) -> bool {
        self.own.is_some()
    }

    /// How the `number`th expansion of a store in `namespace` is carried out, if the profile can.
    pub fn expand_method(
        &self,
        namespace: &str,
        expand: &Expand,
        number: u32,
    ) -> Result<Option<ExpandMethod>, Error> {
        let store = Store { namespace: namespace.to_owned(), ..self.store.clone() };
        let route = self.renderer.expand_method(&store, (expand.size.0, expand.mode), number);
        route.map_err(|error| error.redact(&self.secret_values))
    }

    /// How an operation is carried out, if the profile has it. The `numbers` tell this turn from others, and which
    /// was the last backup.
    pub fn procedure(
        &self,
        name: Label,
        namespace: &str,
        images: &BTreeMap<String, ImageName>,
        numbers: (u32, u32),
    ) -> Result<Option<Procedure>, Error> {
        let store = Store { namespace: namespace.to_owned(), ..self.store.clone() };
        let all = self.renderer.operations(&store, images, numbers);
        Ok(all.map_err(|error| error.redact(&self.secret_values))?.remove(&name))
    }

    /// Renders the profile for a store in `namespace`. `images` names each role of [`Plan::images`].
    pub fn render(
        &self,
        namespace: &str,
        images: &BTreeMap<String, ImageName>,
    ) -> Result<RenderedProfile, Error> {
        let store = Store { namespace: namespace.to_owned(), ..self.store.clone() };
        let subject = self.renderer.subject(&store, images);
        let mut subject = subject.map_err(|error| error.redact(&self.secret_values))?;
        if let Some(own) = &self.own {
            own.apply_to(&mut subject, namespace);
        }
        Ok(subject)
    }
}
