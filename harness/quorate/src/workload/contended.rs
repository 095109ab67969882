//! Reads, writes and compare-and-swaps that race for a few keys. `linearizable` judges their history.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use quorate_evidence::{Op, Purpose};
use quorate_plan::{Plan, Reads};

use super::{Clients, Workload};
use crate::observe::MemberHandle;
use crate::store::fingerprint;
use crate::util::lock;

const CONTEND_EVERY: Duration = Duration::from_millis(50);
const CONTENDED_KEYS: usize = 4;

/// What each key was last seen to hold, which the next swap expects.
type Seen = Mutex<[Option<String>; CONTENDED_KEYS]>;

pub(super) struct Contended;

impl Workload for Contended {
    fn start(&self, clients: &Arc<Clients>, plan: &Plan) {
        let (seen, reads) = (Arc::<Seen>::default(), plan.scenario.reads);
        clients.repeat(CONTEND_EVERY, move |clients, member, turn| {
            let seen = Arc::clone(&seen);
            async move { contend(&clients, &member, turn, &seen, reads).await }
        });
    }
}

async fn contend(clients: &Clients, member: &MemberHandle, turn: usize, seen: &Seen, reads: Reads) {
    // At random, since any fixed cycle would fall into step with the members' turns.
    let index = rand::random_range(..CONTENDED_KEYS);
    let op = [Op::Get, Op::Get, Op::Put, Op::Cas][rand::random_range(..4_usize)];
    // A store that is made again may come back with older values.
    let number = clients.life().unwrap_or(0) as usize * CONTENDED_KEYS + index;
    let (key, value) = (format!("quorate/contended/{number}"), format!("{}-c{turn}", clients.salt));
    let mut operation = clients.begin(member, op, &key);
    operation.purpose = Purpose::Contended;
    operation.value = (op != Op::Get).then(|| value.clone());
    let call = match (op, member.client.extras().swap) {
        (Op::Put, _) => member.client.put(key, value.into()),
        (Op::Cas, Some(swap)) => {
            operation.expect.clone_from(&lock(seen)[index]);
            swap.cas(key, operation.expect.clone(), value)
        }
        (Op::Cas, None) | (Op::Delete | Op::Renew, _) => return,
        (Op::Get, _) => member.client.get(key, reads),
    };
    let answer = clients.answer(call).await;
    if let Ok(reply) = &answer {
        let found = reply.value.as_deref().map(fingerprint);
        operation.swapped = reply.swapped;
        lock(seen)[index] = match (op, reply.swapped) {
            (Op::Get, _) => {
                operation.value.clone_from(&found);
                found
            }
            (_, Some(false)) => {
                operation.found.clone_from(&found);
                found
            }
            _ => operation.value.clone(),
        };
    }
    clients.finish(operation, &answer);
}
