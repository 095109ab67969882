//! Asking each member for its own view, and the relay for its heartbeat.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use quorate_agent::relay::Relay;
use quorate_evidence::{Event, MemberView, PodRef, Sample};
use quorate_judge::State;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use crate::record::{Recorder, TaskGroup};
use crate::store::StoreClient;
use crate::util::{lock, pace};

const SAMPLE_EVERY: Duration = Duration::from_millis(200);
const HEARTBEAT_EVERY: Duration = Duration::from_millis(50);

/// A member pod that has an address, and its client.
#[derive(Clone)]
pub struct MemberHandle {
    /// Never given to another.
    pub number: u64,
    pub pod: PodRef,
    pub client: Arc<dyn StoreClient>,
}

impl MemberHandle {
    /// The member's own view. One that keeps no list of its peers gets that of the nodes list.
    pub async fn view(&self, recorder: &Recorder) -> Result<MemberView, String> {
        let mut view = self.client.view().await?;
        if view.voters.is_empty() {
            view.voters = recorder.state(State::listed_pods);
        }
        Ok(view)
    }
}

/// By pod and address, since a pod whose sandbox is made anew gets another address.
type Place = (PodRef, IpAddr);

/// The members that can be spoken to now.
#[derive(Clone, Default)]
pub struct MemberRegistry(Arc<Mutex<BTreeMap<Place, MemberHandle>>>);

impl MemberRegistry {
    pub fn members(&self) -> Vec<MemberHandle> {
        lock(&self.0).values().cloned().collect()
    }

    /// The name and the client of each.
    pub fn clients(&self) -> Vec<(String, Arc<dyn StoreClient>)> {
        self.members().into_iter().map(|member| (member.pod.name, member.client)).collect()
    }

    /// The members in turn.
    pub fn member(&self, turn: usize) -> Option<MemberHandle> {
        let members = lock(&self.0);
        members.values().nth(turn.checked_rem(members.len())?).cloned()
    }

    fn has(&self, place: &Place, number: u64) -> bool {
        lock(&self.0).get(place).is_some_and(|member| member.number == number)
    }
}

fn places(state: &State) -> Vec<Place> {
    // A pod that has finished still shows its address, which may be another's by now.
    let pods = state.member_pods().filter(|pod| !["Succeeded", "Failed"].contains(&pod.phase.as_str()));
    let place = |pod: &quorate_evidence::PodView| {
        Some((PodRef { name: pod.name.clone(), uid: pod.uid.clone() }, pod.ip.as_ref()?.parse().ok()?))
    };
    let mut places: Vec<Place> = pods.filter_map(place).collect();
    places.sort();
    places
}

/// Keeps a registry of the member pods, and samples each for as long as it is in it.
pub fn watch_members(
    tasks: &TaskGroup,
    connect: impl Fn(&PodRef, IpAddr) -> Arc<dyn StoreClient> + Send + 'static,
) -> MemberRegistry {
    let registry = MemberRegistry::default();
    let (team, members) = (tasks.clone(), registry.clone());
    tasks.spawn(async move {
        let (mut known, mut number) = (Vec::new(), 0);
        loop {
            let changed = |state: &State| Some(places(state)).filter(|now| *now != known);
            let Some(now) = team.recorder.wait_for(Duration::from_secs(3600), changed).await else {
                continue;
            };
            lock(&members.0).retain(|place, _| now.contains(place));
            for place in now.iter().filter(|place| !known.contains(place)) {
                number += 1;
                let member =
                    MemberHandle { number, pod: place.0.clone(), client: connect(&place.0, place.1) };
                lock(&members.0).insert(place.clone(), member.clone());
                team.spawn(sample(team.clone(), members.clone(), place.clone(), member));
            }
            known = now;
        }
    });
    registry
}

async fn sample(tasks: TaskGroup, registry: MemberRegistry, place: Place, member: MemberHandle) {
    let mut clock = pace(SAMPLE_EVERY);
    clock.tick().await;
    while registry.has(&place, member.number) {
        let asked_ns = tasks.recorder.now();
        let answer = member.view(&tasks.recorder).await;
        let (error, view) = (answer.as_ref().err().cloned(), answer.ok());
        tasks.recorder.event(Event::Sample(Sample { pod: member.pod.clone(), asked_ns, view, error }));
        clock.tick().await;
    }
}

/// Records each echo from the relay. It takes the path of the operations and shares their threads, so a gap
/// in it marks a time when the harness, not the store, was absent.
pub fn heartbeat(tasks: &TaskGroup, relay: Relay) {
    let recorder = Arc::clone(&tasks.recorder);
    tasks.spawn(async move {
        let (mut clock, mut open) = (pace(HEARTBEAT_EVERY), None);
        loop {
            clock.tick().await;
            let beat = async {
                let mut stream = match open.take() {
                    Some(stream) => stream,
                    None => relay.echo().await.ok()?,
                };
                stream.write_u8(1).await.ok()?;
                stream.read_u8().await.ok().map(|_| stream)
            };
            open = timeout(Duration::from_secs(2), beat).await.ok().flatten();
            if open.is_some() {
                recorder.event(Event::Heartbeat);
            }
        }
    });
}
