//! Finding the Service through which applications reach the store, and following its address.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use backon::Retryable;
use k8s_openapi::api::core::v1::{Pod, Service, ServicePort, ServiceSpec};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::{Api, Client, ResourceExt};
use quorate_agent::relay::Relay;
use quorate_evidence::Event;
use quorate_plan::Members;
use serde_json::json;
use tokio::sync::watch;
use tokio::time::timeout;

use super::objects::follow;
use crate::k8s::views::is_member;
use crate::k8s::{self, Locator, during};
use crate::record::TaskGroup;
use crate::util::polling;

const STAND_IN: &str = "quorate-clients";
const APPEARING: Duration = Duration::from_secs(10);

/// The clients' Service, at the address that it was last seen to have.
pub struct ClientService {
    pub name: String,
    pub address: watch::Receiver<SocketAddr>,
}

/// Finds the profile's Service, or else the likeliest. Where that has no cluster IP, or there is none, one is made.
pub async fn watch_service(
    tasks: &TaskGroup,
    client: &Client,
    relay: &Relay,
    members: &Members,
    namespace: &str,
) -> Result<ClientService, k8s::Error> {
    let services = Api::<Service>::namespaced(client.clone(), namespace);
    let pods = k8s::list(&Api::namespaced(client.clone(), namespace), "pods").await?;
    let store = Store { members: members.clone(), pods };
    let found = match &members.service {
        Some(name) => {
            k8s::wait(client, &Locator::new("v1", "Service", name, namespace), APPEARING, |_| None).await?;
            Some(services.get(name).await.map_err(during(format!("read the Service {name}")))?)
        }
        None => store.likeliest(&k8s::list(&services, "Services").await?).cloned(),
    };
    let service = match found {
        Some(service) if store.address(&service).is_some() => service,
        other => {
            let like = other.as_ref().map_or_else(
                || "no Service leads to the members".to_owned(),
                |it| format!("the Service {} has no cluster IP", it.name_any()),
            );
            tasks.recorder.event(Event::Note(format!("{like}, so {STAND_IN} was made to stand in for it")));
            k8s::apply(client, &store.stand_in(other.as_ref()), namespace).await?;
            let made =
                services.get(STAND_IN).await.map_err(during(format!("read the Service {STAND_IN}")))?;
            if let Some(address) = store.address(&made) {
                // kube-proxy's time to learn of it is not the store's. One that leads nowhere is for `service` to fail.
                let _ = timeout(APPEARING, (|| relay.dial(address)).retry(polling(100, 100))).await;
            }
            made
        }
    };

    let (name, lacking) = (service.name_any(), "it has no cluster IP".to_owned());
    let unusable = k8s::Error::NotReady { object: format!("Service {name}"), within: APPEARING, lacking };
    let (moved, address) = watch::channel(store.address(&service).ok_or(unusable)?);
    // An application would find a Service that was made anew by its name.
    let changed = move |service: &Service| {
        moved.send_replace(store.address(service)?);
        None
    };
    follow(tasks, "the clients' Service", services, &format!("metadata.name={name}"), changed, |_| None);
    Ok(ClientService { name, address })
}

/// How likely a Service is to be the clients', from the likeliest on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    ReadyMembers,
    /// It is broken, and the one for peers must not be judged in its place.
    NoPod,
    EveryMember,
    /// Such as the leader.
    SomeMembers,
    Headless,
}

/// What a Service is matched against.
struct Store {
    members: Members,
    pods: Vec<Pod>,
}

