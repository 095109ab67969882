//! The clients against real servers in containers, through a real relay. No Kubernetes.

mod etcd;
mod typesense;

use std::net::SocketAddr;
use std::sync::Arc;

use quorate_agent::relay::{Policy, Relay, serve};
use quorate_evidence::{Data, Outcome};
use quorate_plan::{Reads, StoreKind};
use testcontainers::core::WaitFor;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, ContainerRequest, GenericImage, ImageExt};

use crate::image::{Stock, cached_or_present, split};
use crate::store::*;

struct Server {
    container: ContainerAsync<GenericImage>,
    route: Route,
}

impl Server {
    async fn behind_relay(request: ContainerRequest<GenericImage>, port: u16) -> Self {
        let request = request.with_mapped_port(0, port.into()).with_host_config_modifier(|host| {
            host.publish_all_ports = Some(false);
            let bindings =
                host.port_bindings.iter_mut().flat_map(|ports| ports.values_mut()).flatten().flatten();
            bindings.for_each(|binding| binding.host_ip = Some("127.0.0.1".to_owned()));
        });
        let container = request.start().await.unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let relay = Relay::new(listener.local_addr().unwrap(), "token".into());
        tokio::spawn(serve(
            listener,
            Policy { token: "token".into(), ranges: vec!["127.0.0.1/32".parse().unwrap()] },
        ));
        let address = SocketAddr::from(([127, 0, 0, 1], container.get_host_port_ipv4(port).await.unwrap()));
        Self { container, route: Route { relay, address, pod: "one".into(), tls: None } }
    }
}
