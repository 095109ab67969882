//! A scenario and a profile, joined.

use std::collections::BTreeMap;
use std::path::Path;

use quorate_evidence::{Check, Claims, Limits, Planned};

use crate::profile::{Renderer, Store};
use crate::resource::OwnResource;
use crate::{
    Action, Error, Expand, ImageName, Mode, Profile, Route, Scenario, Storage, StoreKind, Subject, Trait,
    secrecy,
};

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
    pub claims: Claims,
    /// Why the scenario does not apply to the profile, if it does not.
    pub skipped: Option<String>,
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

const NO_EARLIER: &str = "no release to upgrade from was given with `--from`";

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
        let (traits, claims) = renderer.promises()?;
        let mut secret_values = profile.values.secrets(set);
        let mut store = Store::trial(scenario.members, profile.storage_near(scenario.storage));
        (store.class, store.volume, store.quota) = (scenario.class.clone(), scenario.volume, scenario.quota);
        let template = renderer.trial(&store)?;
        if profile.store == StoreKind::Typesense && template.members.nodes.is_none() {
            return Err(Error::new(
                &profile.name,
                "Typesense lists no members, so `members.nodes` must name its nodes list",
            ));
        }
        let lack = match lacking(scenario, &traits, &template) {
            None => lacking_room(scenario, &renderer, &store, &template)?,
            lack => lack,
        };
        let mut skipped = lack.map(|lack| format!("{} {lack}", profile.name));
        let own = resource.map(|path| OwnResource::read(path, &template, scenario.members)).transpose()?;
        if let Some(own) = &own {
            (store.name, store.members) = (own.name().to_owned(), own.members);
            own.collect_secrets(&mut secret_values);
            skipped = skipped.or_else(|| own.lacks_room(scenario));
            if skipped.is_none() {
                let note = format!("given the size of {} in `--resource`", own.members);
                scenario.check_size(own.members).map_err(|error| error.noting(&note))?;
            }
            renderer.trial(&store)?;
        }
        secrecy::tidy(&mut secret_values);
        if let Some(longest) = profile.longest_name.filter(|longest| store.name.len() > *longest) {
            let cause = format!(
                "the name `{}` has {} characters, but {} takes at most {longest}",
                store.name,
                store.name.len(),
                profile.name
            );
            return Err(Error::new(
                resource.map(|path| path.display().to_string()).unwrap_or_default(),
                cause,
            ));
        }
        let mut checks = scenario.checks.planned(&profile.checks);
        for planned in checks
            .iter_mut()
            .filter(|it| it.check == Check::Linearizable && !profile.store.has_consensus_reads())
        {
            planned.waived = Some("this store's reads may be stale".to_owned());
        }
        let upgrades = scenario.does(|action| matches!(action, Action::Upgrade(_)));
        Ok(Self {
            scenario: scenario.fitted_to(store.members),
            profile: profile.clone(),
            members: store.members,
            checks,
            limits: scenario.checks.apply(profile.checks.apply(Limits::default())),
            claims,
            skipped: skipped.or_else(|| upgrades.then(|| NO_EARLIER.to_owned())),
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
                return Err(Error::new(
                    "",
                    "it gives the same release as `--set`, so there is nothing to upgrade",
                ));
            }
            Ok(Self { images: renderer.images()?, renderer, ..self.clone() })
        };
        let earlier =
            read().map_err(|error: Error| error.about_flag("--from").redact(&self.secret_values))?;
        if self.skipped.take_if(|reason| reason == NO_EARLIER).is_some() {
            self.earlier = Some(Box::new(earlier));
        }
        Ok(self)
    }

    /// The plan for the release that is installed first, if the scenario upgrades.
    pub fn earlier(&self) -> Option<&Self> {
        self.earlier.as_deref()
    }

    /// Whether the user's own resource stands in for the profile's.
    pub fn has_own_resource(&self) -> bool {
        self.own.is_some()
    }

    /// How the `number`th expansion of a store in `namespace` is carried out, if the profile can.
    pub fn route(&self, namespace: &str, expand: &Expand, number: u32) -> Result<Option<Route>, Error> {
        let store = Store { namespace: namespace.to_owned(), ..self.store.clone() };
        let route = self.renderer.route(&store, (expand.size, expand.mode), number);
        route.map_err(|error| error.redact(&self.secret_values))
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

/// What the profile lacks for the scenario, by its `needs` or by its steps.
fn lacking(scenario: &Scenario, traits: &[Trait], subject: &Subject) -> Option<&'static str> {
    let scales = scenario.does(|action| matches!(action, Action::Scale(_))).then_some(Trait::Scale);
    let mut needs = scenario.needs.iter().copied().chain([scenario.storage.into()]).chain(scales);
    let lack = needs.find(|need| !traits.contains(need)).map(|need| match need {
        Trait::Persistent => "cannot keep data on persistent volumes",
        Trait::Memory => "cannot keep data in memory",
        Trait::Budget => "does not promise a disruption budget",
        Trait::OneAtATime => "does not promise to give up one voter at a time",
        Trait::Repair => "does not promise to replace a member that has lost its data",
        Trait::Recovery => "does not promise to recover a lost quorum",
        Trait::BudgetFree => "does not promise to do without a disruption budget",
        Trait::ZoneSpread => "does not promise to spread its members over zones",
        Trait::Scale => "cannot scale",
    });
    let fields = [
        (scales.is_some(), &subject.size_field, "has no `size-field`"),
        (
            scenario.does(|it| matches!(it, Action::Rollout(_))),
            &subject.rollout_field,
            "has no `rollout-field`",
        ),
        (
            scenario.does(|it| matches!(it, Action::DataWipe(_) | Action::Expand(_) | Action::Fill(_))),
            &subject.members.data,
            "has no `members.data`",
        ),
    ];
    let kills_operator = scenario.does(|it| matches!(it, Action::OperatorKill(_)));
    lack.or_else(|| fields.into_iter().find(|(needed, field, _)| *needed && field.is_none()).map(|it| it.2))
        .or((kills_operator && subject.install.is_empty()).then_some("installs no operator"))
}

/// What the profile lacks for the scenario's volumes and quota. A variable counts as used if it changes the objects.
fn lacking_room(
    scenario: &Scenario,
    renderer: &Renderer,
    store: &Store,
    subject: &Subject,
) -> Result<Option<&'static str>, Error> {
    let ignores = |other: Store| {
        renderer
            .trial(&other)
            .map(|other| other.resource == subject.resource && other.extras == subject.extras)
    };
    if store.class.is_some() && ignores(Store { class: None, ..store.clone() })? {
        return Ok(Some("does not use `volume.class`"));
    } else if store.class.is_some() && ignores(Store { volume: store.volume * 2, ..store.clone() })? {
        return Ok(Some("does not use `volume.size`"));
    } else if store.quota.is_some() && ignores(Store { quota: None, ..store.clone() })? {
        return Ok(Some("does not use `quota`"));
    } else if !scenario.expands() {
        return Ok(None);
    }
    let offline = scenario.does(|it| matches!(it, Action::Expand(Expand { mode: Mode::Offline, .. })));
    let mode = if offline { Mode::Offline } else { Mode::Online };
    Ok(match renderer.route(store, (store.volume * 2, mode), 1)? {
        None if offline => Some("has no `expand` that works offline"),
        None => Some("has no `expand`"),
        Some(Route::Claims) if offline => Some("cannot stop its members for an expansion"),
        Some(Route::Claims | Route::Direct) if scenario.storage == Storage::Memory => {
            Some("takes no request to expand")
        }
        Some(_) => None,
    })
}
