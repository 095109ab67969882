//! The harness's end of the API proxy. It records what the operator writes and sees, and decides what it may not.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use quorate_agent::api_proxy::{CONTROL_PORT, Delivery, Fate, Greeting, Hold, Order, Report, receive, send};
use quorate_evidence::{Event, Write};
use quorate_plan::WritePattern;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use super::writes::describe;
use crate::cluster::{API_PROXY, Cluster};
use crate::record::{Recorder, TaskGroup};
use crate::util::lock;

#[derive(Clone)]
pub struct ApiProxy {
    orders: mpsc::UnboundedSender<Order>,
    waiting: Arc<Mutex<Waiting>>,
    /// The addresses from which the operator has made a request.
    callers: watch::Sender<BTreeSet<IpAddr>>,
}

#[derive(Default)]
struct Waiting {
    traps: Vec<Trap>,
    /// By resource.
    holds: BTreeMap<String, mpsc::UnboundedSender<(String, Delivery)>>,
    has_seen_a_write: bool,
}

struct Trap {
    pattern: WritePattern,
    matched: u32,
    fate: Fate,
    sprung: oneshot::Sender<Write>,
}

/// The watches of one resource are held until this is dropped.
pub struct HeldWatch {
    proxy: ApiProxy,
    resource: String,
    events: mpsc::UnboundedReceiver<(String, Delivery)>,
}

impl ApiProxy {
    /// The operator is each service account of the namespace `operator`.
    pub async fn connect(
        tasks: &TaskGroup,
        cluster: &Cluster,
        namespace: &str,
        operator: &str,
    ) -> io::Result<Self> {
        let open = async {
            let pod = Api::<Pod>::namespaced(cluster.client.clone(), API_PROXY.0).get(API_PROXY.1).await;
            let ip = pod.map_err(io::Error::other)?.status.and_then(|it| it.pod_ip?.parse::<IpAddr>().ok());
            let address = SocketAddr::new(ip.ok_or(io::ErrorKind::AddrNotAvailable)?, CONTROL_PORT);
            let (from, mut to) = cluster.relay.dial(address).await.map_err(io::Error::other)?.into_split();
            let [token, namespace, operator] =
                [&cluster.facts.relay_token, namespace, operator].map(str::to_owned);
            send(&mut to, &Greeting { token, namespace, operator }).await?;
            let mut from = BufReader::new(from).lines();
            receive::<Report>(&mut from).await.map(|_| (from, to))
        };
        let (mut from, mut to) = timeout(Duration::from_secs(30), open).await??;

        let (orders, mut outbox) = mpsc::unbounded_channel();
        let proxy = Self { orders, waiting: Arc::default(), callers: watch::Sender::default() };
        let (this, recorder, namespace) = (proxy.clone(), Arc::clone(&tasks.recorder), namespace.to_owned());
        tasks.spawn(async move {
            let broken = loop {
                let passed = tokio::select! {
                    Some(order) = outbox.recv() => send(&mut to, &order).await,
                    report = receive(&mut from) => report.map(|it| this.heed(it, &recorder, &namespace)),
                };
                if let Err(error) = passed {
                    break error;
                }
            };
            recorder.harness_error(format!("the connection to the API proxy broke: {broken}"));
        });
        Ok(proxy)
    }

    fn heed(&self, report: Report, recorder: &Recorder, namespace: &str) {
        match report {
            Report::Ready => {}
            Report::Caller(pod) => self.callers.send_modify(|all| _ = all.insert(pod)),
            Report::Stored(stored) => {
                let write = describe(*stored, namespace);
                recorder.event(Event::OperatorWrite(write.clone()));
                let _ = self.orders.send(Order::Answer(lock(&self.waiting).fate(write)));
            }
            Report::Event(resource, _, Delivery::Sent) => recorder.event(Event::OperatorSaw(resource)),
            Report::Event(resource, name, how) => {
                drop(lock(&self.waiting).holds.get(&resource).map(|it| it.send((name, how))))
            }
        }
    }

