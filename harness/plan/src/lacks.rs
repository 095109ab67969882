//! What a profile lacks of a scenario's needs.

use std::collections::BTreeMap;

use crate::action::{Mode, Need};
use crate::profile::{Renderer, Store};
use crate::{
    Error, ExpandMethod, Label, Procedure, ProfileFeature, RenderedProfile, Scenario, Storage, StoreInfo,
};

/// The first need that is not met, as a phrase that follows the profile's name.
pub fn lacking(
    scenario: &Scenario,
    features: &[ProfileFeature],
    profile: &RenderedProfile,
    operations: &BTreeMap<Label, Procedure>,
    store: StoreInfo,
) -> Option<String> {
    let lacking = |need: &Need| match need {
        Need::Operation(name) if !operations.contains_key(name) => Some(format!("has no operation `{name}`")),
        Need::Workload(kind) if !store.workloads.contains(kind) => {
            Some(format!("runs a store that has no {kind}"))
        }
        other => unmet(other, features, profile).map(str::to_owned),
    };
    scenario.needs.iter().find_map(lacking)
}

/// From another size than the scenario's own, a step may lead in the other direction.
pub fn lacking_scaling(
    scenario: &Scenario,
    members: u32,
    features: &[ProfileFeature],
) -> Option<&'static str> {
    scenario.scalings(members).into_iter().find(|it| !features.contains(it)).map(without)
}

fn unmet(need: &Need, features: &[ProfileFeature], profile: &RenderedProfile) -> Option<&'static str> {
    match need {
        Need::Tls => profile.connect.tls.is_none().then_some("has no `connect.tls`"),
        Need::Operation(_) | Need::Workload(_) => None,
        Need::Feature(feature) => (!features.contains(feature)).then(|| without(*feature)),
        Need::SizeField => profile.size_field.is_none().then_some("has no `size-field`"),
        Need::RolloutField => profile.rollout_field.is_none().then_some("has no `rollout-field`"),
        Need::DataFolder => profile.members.data.is_none().then_some("has no `members.data`"),
        Need::Operator => profile.install.is_empty().then_some("installs no operator"),
        // `lacking_room` has to render the profile again for this one.
        Need::Expansion(_) => None,
        // These are for the command line and the cluster to meet.
        Need::EarlierRelease
        | Need::OwnCluster
        | Need::ApiProxy
        | Need::Dbus
        | Need::AgentOnWorkers
        | Need::NoSpareWorker
        | Need::NodeController => None,
    }
}

fn without(feature: ProfileFeature) -> &'static str {
    match feature {
        ProfileFeature::Persistent => "cannot keep data on persistent volumes",
        ProfileFeature::Memory => "cannot keep data in memory",
        ProfileFeature::Budget => "does not promise a disruption budget",
        ProfileFeature::OneAtATime => "does not promise to give up one voter at a time",
        ProfileFeature::Repair => "does not promise to replace a member that has lost its data",
        ProfileFeature::Recovery => "does not promise to recover a lost quorum",
        ProfileFeature::BudgetFree => "does not promise to do without a disruption budget",
        ProfileFeature::ZoneSpread => "does not promise to spread its members over zones",
        ProfileFeature::Scale => "cannot scale down",
        ProfileFeature::ScaleUp => "cannot scale up",
        ProfileFeature::ScaleToZero => "cannot scale to zero",
    }
}

/// What the profile lacks for the scenario's volumes and quota. A variable counts as used if it changes the objects.
pub fn lacking_room(
    scenario: &Scenario,
    renderer: &Renderer,
    store: &Store,
    profile: &RenderedProfile,
) -> Result<Option<&'static str>, Error> {
    let ignores = |other: Store| {
        renderer
            .trial(&other)
            .map(|other| other.resource == profile.resource && other.extras == profile.extras)
    };
    if store.class.is_some() && ignores(Store { class: None, ..store.clone() })? {
        return Ok(Some("does not use `volume.class`"));
    } else if store.class.is_some() && ignores(Store { volume: store.volume * 2, ..store.clone() })? {
        return Ok(Some("does not use `volume.size`"));
    } else if store.quota.is_some() && ignores(Store { quota: None, ..store.clone() })? {
        return Ok(Some("does not use `quota`"));
    } else if !scenario.needs.iter().any(|need| matches!(need, Need::Expansion(_))) {
        return Ok(None);
    }
    let offline = scenario.needs.contains(&Need::Expansion(Mode::Offline));
    let mode = if offline { Mode::Offline } else { Mode::Online };
    Ok(match renderer.expand_method(store, (store.volume * 2, mode), 1)? {
        None if offline => Some("has no `expand` that works offline"),
        None => Some("has no `expand`"),
        Some(ExpandMethod::Claims) if offline => Some("cannot stop its members for an expansion"),
        Some(ExpandMethod::Claims | ExpandMethod::Direct) if scenario.storage == Storage::Memory => {
            Some("takes no request to expand")
        }
        Some(_) => None,
    })
}