impl Store {
    fn member_pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().filter(|pod| is_member(pod, &self.members))
    }

    fn likeliest<'a>(&self, services: &'a [Service]) -> Option<&'a Service> {
        let fit = |service: &'a Service| Some((self.fit(service, services)?, service.name_any(), service));
        services.iter().filter_map(fit).min_by(|a, b| (&a.0, &a.1).cmp(&(&b.0, &b.1))).map(|it| it.2)
    }

    fn fit(&self, service: &Service, all: &[Service]) -> Option<Fit> {
        let (spec, own) = (service.spec.as_ref()?, selector(service)?);
        self.client_port(spec)?;
        let count = |selector: &BTreeMap<String, String>| {
            self.member_pods().filter(|it| selects(selector, it)).count()
        };
        let (selected, members) = (count(own), self.member_pods().count());
        let is_sibling = |other: &BTreeMap<String, String>| {
            other != own && other.keys().eq(own.keys()) && count(other) == 1
        };
        let is_one_members = members > 1 && selected <= 1 && all.iter().filter_map(selector).any(is_sibling);
        let leads_elsewhere = selected == 0 && self.pods.iter().any(|pod| selects(own, pod));
        Some(match selected {
            _ if is_one_members || leads_elsewhere => return None,
            _ if spec.cluster_ip.as_deref() == Some("None") => Fit::Headless,
            0 => Fit::NoPod,
            _ if selected < members => Fit::SomeMembers,
            _ if spec.publish_not_ready_addresses == Some(true) => Fit::EveryMember,
            _ => Fit::ReadyMembers,
        })
    }

    /// The port that leads to the members' or, failing that, one that is meant to.
    fn client_port<'a>(&self, spec: &'a ServiceSpec) -> Option<&'a ServicePort> {
        let wanted = i32::from(self.members.port);
        let containers = self.member_pods().flat_map(|pod| pod.spec.iter().flat_map(|spec| &spec.containers));
        let named: Vec<_> = containers.flat_map(|it| it.ports.iter().flatten()).collect();
        let leads_there = |port: &&ServicePort| match &port.target_port {
            Some(IntOrString::Int(number)) => *number == wanted,
            Some(IntOrString::String(name)) => {
                named.iter().any(|it| it.name.as_ref() == Some(name) && it.container_port == wanted)
            }
            None => port.port == wanted,
        };
        let is_meant = |port: &&ServicePort| port.port == wanted || port.name.as_deref() == Some("client");
        let ports = spec.ports.as_ref()?;
        ports.iter().find(leads_there).or_else(|| ports.iter().find(is_meant))
    }

    fn port<'a>(&self, service: &'a Service) -> Option<&'a ServicePort> {
        let spec = service.spec.as_ref()?;
        self.client_port(spec).or(spec.ports.as_ref()?.first())
    }

    fn address(&self, service: &Service) -> Option<SocketAddr> {
        let ip = service.spec.as_ref()?.cluster_ip.as_ref()?.parse().ok()?;
        Some(SocketAddr::new(ip, self.port(service)?.port.try_into().ok()?))
    }

    /// It leads where `like` does, but only to pods that are Ready: a client that knows all of them picks one that works.
    fn stand_in(&self, like: Option<&Service>) -> serde_json::Value {
        let selector = like.and_then(selector).unwrap_or(&self.members.selector);
        let port = like.and_then(|it| self.client_port(it.spec.as_ref()?));
        let port =
            json!({"port": self.members.port, "targetPort": port.and_then(|it| it.target_port.as_ref())});
        json!({
            "apiVersion": "v1", "kind": "Service", "metadata": {"name": STAND_IN},
            "spec": {"selector": selector, "ports": [port]},
        })
    }
}

fn selector(service: &Service) -> Option<&BTreeMap<String, String>> {
    service.spec.as_ref()?.selector.as_ref()
}

fn selects(selector: &BTreeMap<String, String>, pod: &Pod) -> bool {
    selector.iter().all(|(key, value)| pod.labels().get(key) == Some(value))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, from_value};

    use super::*;

    fn store() -> Store {
        let ports = json!([{"name": "grpc", "containerPort": 2379}]);
        let pod = |labels: Value| {
            from_value(json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "etcd", "ports": ports}]}})).unwrap()
        };
        let member = |number: u32| {
            pod(json!({"app": "store", "pod": number.to_string(), "leads": (number == 0).to_string()}))
        };
        let members =
            from_value(json!({"selector": {"app": "store"}, "container": "etcd", "port": 2379})).unwrap();
        Store { members, pods: (0..3).map(member).chain([pod(json!({"app": "proxy"}))]).collect() }
    }

    fn service(name: &str) -> Service {
        let mut spec =
            json!({"clusterIP": "10.0.0.1", "selector": {"app": "store"}, "ports": [{"port": 2379}]});
        let (field, value) = match name {
            "sound" => ("type", json!("ClusterIP")),
            "headless" => ("clusterIP", json!("None")),
            "unready" => ("publishNotReadyAddresses", json!(true)),
            "dead" => ("selector", json!({"app": "nothing"})),
            "leader" => ("selector", json!({"leads": "true"})),
            "proxy" => ("selector", json!({"app": "proxy"})),
            "metrics" => ("ports", json!([{"port": 2381}])),
            "wrong-port" => ("ports", json!([{"port": 2379, "targetPort": 2380}])),
            "named-port" => ("ports", json!([{"port": 9000}, {"port": 80, "targetPort": "grpc"}])),
            number => ("selector", json!({"pod": number})),
        };
        spec[field] = value;
        from_value(json!({"metadata": {"name": name}, "spec": spec})).unwrap()
    }

    #[rstest]
    #[case("headless unready dead leader sound", Some("sound"))]
    #[case("headless unready dead", Some("dead"))]
    #[case("headless leader unready", Some("unready"))]
    #[case("headless leader", Some("leader"))]
    #[case("headless wrong-port", Some("wrong-port"))]
    #[case("metrics named-port", Some("named-port"))]
    #[case("0 1 2 3 headless", Some("headless"))]
    #[case("0 1 2 metrics proxy", None)]
    fn the_clients_service_is_found_unaided(#[case] names: &str, #[case] found: Option<&str>) {
        let services: Vec<Service> = names.split(' ').map(service).collect();
        assert_eq!(store().likeliest(&services).map(ResourceExt::name_any).as_deref(), found);
    }

    #[test]
    fn the_address_has_the_port_that_leads_to_the_members() {
        assert_eq!(store().address(&service("named-port")), Some(([10, 0, 0, 1], 80).into()));
        assert_eq!(store().address(&service("headless")), None);
    }

    #[test]
    fn a_stand_in_keeps_the_mistakes_of_its_model() {
        assert_eq!(store().stand_in(Some(&service("dead")))["spec"]["selector"], json!({"app": "nothing"}));
        assert_eq!(store().stand_in(Some(&service("wrong-port")))["spec"]["ports"][0]["targetPort"], 2380);
    }
}
