//! Noticing a starved control plane, on which no operator can be held to a deadline.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client};
use quorate_evidence::Event;
use tokio::time::{Instant, timeout};

use crate::record::TaskGroup;
use crate::util::pace;

/// A read by name takes a few milliseconds, and an operator makes many in each pass.
const SLOW: Duration = Duration::from_millis(500);

pub fn watch_pulse(tasks: &TaskGroup, client: &Client, namespace: &str) {
    let (namespaces, name) = (Api::<Namespace>::all(client.clone()), namespace.to_owned());
    let recorder = Arc::clone(&tasks.recorder);
    tasks.spawn(async move {
        let mut clock = pace(SLOW);
        loop {
            clock.tick().await;
            let asked = Instant::now();
            let _ = timeout(SLOW * 10, namespaces.get(&name)).await;
            if asked.elapsed() >= SLOW {
                recorder.event(Event::ApiServerSlow(asked.elapsed().as_millis() as u64));
            }
        }
    });
}
