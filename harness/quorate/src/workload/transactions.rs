//! Transactions that give one value to several keys, and reads of them all at once. `atomic` judges those.

use std::sync::Arc;
use std::time::Duration;

use quorate_evidence::{Op, Purpose};
use quorate_plan::Plan;

use super::{Clients, Workload};
use crate::observe::MemberHandle;

const TURN_EVERY: Duration = Duration::from_millis(400);

pub(super) struct Transactions;

impl Workload for Transactions {
    fn start(&self, clients: &Arc<Clients>, _: &Plan) {
        clients.repeat(TURN_EVERY, |clients, member, turn| async move {
            transact(&clients, &member, turn).await.unwrap_or_default();
        });
    }
}

/// It reads first, to see what has become of the last member's write before that is overwritten.
async fn transact(clients: &Clients, member: &MemberHandle, turn: usize) -> Option<()> {
    let (store, life) = (member.client.extras().transactions?, clients.life()?);
    let prefix = format!("quorate/watched/grouped/{life}/");
    let keys = || Vec::from_iter((0..Purpose::GROUP).map(|number| format!("{prefix}{number}")));
    clients
        .perform(clients.begin(member, Op::Get, &prefix), Purpose::Grouped, store.get_all(keys()))
        .await
        .ok()?;

    let (mut write, value) = (clients.begin(member, Op::Put, &prefix), format!("{}-t{turn}", clients.salt));
    write.value = Some(value.clone());
    clients.perform(write, Purpose::Grouped, store.put_all(keys(), value)).await.ok().map(drop)
}
