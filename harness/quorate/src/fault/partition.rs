//! `partition`: members are cut off from everything but the control plane, where the clients' relay, DNS and
//! the operator run; or nodes are cut off from the API server.

use std::net::Ipv4Addr;
use std::time::Duration;

use futures::future::try_join_all;
use ipnet::Ipv4Net;
use k8s_openapi::api::core::v1::Node as KubeNode;
use kube::Api;
use quorate_evidence::{Event, Fault, PodView};
use quorate_judge::{State, majority};
use quorate_plan::{Cut, Direction, Partition};

use super::{Aim, Error, Nemesis, Undo, describe, names};
use crate::api::during;
use crate::cluster::Node;
use crate::tool;

/// Waits until a rule of the table has dropped a packet.
const AWAIT_DROP: &str = r#"
for _ in $(seq "$2"); do nft list table ip "$1" | grep -q 'counter packets [1-9]' && exit; sleep 0.2; done
echo "error: no packet was dropped" >&2
exit 1
"#;

pub async fn partition(nemesis: &Nemesis<'_>, step: &str, partition: &Partition) -> Result<(), Error> {
    let (victims, asked, direction) = match &partition.cut {
        Cut::Members(role, direction) => (nemesis.members_with(*role, step).await?, None, direction),
        Cut::Hosted(target, direction) => {
            let aim = nemesis.aim(target, step).await?;
            (nemesis.hosted(&aim.nodes), Some(aim.asked), direction)
        }
        Cut::ApiServer(target) => {
            return from_api_server(nemesis, step, &nemesis.aim(target, step).await?, partition.timeout)
                .await;
        }
    };
    let fault = Fault { asked, ..describe(step, "partition", names(&victims), &victims) };
    from_peers(nemesis, fault, &victims, *direction, partition.timeout).await
}

async fn from_peers(
    nemesis: &Nemesis<'_>,
    fault: Fault,
    victims: &[PodView],
    direction: Direction,
    within: Duration,
) -> Result<(), Error> {
    let place = |pod: &PodView| Some((Node(pod.node.clone()?), pod.ip.as_ref()?.parse::<Ipv4Addr>().ok()?));
    let places: Option<Vec<(Node, Ipv4Addr)>> = victims.iter().map(place).collect();
    let missing =
        || Error::NoTarget("the members".to_owned(), "none is there, or one has no address".to_owned());
    let places = places.filter(|places| !places.is_empty()).ok_or_else(missing)?;
    let mut spared = control_plane(nemesis).await?;
    // A minority stays together. Any more would simply be the other side, so each of those is left alone.
    if victims.len() < majority(nemesis.recorder.state(|state| state.voters().len())) {
        spared.extend(places.iter().map(|(_, ip)| ip.to_string()));
    }
    let spared = spared.join(", ");

    let id = nemesis.record(fault);
    // The forward hook sees pod addresses, after a Service's has been translated. The kubelet's probes skip it.
    let rules = |ip: &Ipv4Addr| {
        let [sent, received] = [("saddr", "daddr"), ("daddr", "saddr")]
            .map(|(own, other)| format!("ip {own} {ip} ip {other} != {{ {spared} }}"));
        // TCP needs packets both ways, so one way can only mean the connections that one side opened.
        match direction {
            Direction::Both => vec![("forward", sent), ("forward", received)],
            Direction::Inbound => vec![("forward", format!("{received} ct direction original"))],
            Direction::Outbound => vec![("forward", format!("{sent} ct direction original"))],
        }
    };
    let table = build_walls(nemesis, id, places.iter().map(|(node, ip)| (node, rules(ip))).collect()).await?;

    if direction != Direction::Both {
        // A store may well work round it, so its members need show nothing.
        let tries = (within.as_millis() / 200).max(1).to_string();
        let drops = places
            .iter()
            .map(|(node, _)| node.script(AWAIT_DROP).args([&table, &tries]).within(within * 2).run());
        try_join_all(drops.collect::<Vec<_>>())
            .await
            .map_err(|error| Error::Unconfirmed(error.to_string()))?;
        nemesis.recorder.event(Event::FaultConfirmed(id));
        return Ok(());
    }
    let since = nemesis.recorder.now();
    let is_cut_off = |state: &State, pod: &PodView| {
        state.last_answer(&pod.uid).is_some_and(|(asked, view)| asked >= since && !view.serving)
    };
    let unseen = format!("{} was not seen to lose its peers", names(victims));
    nemesis.confirm(id, within, unseen, |state| victims.iter().all(|pod| is_cut_off(state, pod))).await
}

async fn from_api_server(
    nemesis: &Nemesis<'_>,
    step: &str,
    aim: &Aim,
    within: Duration,
) -> Result<(), Error> {
    let (id, nodes) = (nemesis.disturb(step, "partition", aim, &[]), &aim.nodes);
    // By port, so that it holds behind a load balancer too. Pods on the node lose the server with the kubelet.
    let rules = || ["output", "forward"].map(|hook| (hook, "tcp dport 6443".to_owned())).to_vec();
    build_walls(nemesis, id, nodes.iter().map(|node| (node, rules())).collect()).await?;
    nemesis.confirm_silence(id, within, nodes).await
}

/// Drops, on each node, the packets that match at these hooks. Gives the name of the table.
async fn build_walls(
    nemesis: &Nemesis<'_>,
    id: u32,
    walls: Vec<(&Node, Vec<(&'static str, String)>)>,
) -> Result<String, Error> {
    let table = format!("quorate_{id}");
    let undo = walls.iter().map(|(node, _)| Undo::Reconnect { node: (*node).clone(), table: table.clone() });
    nemesis.plan_undo(id, &Undo::Each(undo.collect()))?;
    let mut builds = Vec::new();
    for (node, rules) in &walls {
        let mut script = format!("add table ip {table}\n");
        for (hook, packets) in rules {
            script += &format!(
                "add chain ip {table} at_{hook} {{ type filter hook {hook} priority -10; }}
                 add rule ip {table} at_{hook} {packets} counter drop\n"
            );
        }
        builds.push(node.exec(["nft", "--file", "-"]).input(script).run());
    }
    try_join_all(builds).await?;
    Ok(table)
}

/// The addresses of the control planes and the ranges of their pods, as the elements of an nftables set.
async fn control_plane(nemesis: &Nemesis<'_>) -> Result<Vec<String>, Error> {
    let (nodes, mut spared) = (Api::<KubeNode>::all(nemesis.cluster.client.clone()), Vec::new());
    for Node(name) in &nemesis.cluster.control_planes {
        let node = nodes.get(name).await.map_err(during(format!("read the node {name}")))?;
        let own = node.status.and_then(|status| status.addresses).into_iter().flatten();
        let own = own.filter_map(|it| it.address.parse::<Ipv4Addr>().ok()).map(Ipv4Net::from);
        let pods = node.spec.and_then(|spec| spec.pod_cidr?.parse().ok());
        spared.extend(own.chain(pods).map(|range| range.to_string()));
    }
    Ok(spared)
}

/// Removes a table, whether or not it is there.
pub(super) async fn reconnect(node: &Node, table: &str) -> Result<(), tool::Error> {
    let rules = format!("add table ip {table}\ndelete table ip {table}\n");
    node.unless_stopped(node.exec(["nft", "--file", "-"]).input(rules)).await
}
