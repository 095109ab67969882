//! The addresses between which a fault acts on packets.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use k8s_openapi::api::core::v1::Node as KubeNode;
use kube::Api;
use quorate_evidence::PodView;
use quorate_judge::majority;

use super::{Error, StepContext, no_target};
use crate::cluster::Node;
use crate::k8s::during;

/// The node and the address of each of these members, of which there must be one.
pub(super) fn places(members: &[PodView]) -> Result<Vec<(Node, Ipv4Addr)>, Error> {
    let place = |pod: &PodView| Some((Node(pod.node.clone()?), pod.ip.as_ref()?.parse().ok()?));
    let places: Option<Vec<(Node, Ipv4Addr)>> = members.iter().map(place).collect();
    let missing = || no_target("the members", "none is there, or one has no address");
    places.filter(|places| !places.is_empty()).ok_or_else(missing)
}

impl StepContext<'_> {
    /// A minority may keep its own links. A majority that did would not notice the fault.
    pub(super) fn is_minority(&self, members: &[PodView]) -> bool {
        members.len() < majority(self.recorder.state(|state| state.voters().len()))
    }

    /// A node's own addresses, and then the range of its pods.
    pub(super) async fn ranges(&self, Node(name): &Node) -> Result<Vec<Ipv4Net>, Error> {
        let nodes = Api::<KubeNode>::all(self.cluster.client.clone());
        let node = nodes.get(name).await.map_err(during(format!("read the node {name}")))?;
        let own = node.status.and_then(|status| status.addresses).into_iter().flatten();
        let own = own.filter_map(|it| it.address.parse::<Ipv4Addr>().ok()).map(Ipv4Net::from);
        Ok(own.chain(node.spec.and_then(|spec| spec.pod_cidr?.parse().ok())).collect())
    }

    /// Those of the control planes, where the clients' relay, DNS and the operator run.
    pub(super) async fn spared(&self) -> Result<Vec<String>, Error> {
        let mut spared = Vec::new();
        for node in &self.cluster.control_planes {
            spared.extend(self.ranges(node).await?.iter().map(Ipv4Net::to_string));
        }
        Ok(spared)
    }
}
