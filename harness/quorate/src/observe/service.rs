//! Trying the store as an application does: through a Service, which knows only ready pods.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use quorate_evidence::Event;
use quorate_plan::Members;
use serde_json::{Value, json};

use super::{Crew, pace};
use crate::api::{self, Locator};
use crate::store::Member;

const TRY_EVERY: Duration = Duration::from_millis(500);

/// The cluster IP of the profile's Service or, if it names none, of an ordinary one that is made for this.
pub async fn service_address(
    client: &Client,
    members: &Members,
    namespace: &str,
) -> Result<IpAddr, api::Error> {
    let locator = match &members.service {
        Some(name) => Locator::new("v1", "Service", name, namespace),
        None => {
            let service = json!({
                "apiVersion": "v1", "kind": "Service", "metadata": {"name": "quorate-clients"},
                "spec": {"selector": members.selector, "ports": [{"port": members.port}]},
            });
            api::apply(client, &service, namespace).await?
        }
    };
    let address = |service: &Value| service["spec"]["clusterIP"].as_str()?.parse::<IpAddr>().ok();
    let within = Duration::from_secs(10);
    let service = api::wait(client, &locator, within, |_| None).await?;
    let lacking = "it has no cluster IP".to_owned();
    address(&service).ok_or(api::Error::NotReady { object: locator.to_string(), within, lacking })
}

/// Each try takes a new client, since an open connection outlives its endpoint.
pub fn watch_service(crew: &Crew, connect: impl Fn() -> Arc<dyn Member> + Send + 'static) {
    let recorder = Arc::clone(&crew.recorder);
    crew.spawn(async move {
        let mut clock = pace(TRY_EVERY);
        loop {
            clock.tick().await;
            let error = match connect().view().await {
                Ok(view) => {
                    (!view.serving).then(|| "the member cannot serve a read that needs consensus".to_owned())
                }
                Err(cause) => Some(cause),
            };
            recorder.event(Event::Service { error });
        }
    });
}
