//! Noticing a starved control plane, on which no operator can be held to a deadline.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client};
use quorate_evidence::Event;
use tokio::time::{Instant, timeout};

use super::{Crew, pace};

/// A read by name takes a few milliseconds, and an operator makes many in each pass.
const SLOW: Duration = Duration::from_millis(500);

pub fn watch_pulse(crew: &Crew, client: &Client, namespace: &str) {
    let (namespaces, name) = (Api::<Namespace>::all(client.clone()), namespace.to_owned());
    let recorder = Arc::clone(&crew.recorder);
    crew.spawn(async move {
        let mut clock = pace(SLOW);
        loop {
            clock.tick().await;
            let asked = Instant::now();
            let _ = timeout(SLOW * 10, namespaces.get(&name)).await;
            if asked.elapsed() >= SLOW {
                recorder.event(Event::Sluggish(asked.elapsed().as_millis() as u64));
            }
        }
    });
}
