//! A scenario and a profile, joined.

use std::collections::BTreeMap;
use std::path::Path;

use quorate_evidence::{Limits, Planned};

use crate::profile::{Renderer, Store};
use crate::resource::OwnResource;
use crate::{Error, ImageName, Profile, Scenario, Subject, Trait, secrecy};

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
    /// Why the scenario does not apply to the profile, if it does not.
    pub skipped: Option<String>,
    /// For each role, `builtin:NAME`, an image reference, or the absolute path of an archive.
    pub images: BTreeMap<String, String>,
    /// Text that must never be printed, longest first.
    pub secret_values: Vec<String>,
    renderer: Renderer,
    store: Store,
    own: Option<OwnResource>,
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
            .field("skipped", &self.skipped)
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
        let skipped = lacking(scenario, profile);
        let mut secret_values = profile.values.secrets(set);
        let mut store = Store::trial(scenario.members, profile.storage_near(scenario.storage));
        let template = renderer.trial(&store)?;
        let own = resource.map(|path| OwnResource::read(path, &template, scenario.members)).transpose()?;
        if let Some(own) = &own {
            (store.name, store.members) = (own.name().to_owned(), own.members);
            own.collect_secrets(&mut secret_values);
            if skipped.is_none() {
                let note = format!("given the size of {} in `--resource`", own.members);
                scenario.check_size(own.members).map_err(|error| error.noting(&note))?;
            }
            renderer.trial(&store)?;
        }
        secrecy::tidy(&mut secret_values);
        Ok(Self {
            scenario: scenario.clone(),
            profile: profile.clone(),
            members: store.members,
            checks: scenario.checks.planned(&profile.checks),
            limits: scenario.checks.apply(profile.checks.apply(Limits::default())),
            skipped,
            images: renderer.images()?,
            secret_values,
            renderer,
            store,
            own,
        })
    }

    /// Whether the user's own resource stands in for the profile's.
    pub fn has_own_resource(&self) -> bool {
        self.own.is_some()
    }

    /// Renders the profile for a store in `namespace`. `images` names each role of [`Plan::images`].
    pub fn render(&self, namespace: &str, images: &BTreeMap<String, ImageName>) -> Result<Subject, Error> {
        let store = Store { namespace: namespace.to_owned(), ..self.store.clone() };
        let subject = self.renderer.subject(&store, images);
        let mut subject = subject.map_err(|error| error.redact(&self.secret_values))?;
        if let Some(own) = &self.own {
            own.apply_to(&mut subject);
        }
        Ok(subject)
    }
}

fn lacking(scenario: &Scenario, profile: &Profile) -> Option<String> {
    let mut needs = scenario.needs.iter().copied().chain([scenario.storage.into()]);
    let lack = match needs.find(|need| !profile.has(*need))? {
        Trait::Persistent => "cannot keep data on persistent volumes",
        Trait::Memory => "cannot keep data in memory",
        Trait::Budget => "does not promise a disruption budget",
    };
    Some(format!("{} {lack}", profile.name))
}
