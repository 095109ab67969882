//! The `promises` and `status` sections: what an operator is held to. They may depend on its values.

use quorate_evidence::Claims;
use serde::Deserialize;

use crate::scalars::Words;
use crate::yaml::{At, Document};
use crate::{Error, Trait};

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

pub(super) fn read(document: &Document) -> Result<(Vec<Trait>, Claims), Error> {
    let Sections { promises, status } = document.decode()?;
    let mut claims = Claims::default();
    claims.budget = promises.contains(&Promise::Budget);
    claims.one_at_a_time = promises.contains(&Promise::OneAtATime);
    claims.recovery = promises.contains(&Promise::Recovery);
    claims.budget_free = promises.contains(&Promise::BudgetFree);
    claims.zone_spread = promises.contains(&Promise::ZoneSpread);
    claims.gate = status.gate.map(|name| name.0);
    claims.available = status.available.map(|name| name.0);
    if let Some(pointer) = status.ready_members {
        let Some(inside) = pointer.strip_prefix("/status").filter(|rest| rest.starts_with('/')) else {
            let cause = "expected a JSON pointer into the status, such as /status/readyMembers";
            return Err(document.explain(At::ROOT.key("status").key("ready-members").fault(cause)));
        };
        claims.ready_members = Some(inside.to_owned());
    }
    let traits = promises.into_iter().map(|promise| match promise {
        Promise::Budget => Trait::Budget,
        Promise::OneAtATime => Trait::OneAtATime,
        Promise::Repair => Trait::Repair,
        Promise::BudgetFree => Trait::BudgetFree,
        Promise::Recovery => Trait::Recovery,
        Promise::ZoneSpread => Trait::ZoneSpread,
    });
    Ok((traits.collect(), claims))
}
