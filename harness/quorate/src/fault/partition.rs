//! `partition`: members are cut off from everything but the control plane, where the clients' relay, DNS and
//! the operator run.

use std::net::Ipv4Addr;

use futures::future::try_join_all;
use ipnet::Ipv4Net;
use k8s_openapi::api::core::v1::Node as KubeNode;
use kube::Api;
use quorate_evidence::{Event, PodView};
use quorate_judge::State;
use quorate_plan::Strike;

use super::journal::{Journal, Undo};
use super::{Error, Nemesis, names};
use crate::api::during;
use crate::cluster::Node;
use crate::tool;

pub async fn partition(nemesis: &Nemesis<'_>, step: &str, cut: &Strike) -> Result<(), Error> {
    let victims = nemesis.members_with(cut.member, step).await?;
    let place = |pod: &PodView| Some((Node(pod.node.clone()?), pod.ip.as_ref()?.parse::<Ipv4Addr>().ok()?));
    let places: Option<Vec<(Node, Ipv4Addr)>> = victims.iter().map(place).collect();
    let places = places.ok_or_else(|| Error::NoTarget(names(&victims), "it has no address".to_owned()))?;
    let spared = control_plane(nemesis).await?;

    let id = nemesis.strike(step, "partition", &victims);
    let table = format!("quorate_{id}");
    let nodes = places.iter().map(|(node, _)| node.0.clone()).collect();
    Journal::of(nemesis.cluster).write(id, &Undo::Reconnect { table: table.clone(), nodes })?;
    // The forward hook sees pod addresses, after a Service's has been translated. The kubelet's probes skip it.
    let walls = places.iter().map(|(node, ip)| {
        let rules = format!(
            "add table ip {table}
             add chain ip {table} cut {{ type filter hook forward priority -10; }}
             add rule ip {table} cut ip saddr {ip} ip daddr != {{ {spared} }} drop
             add rule ip {table} cut ip daddr {ip} ip saddr != {{ {spared} }} drop\n"
        );
        node.exec(["nft", "--file", "-"]).input(rules).run()
    });
    try_join_all(walls.collect::<Vec<_>>()).await?;

    let since = nemesis.recorder.now();
    let is_cut_off = |state: &State, pod: &PodView| {
        state.last_answer(&pod.uid).is_some_and(|(asked, view)| asked >= since && !view.serving)
    };
    nemesis
        .recorder
        .wait_for(cut.timeout, |state| victims.iter().all(|pod| is_cut_off(state, pod)).then_some(()))
        .await
        .ok_or_else(|| Error::Unconfirmed(format!("{} was not seen to lose its peers", names(&victims))))?;
    nemesis.recorder.event(Event::FaultConfirmed(id));
    Ok(())
}

/// The addresses of the control planes and the ranges of their pods, as the elements of an nftables set.
async fn control_plane(nemesis: &Nemesis<'_>) -> Result<String, Error> {
    let (nodes, mut spared) = (Api::<KubeNode>::all(nemesis.cluster.client.clone()), Vec::new());
    for Node(name) in &nemesis.cluster.control_planes {
        let node = nodes.get(name).await.map_err(during(format!("read the node {name}")))?;
        let own = node.status.and_then(|status| status.addresses).into_iter().flatten();
        let own = own.filter_map(|it| it.address.parse::<Ipv4Addr>().ok()).map(Ipv4Net::from);
        let pods = node.spec.and_then(|spec| spec.pod_cidr?.parse().ok());
        spared.extend(own.chain(pods).map(|range| range.to_string()));
    }
    Ok(spared.join(", "))
}

/// Removes a table, whether or not it is there.
pub(super) async fn reconnect(node: &Node, table: &str) -> Result<(), tool::Error> {
    let rules = format!("add table ip {table}\ndelete table ip {table}\n");
    node.exec(["nft", "--file", "-"]).input(rules).run().await.map(drop)
}
