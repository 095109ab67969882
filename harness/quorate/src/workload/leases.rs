//! Keys under leases: one client keeps renewing its lease, and another lets each run out. `leases` judges their reads.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use quorate_evidence::{Op, Outcome, Purpose};
use quorate_plan::{Plan, Reads};
use tokio::time::{Instant, timeout};

use super::{Clients, Workload};
use crate::store::Failure;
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
    let mut renewed = Instant::now();
    let (mut put, store) = (clients.begin(&member, Op::Put, &key), member.client.extras().leases?);
    let lease = store.grant(ttl).await.ok()?;
    (put.value, put.ttl_ms) = (Some(clients.salt.clone()), lease.ttl.as_millis().try_into().ok());
    clients
        .perform(put, Purpose::Leased, store.put_under(lease, key.clone(), clients.salt.clone()))
        .await
        .ok()?;

    let mut clock = pace(TURN_EVERY);
    for turn in number + 1.. {
        clock.tick().await;
        let is_over = clients.life() != Some(life) || (renews && renewed.elapsed() > lease.ttl / 2);
        let Some(member) = (!is_over).then(|| clients.serving(turn, life))? else { continue };
        // A member that hangs must not cost the lease, which is just then at risk.
        let read = timeout(TURN_EVERY, member.client.get(key.clone(), Reads::Consensus));
        let late = |_| Err(Failure { outcome: Outcome::Unknown, cause: "no answer in time".to_owned() });
        let read = read.map(|answer| answer.unwrap_or_else(late));
        if let Ok(reply) = clients.perform(clients.begin(&member, Op::Get, &key), Purpose::Leased, read).await
        {
            reply.value?;
        }
        if renews {
            let (asked, renewal) = (Instant::now(), member.client.extras().leases?.renew(lease));
            let answer =
                clients.perform(clients.begin(&member, Op::Renew, &key), Purpose::Leased, renewal).await;
            // As `leases` counts: from the start of one renewal to the end of the next.
            renewed = if answer.is_ok() && renewed.elapsed() < lease.ttl / 2 { asked } else { renewed };
        }
    }
    None
}
