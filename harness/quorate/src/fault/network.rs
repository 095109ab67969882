//! `network`: the packets between some members and the other workers pass through a shaper on those members' nodes.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use futures::future::try_join_all;
use quorate_agent::link::Impairment;
use quorate_evidence::PodView;
use quorate_judge::State;
use quorate_plan::action::Network;
use quorate_plan::{NodeTarget, Span};
use serde_json::json;

use super::daemon::Daemon;
use super::links::places;
use super::{Confirmed, Error, Fault, Injection, StepContext, Undo, Victims, no_target};
use crate::cluster::Node;

/// These scripts have quorate's image as `$2`, the queue as `$3`, the impairment as `$4` and the seed as `$5`.
const SHAPE: &str = r#"
ctr --namespace k8s.io run --rm --cpu-shares 100000 --net-host --user 0 --cap-add CAP_NET_ADMIN "$2" "$1" \
  /usr/local/bin/quorate shape "$3" "$4" "$5" &
wait $!
"#;

/// By iptables, since not every kernel's nftables can queue. Between two targets, only the sender's node shapes.
const DIVERT: &str = r#"
spared=$6 together=$7 own=$8 targets=$9
await() { for _ in $(seq 150); do eval "$1" && return; sleep 0.1; done; echo "error: $2" >&2; exit 1; }
await "grep -qs '^ *$3 ' /proc/net/netfilter/nfnetlink_queue" "the shaper did not start"
chain=$1
rule() { iptables --wait --table mangle --append "$chain" "$@"; }
iptables --wait --table mangle --new-chain "$chain"
rule --source "$spared" --jump RETURN
rule --destination "$spared" --jump RETURN
[ -z "$together" ] || rule --source "$together" --destination "$together" --jump RETURN
rule --source "$own" --jump NFQUEUE --queue-num "$3" --queue-bypass
rule --source "$targets" --jump RETURN
rule --destination "$own" --jump NFQUEUE --queue-num "$3" --queue-bypass
iptables --wait --table mangle --insert FORWARD --jump "$chain"
await "iptables --wait --table mangle --list $chain -nvx | grep -q '^ *[1-9].*NFQUEUE'" "the members sent their peers nothing"
"#;

const CLEAN_UP: &str = r#"
if iptables --wait --table mangle --list-rules "$1" >/dev/null 2>&1; then
  iptables --wait --table mangle --delete FORWARD --jump "$1" || true
  iptables --wait --table mangle --flush "$1"
  iptables --wait --table mangle --delete-chain "$1"
fi
for id in "$1" "$1-probe"; do
  ctr --namespace k8s.io tasks delete --force "$id" 2>/dev/null || true
  ctr --namespace k8s.io containers delete "$id" 2>/dev/null || true
done
"#;

/// From inside the network of the container `${10}`, to the address `${11}`.
const PROBE: &str = r#"
pid=$(ctr --namespace k8s.io tasks list | sed -n "s/^${10}  *\([0-9][0-9]*\) .*/\1/p")
ctr --namespace k8s.io run --rm --cpu-shares 100000 --user 0 --with-ns "network:/proc/$pid/ns/net" "$2" "$1-probe" \
  /usr/local/bin/quorate probe "${11}" "$4"
"#;

impl Fault for Network {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (members, asked) = match (&self.node, self.member) {
            (Some(nodes), _) => cx.aim(nodes).await.map(|aim| (cx.hosted(&aim.nodes), Some(aim.asked)))?,
            (None, Some(role)) => (cx.members_with(role).await?, None),
            (None, None) => return Err(no_target("the members", "the step names none")),
        };
        let (places, containers) = (places(&members)?, cx.containers(&members).await?);
        let list = |on: Option<&Node>| {
            let there = places.iter().filter(|(node, _)| on.is_none_or(|it| it == node));
            Vec::from_iter(there.map(|(_, ip)| ip.to_string())).join(",")
        };
        let is_zone = matches!(self.node, Some(NodeTarget::Zone(_) | NodeTarget::ZoneOf(_)));
        let together = if is_zone || cx.is_minority(&members) { list(None) } else { String::new() };
        let (spared, impairment, seed) = (cx.spared().await?.join(","), impairment(self), cx.random());
        // Clear of the low numbers, which network policies use.
        let queue = rand::random_range(1000..=u16::MAX);

