//! Watches on the updated and the grouped keys, each on another member. `watches` judges what they deliver.

use std::sync::Arc;
use std::time::Duration;

use quorate_evidence::{Event, Watched};
use quorate_judge::State;
use quorate_plan::Plan;
use tokio::time::timeout;

use super::{Clients, Workload};
use crate::util::pace;

const PREFIX: &str = "quorate/watched/";
/// Then it moves on, so that no member that hangs can hold it, and resuming is tried all the time.
const WATCH_FOR: Duration = Duration::from_secs(1);
/// How much of a replay is kept. All of each would make the record grow with the square of the time.
const REPLAYED: usize = 10;

pub(super) struct Watches;

impl Workload for Watches {
    fn start(&self, clients: &Arc<Clients>, _: &Plan) {
        clients.tasks.spawn(follow(Arc::clone(clients)));
        clients.tasks.spawn(replay(Arc::clone(clients)));
    }
}

/// Resumes each time where the last watch ended.
async fn follow(clients: Arc<Clients>) {
    let (mut clock, mut life, mut next) = (pace(WATCH_FOR), 0, 1);
    for turn in 0.. {
        clock.tick().await;
        // A store that is made again has revisions of its own, and the changes that it brings back are old.
        if let Some(now) = clients.life().filter(|now| *now != life) {
            let Some(member) = clients.serving(turn, now) else { continue };
            let Ok(revision) = member.client.catch_up().await else { continue };
            (life, next) = (now, revision + 1);
        }
        let Some(watched) = watch(&clients, turn, life, next, usize::MAX).await else { continue };
        next =
            watched.deliveries.iter().map(|it| it.revision + 1).chain(watched.compacted).fold(next, i64::max);
    }
}

/// Starts again and again at the oldest revision that a compaction has left, of each member in turn.
async fn replay(clients: Arc<Clients>) {
    let mut clock = pace(WATCH_FOR);
    for turn in 0.. {
        clock.tick().await;
        if let Some((life, from)) = clients.life().zip(clients.tasks.recorder.state(State::compacted)) {
            watch(&clients, turn, life, from, REPLAYED).await;
        }
    }
}

async fn watch(clients: &Clients, turn: usize, life: u32, from: i64, most: usize) -> Option<Watched> {
    let (member, recorder) = (clients.serving(turn, life)?, &clients.tasks.recorder);
    let mut watched =
        Watched { pod: member.pod.clone(), opened_ns: recorder.now(), from, ..Watched::default() };
    drop(timeout(WATCH_FOR, member.client.extras().history?.watch(PREFIX, &mut watched)).await);
    // By whole revisions.
    if let Some(end) = watched.deliveries.get(most).map(|it| it.revision) {
        watched.deliveries.retain(|it| it.revision < end);
    }
    recorder.event(Event::Watched(watched.clone()));
    Some(watched)
}
