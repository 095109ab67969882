//! `partition`: members are cut off from everything but the control plane, where the clients' relay, DNS and
//! the operator run; or nodes are cut off from the API server.

use std::net::Ipv4Addr;

use futures::future::try_join_all;
use ipnet::Ipv4Net;
use k8s_openapi::api::core::v1::Node as KubeNode;
use kube::Api;
use quorate_evidence::PodView;
use quorate_judge::{State, majority};
use quorate_plan::action::{Direction, Partition, PartitionFrom};

use super::aim::Aim;
use super::{Confirmed, Error, Fault, Injection, StepContext, Undo, Victims, names, no_target};
use crate::cluster::Node;
use crate::k8s::during;

/// Waits until a rule of the table has dropped a packet.
const AWAIT_DROP: &str = r#"
for _ in $(seq "$2"); do nft list table ip "$1" | grep -q 'counter packets [1-9]' && exit; sleep 0.2; done
echo "error: no packet was dropped" >&2
exit 1
"#;

/// Removes a table, whether or not it is there.
const RECONNECT: &str = r#"nft "add table ip $1; delete table ip $1""#;

impl Fault for Partition {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let Some(nodes) = &self.node else {
            let role = self.member.ok_or_else(|| no_target("the members", "the step names none"))?;
            return from_peers(cx, self, &cx.members_with(role).await?, None).await;
        };
        let aim = cx.aim(nodes).await?;
        match self.from {
            PartitionFrom::Peers => from_peers(cx, self, &cx.hosted(&aim.nodes), Some(aim.asked)).await,
            PartitionFrom::ApiServer => from_api_server(cx, self, &aim).await,
        }
    }
}

/// `asked` is how many members a well-placed store would have had there.
async fn from_peers(
    cx: &StepContext<'_>,
    spec: &Partition,
    victims: &[PodView],
    asked: Option<u32>,
) -> Result<Confirmed, Error> {
    let (direction, within) = (spec.direction.unwrap_or_default(), spec.timeout.0);
    let place = |pod: &PodView| Some((Node(pod.node.clone()?), pod.ip.as_ref()?.parse::<Ipv4Addr>().ok()?));
    let places: Option<Vec<(Node, Ipv4Addr)>> = victims.iter().map(place).collect();
    let missing = || no_target("the members", "none is there, or one has no address");
    let places = places.filter(|places| !places.is_empty()).ok_or_else(missing)?;
    let mut spared = control_plane(cx).await?;
    // If the targets are a minority, let them reach each other. Otherwise isolate each one, because a connected
    // majority would keep serving.
    if victims.len() < majority(cx.recorder.state(|state| state.voters().len())) {
        spared.extend(places.iter().map(|(_, ip)| ip.to_string()));
    }
    let spared = spared.join(", ");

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
    let mut taken = Victims::members(victims);
    taken.0.asked = asked;
    let (fault, table) =
        drop_packets(cx, spec, taken, places.iter().map(|(node, ip)| (node, rules(ip))).collect()).await?;

    if direction != Direction::Both {
        // A store may well work round it, so its members need show nothing.
        let tries = (within.as_millis() / 200).max(1).to_string();
        let drops = places
            .iter()
            .map(|(node, _)| node.script(AWAIT_DROP).args([&table, &tries]).within(within * 2).run());
        try_join_all(drops.collect::<Vec<_>>()).await.map_err(Error::Command)?;
        return Ok(fault.confirm_by_answer());
    }
    let since = cx.recorder.now();
    let is_cut_off = |state: &State, pod: &PodView| {
        state.last_answer(&pod.uid).is_some_and(|(asked, view)| asked >= since && !view.serving)
    };
    let unseen = format!("{} was not seen to lose its peers", names(victims));
    fault.confirm(within, unseen, |state| victims.iter().all(|pod| is_cut_off(state, pod))).await
}

async fn from_api_server(cx: &StepContext<'_>, spec: &Partition, aim: &Aim) -> Result<Confirmed, Error> {
    // By port, so that it holds behind a load balancer too. Pods on the node lose the server with the kubelet.
    let rules = || ["output", "forward"].map(|hook| (hook, "tcp dport 6443".to_owned())).to_vec();
    let matches = aim.nodes.iter().map(|node| (node, rules())).collect();
    let (fault, _) = drop_packets(cx, spec, Victims::nodes(aim, &[]), matches).await?;
    fault.confirm_silence(spec.timeout.0, &aim.nodes).await
}

/// Drops, on each node, the packets that match at these hooks. Also gives the name of the nftables table.
async fn drop_packets<'a>(
    cx: &StepContext<'a>,
    spec: &Partition,
    victims: Victims,
    matches: Vec<(&Node, Vec<(&'static str, String)>)>,
) -> Result<(Injection<'a>, String), Error> {
    let table = format!("quorate_{:.8}", crate::util::random_token());
    let undo = Undo::each(&matches, |(node, _)| Undo::script(node, RECONNECT, &[&table]));
    let fault = cx.start(spec, victims, Some(undo))?;
    let mut builds = Vec::new();
    for (node, rules) in &matches {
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
    Ok((fault, table))
}

/// The addresses of the control planes and the ranges of their pods, as the elements of an nftables set.
async fn control_plane(cx: &StepContext<'_>) -> Result<Vec<String>, Error> {
    let (nodes, mut spared) = (Api::<KubeNode>::all(cx.cluster.client.clone()), Vec::new());
    for Node(name) in &cx.cluster.control_planes {
        let node = nodes.get(name).await.map_err(during(format!("read the node {name}")))?;
        let own = node.status.and_then(|status| status.addresses).into_iter().flatten();
        let own = own.filter_map(|it| it.address.parse::<Ipv4Addr>().ok()).map(Ipv4Net::from);
        let pods = node.spec.and_then(|spec| spec.pod_cidr?.parse().ok());
        spared.extend(own.chain(pods).map(|range| range.to_string()));
    }
    Ok(spared)
}