        // One shaper on each node, and one member there from which it is measured.
        let mut shapers = BTreeMap::new();
        for (member, (node, container)) in members.iter().zip(&containers) {
            let args = [
                cx.cluster.facts.agent.clone(),
                queue.to_string(),
                json!(impairment).to_string(),
                seed.wrapping_add(shapers.len() as u64).to_string(),
                spared.clone(),
                together.clone(),
                list(Some(node)),
                list(None),
                container.clone(),
                landmark(cx, node, &members).await?.to_string(),
            ];
            shapers.insert(&node.0, (&member.name, Daemon::new(node, args)));
        }
        let mut victims =
            if self.flap.is_some() { Victims::members(&members) } else { Victims::slowed(&members) };
        victims.0.asked = victims.0.asked.or(asked);
        let undo = Undo::each(shapers.values(), |(_, shaper)| shaper.undo(CLEAN_UP));
        let fault = cx.start(self, victims, Some(undo))?;

        let divert = async |shaper: &Daemon| {
            shaper.start(SHAPE).run().await?;
            shaper.beside(DIVERT).run().await
        };
        try_join_all(shapers.values().map(|(_, it)| divert(it)).collect::<Vec<_>>())
            .await
            .map_err(Error::Command)?;
        let probes = shapers.values().map(|(member, shaper)| measure(self, &fault, member, shaper));
        try_join_all(probes.collect::<Vec<_>>()).await?;
        Ok(fault.confirm_by_answer())
    }
}

fn impairment(spec: &Network) -> Impairment {
    let ms = |span: Option<Span>| span.map_or(0.0, |it| it.0.as_micros() as f64 / 1e3);
    Impairment {
        delay_ms: ms(spec.delay),
        jitter_ms: ms(spec.jitter),
        loss_percent: spec.loss.map_or(0.0, |it| it.0.into()),
        kbit: spec.bandwidth.map_or(0.0, |it| it.0 as f64 / 1e3),
        flap_ms: ms(spec.flap),
    }
}

/// The address of another worker that is up. The way there is shaped as the way to a peer is, but the probe takes none of
/// the store's bandwidth, and meets no other member's faults.
async fn landmark(cx: &StepContext<'_>, from: &Node, members: &[PodView]) -> Result<Ipv4Addr, Error> {
    let rank = |state: &State, Node(name): &Node| {
        let is_there = |pod: &PodView| pod.node.as_ref() == Some(name);
        let is_up = state.node(name).is_some_and(|node| node.ready == "True");
        (state.answering().any(|(pod, _)| is_there(pod)), is_up, !members.iter().any(is_there))
    };
    let others = cx.cluster.workers.iter().filter(|node| *node != from);
    let lacking = || no_target("another worker", "the cluster has none with an address");
    let node = cx.recorder.state(|state| others.max_by_key(|node| rank(state, node))).ok_or_else(lacking)?;
    Ok(cx.ranges(node).await?.first().ok_or_else(lacking)?.addr())
}

async fn measure(spec: &Network, fault: &Injection<'_>, member: &str, shaper: &Daemon) -> Result<(), Error> {
    let said = shaper.beside(PROBE).within(spec.timeout.0).run().await.map_err(Error::Command)?;
    let found: Impairment =
        said.parse().map_err(|_| Error::Unconfirmed(format!("no ping from {member} was answered")))?;
    for ((name, unit, asked), (.., found)) in impairment(spec).sizes().into_iter().zip(found.sizes()) {
        if asked > 0.0 {
            fault.require_size(format!("the {name} at {member}"), unit, asked, found)?;
        }
    }
    Ok(())
}