    pub fn has_seen_a_write(&self) -> bool {
        lock(&self.waiting).has_seen_a_write
    }

    /// Returns once the operator has made a request from one of these addresses.
    pub async fn await_caller(&self, among: &[IpAddr]) {
        let _ = self.callers.subscribe().wait_for(|all| among.iter().any(|it| all.contains(it))).await;
    }

    /// Gives the write that has met this fate. It counts from this call on, so no parallel step can be too quick for it.
    pub fn trap(&self, pattern: &WritePattern, fate: Fate) -> oneshot::Receiver<Write> {
        let (sprung, write) = oneshot::channel();
        lock(&self.waiting).traps.push(Trap { pattern: pattern.clone(), matched: 0, fate, sprung });
        write
    }

    /// Nothing, if that resource is held already.
    pub fn hold(&self, resource: &str, hold: Hold) -> Option<HeldWatch> {
        let (mut waiting, (sender, events)) = (lock(&self.waiting), mpsc::unbounded_channel());
        if waiting.holds.contains_key(resource) {
            return None;
        }
        waiting.holds.insert(resource.to_owned(), sender);
        let _ = self.orders.send(Order::Hold(resource.to_owned(), Some(hold)));
        Some(HeldWatch { proxy: self.clone(), resource: resource.to_owned(), events })
    }
}

impl Waiting {
    /// A write meets one fate. A second trap that was due takes the next write that it matches.
    fn fate(&mut self, write: Write) -> Fate {
        self.has_seen_a_write = true;
        self.traps.retain(|trap| !trap.sprung.is_closed());
        self.traps.iter_mut().filter(|trap| trap.pattern.matches(&write)).for_each(|trap| trap.matched += 1);
        let is_due = |trap: &Trap| {
            trap.pattern.matches(&write) && trap.matched >= trap.pattern.nth.map_or(1, u32::from)
        };
        let Some(due) = self.traps.iter().position(is_due) else { return Fate::Deliver };
        let Trap { fate, sprung, .. } = self.traps.remove(due);
        sprung.send(write).map_or(Fate::Deliver, |()| fate)
    }
}

impl HeldWatch {
    /// The name of the next object whose event is treated like this, if there is one in time.
    pub async fn next(&mut self, wanted: Delivery, within: Duration) -> Option<String> {
        let find = async {
            loop {
                if let (name, true) = self.events.recv().await.map(|(name, how)| (name, how == wanted))? {
                    return Some(name);
                }
            }
        };
        timeout(within, find).await.ok()?
    }
}

impl Drop for HeldWatch {
    fn drop(&mut self) {
        lock(&self.proxy.waiting).holds.remove(&self.resource);
        let _ = self.proxy.orders.send(Order::Hold(self.resource.clone(), None));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_trap_springs_once_at_its_own_write_and_only_while_its_step_waits() {
        let proxy = ApiProxy {
            orders: mpsc::unbounded_channel().0,
            waiting: Arc::default(),
            callers: watch::Sender::default(),
        };
        let pattern = |keys: Value| serde_json::from_value::<WritePattern>(keys).unwrap();
        drop(proxy.trap(&pattern(json!({})), Fate::Cut));
        let _other = proxy.trap(&pattern(json!({"verb": "delete"})), Fate::Cut);
        let mut second = proxy.trap(&pattern(json!({"name": "p-*", "nth": 2})), Fate::Lose);
        let write = json!({"verb": "update", "resource": "pods", "name": "p-1", "pattern": "p-*"});
        let write: Write = serde_json::from_value(write).unwrap();
        let fates = [(); 3].map(|()| lock(&proxy.waiting).fate(write.clone()));
        assert_eq!(
            (fates, second.try_recv().unwrap().name.as_str()),
            ([Fate::Deliver, Fate::Lose, Fate::Deliver], "p-1")
        );
    }
}
