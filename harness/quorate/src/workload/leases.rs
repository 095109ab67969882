//! Keys under leases: one client keeps renewing its lease, and another lets each run out. `leases` judges their reads.

use std::sync::Arc;
use std::time::Duration;

use quorate_evidence::{Op, Purpose};
use quorate_plan::{Plan, Reads};

use super::{Clients, Workload};
use crate::util::pace;

const TURN_EVERY: Duration = Duration::from_secs(1);
const KEPT_TTL: Duration = Duration::from_secs(6);
const LEFT_TTL: Duration = Duration::from_secs(3);

pub(super) struct Leases;

impl Workload for Leases {
    fn start(&self, clients: &Arc<Clients>, _: &Plan) {
        for renews in [true, false] {
            let own = Arc::clone(clients);
            clients.tasks.spawn(async move {
                let mut clock = pace(TURN_EVERY);
                for number in 0.. {
                    clock.tick().await;
                    hold(&own, number, renews).await;
                }
            });
        }
    }
}

/// Writes a key under a new lease, and reads it until it is gone, or it can no longer be known to be kept.
async fn hold(clients: &Clients, number: usize, renews: bool) -> Option<()> {
    let (life, (name, ttl)) = (clients.life()?, if renews { ("kept", KEPT_TTL) } else { ("left", LEFT_TTL) });
    let (key, member) = (format!("quorate/leased/{name}-{number}"), clients.serving(number, life)?);
    // It begins before the grant, from which the lease's time counts.
    let (mut put, store) = (clients.begin(&member, Op::Put, &key), member.client.extras().leases?);
    let lease = store.grant(ttl).await.ok()?;
    (put.value, put.ttl_ms) = (Some(clients.salt.clone()), lease.ttl.as_millis().try_into().ok());
    clients
        .perform(put, Purpose::Leased, store.put_under(lease, key.clone(), clients.salt.clone()))
        .await
        .ok()?;

    let (mut clock, mut renewed) = (pace(TURN_EVERY), tokio::time::Instant::now());
    for turn in number + 1.. {
        clock.tick().await;
        let is_over = clients.life() != Some(life) || (renews && renewed.elapsed() > lease.ttl / 2);
        let Some(member) = (!is_over).then(|| clients.serving(turn, life))? else { continue };
        let read = member.client.get(key.clone(), Reads::Consensus);
        if let Ok(reply) = clients.perform(clients.begin(&member, Op::Get, &key), Purpose::Leased, read).await
        {
            reply.value?;
        }
        let renewal = member.client.extras().leases?.renew(lease);
        if renews
            && clients
                .perform(clients.begin(&member, Op::Renew, &key), Purpose::Leased, renewal)
                .await
                .is_ok()
        {
            renewed = tokio::time::Instant::now();
        }
    }
    None
}
