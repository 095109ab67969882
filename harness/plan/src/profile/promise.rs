//! The `promises` and `status` sections: what an operator is held to. They may depend on its values.

use quorate_evidence::Promises;
use serde::Deserialize;

use crate::scalars::Words;
use crate::yaml::{Document, YamlPath};
use crate::{Error, ProfileFeature};

pub(super) const SECTIONS: [&str; 2] = ["promises", "status"];

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Promise {
    Budget,
    OneAtATime,
    Repair,
    Recovery,
    BudgetFree,
    ZoneSpread,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sections {
    promises: Vec<Promise>,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Status {
    ready_members: Option<String>,
    available: Option<Words>,
    gate: Option<Words>,
}

pub(super) fn read(document: &Document) -> Result<(Vec<ProfileFeature>, Promises), Error> {
    let Sections { promises, status } = document.decode()?;
    let mut promised = Promises::default();
    promised.budget = promises.contains(&Promise::Budget);
    promised.one_at_a_time = promises.contains(&Promise::OneAtATime);
    promised.recovery = promises.contains(&Promise::Recovery);
    promised.budget_free = promises.contains(&Promise::BudgetFree);
    promised.zone_spread = promises.contains(&Promise::ZoneSpread);
    promised.gate = status.gate.map(|name| name.0);
    promised.available = status.available.map(|name| name.0);
    if let Some(pointer) = status.ready_members {
        let Some(inside) = pointer.strip_prefix("/status").filter(|rest| rest.starts_with('/')) else {
            let cause = "expected a JSON pointer into the status, such as /status/readyMembers";
            return Err(document.explain(YamlPath::ROOT.key("status").key("ready-members").error(cause)));
        };
        promised.ready_members = Some(inside.to_owned());
    }
    let traits = promises.into_iter().map(|promise| match promise {
        Promise::Budget => ProfileFeature::Budget,
        Promise::OneAtATime => ProfileFeature::OneAtATime,
        Promise::Repair => ProfileFeature::Repair,
        Promise::BudgetFree => ProfileFeature::BudgetFree,
        Promise::Recovery => ProfileFeature::Recovery,
        Promise::ZoneSpread => ProfileFeature::ZoneSpread,
    });
    Ok((traits.collect(), promised))
}
