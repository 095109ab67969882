//! Asking each member for its own view, and the relay for its heartbeat.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use quorate_agent::relay::Relay;
use quorate_evidence::{Event, MemberView, PodRef, Sample};
use quorate_judge::State;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Interval, MissedTickBehavior, interval, timeout};

use super::Crew;
use crate::lock;
use crate::recorder::Recorder;
use crate::store::Member;

const SAMPLE_EVERY: Duration = Duration::from_millis(200);
const HEARTBEAT_EVERY: Duration = Duration::from_millis(50);

/// A clock that does not rush to make up for ticks that it missed.
pub fn pace(period: Duration) -> Interval {
    let mut clock = interval(period);
    clock.set_missed_tick_behavior(MissedTickBehavior::Delay);
    clock
}

/// A member pod that has an address, and its client.
#[derive(Clone)]
pub struct Seat {
    /// Never given to another.
    pub number: u64,
    pub pod: PodRef,
    pub client: Arc<dyn Member>,
}

impl Seat {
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
pub struct Roster(Arc<Mutex<BTreeMap<Place, Seat>>>);

impl Roster {
    pub fn seats(&self) -> Vec<Seat> {
        lock(&self.0).values().cloned().collect()
    }

    /// The members in turn.
    pub fn seat(&self, turn: usize) -> Option<Seat> {
        let seats = lock(&self.0);
        seats.values().nth(turn.checked_rem(seats.len())?).cloned()
    }

    fn has(&self, place: &Place, number: u64) -> bool {
        lock(&self.0).get(place).is_some_and(|seat| seat.number == number)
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

/// Keeps a roster of the member pods, and samples each for as long as it is on it.
pub fn watch_members(
    crew: &Crew,
    connect: impl Fn(&PodRef, IpAddr) -> Arc<dyn Member> + Send + 'static,
) -> Roster {
    let roster = Roster::default();
    let (team, seats) = (crew.clone(), roster.clone());
    crew.spawn(async move {
        let (mut known, mut number) = (Vec::new(), 0);
        loop {
            let changed = |state: &State| Some(places(state)).filter(|now| *now != known);
            let Some(now) = team.recorder.wait_for(Duration::from_secs(3600), changed).await else {
                continue;
            };
            lock(&seats.0).retain(|place, _| now.contains(place));
            for place in now.iter().filter(|place| !known.contains(place)) {
                number += 1;
                let seat = Seat { number, pod: place.0.clone(), client: connect(&place.0, place.1) };
                lock(&seats.0).insert(place.clone(), seat.clone());
                team.spawn(sample(team.clone(), seats.clone(), place.clone(), seat));
            }
            known = now;
        }
    });
    roster
}

async fn sample(crew: Crew, roster: Roster, place: Place, seat: Seat) {
    let mut clock = pace(SAMPLE_EVERY);
    clock.tick().await;
    while roster.has(&place, seat.number) {
        let asked_ns = crew.recorder.now();
        let answer = seat.view(&crew.recorder).await;
        let error = answer.as_ref().err().cloned();
        crew.recorder.event(Event::Sample(Sample {
            pod: seat.pod.clone(),
            asked_ns,
            view: answer.ok(),
            error,
        }));
        clock.tick().await;
    }
}

/// Records each echo from the relay. It takes the path of the operations and shares their threads, so a gap
/// in it marks a time when the harness, not the store, was absent.
pub fn heartbeat(crew: &Crew, relay: Relay) {
    let recorder = Arc::clone(&crew.recorder);
    crew.spawn(async move {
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
