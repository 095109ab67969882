//! `partition`: members are cut off from everything but the control plane, where the clients' relay, DNS and
//! the operator run; or nodes are cut off from the API server.

use std::net::Ipv4Addr;

use futures::future::try_join_all;
use quorate_evidence::PodView;
use quorate_judge::State;
use quorate_plan::action::{Direction, Partition, PartitionFrom};

use super::aim::Aim;
use super::firewall::Table;
use super::links::places;
use super::{Confirmed, Error, Fault, Injection, StepContext, Undo, Victims, names, no_target};
use crate::cluster::Node;

/// Waits until a rule of the table has dropped a packet.
const AWAIT_DROP: &str = r#"
for _ in $(seq "$2"); do nft list table ip "$1" | grep -q 'counter packets [1-9]' && exit; sleep 0.2; done
echo "error: no packet was dropped" >&2
exit 1
"#;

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
    let (places, mut spared) = (places(victims)?, cx.spared().await?);
    if cx.is_minority(victims) {
        spared.extend(places.iter().map(|(_, ip)| ip.to_string()));
    }
    let spared = spared.join(", ");

    // The kubelet's probes skip the forward hook.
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
    let table = Table::new();
    let fault = cx.start(spec, victims, Some(Undo::each(&matches, |(node, _)| table.undo(node))))?;
    let drop = |(hook, packets): (&'static str, String)| (hook, format!("{packets} counter drop"));
    let adds = matches.into_iter().map(|(node, rules)| table.add(node, rules.into_iter().map(drop)).run());
    try_join_all(adds.collect::<Vec<_>>()).await?;
    Ok((fault, table.0))
}
