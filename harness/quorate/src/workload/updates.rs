//! Keys that are written, updated and, two times in three, deleted. `updates` looks for the last change of each.

use std::sync::Arc;
use std::time::Duration;

use quorate_evidence::{Op, Purpose};
use quorate_plan::Plan;

use super::{Clients, Workload};

pub(super) const PREFIX: &str = "quorate/watched/updated/";
/// The first and the second value of each key. They are words, so that a search can find them.
pub const WORDS: [&str; 2] = ["early", "revised"];

const KEY_EVERY: Duration = Duration::from_millis(500);
/// For a store that cannot keep up with the usual pace.
const SLOW_KEY_EVERY: Duration = Duration::from_secs(2);

pub(super) struct Updates;

impl Workload for Updates {
    fn start(&self, clients: &Arc<Clients>, plan: &Plan) {
        let period = plan.profile.store.info().write_interval.map_or(KEY_EVERY, |_| SLOW_KEY_EVERY);
        clients.repeat(
            period,
            |clients, _, turn| async move { change(&clients, turn).await.unwrap_or_default() },
        );
    }
}

/// Each step goes to another member, and only if the last was acknowledged, so that their order is known.
async fn change(clients: &Clients, turn: usize) -> Option<()> {
    let (key, life) = (format!("{PREFIX}{turn:08}"), clients.life()?);
    let values = WORDS.map(Some).into_iter().chain((turn % 3 != 2).then_some(None));
    for (step, value) in values.enumerate() {
        let member = clients.serving(turn / 3 + turn + step, life)?;
        let mut operation = clients.begin(&member, if value.is_some() { Op::Put } else { Op::Delete }, &key);
        operation.value = value.map(str::to_owned);
        let call = match value {
            Some(word) => member.client.put(key.clone(), word.into()),
            None => member.client.delete(key.clone()),
        };
        clients.perform(operation, Purpose::Updated, call).await.ok()?;
    }
    Some(())
}
