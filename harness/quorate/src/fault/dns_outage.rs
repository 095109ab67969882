//! `dns-outage`: no query reaches the cluster's DNS, which runs on the control plane.

use futures::future::try_join_all;
use quorate_plan::action::DnsOutage;

use super::firewall::Table;
use super::{Confirmed, Error, Fault, StepContext, Undo, Victims, no_target};

/// Asks the container's own name server, from inside its network, and prints how many bytes of an answer came, 1 or 0.
const ASK: &str = r#"
server=$(sed -n 's/^nameserver *//p' "/proc/$pid/root/etc/resolv.conf" | head -n 1)
nsenter --net="/proc/$pid/ns/net" bash -ec '
  exec 3<>"/dev/udp/$0/53"
  printf "qq\1\0\0\1\0\0\0\0\0\0\3dns\7cluster\5local\0\0\1\0\1" >&3
  timeout "$1" head -c 1 <&3 | wc -c' "$server" "$3"
"#;

impl Fault for DnsOutage {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let witness = cx.recorder.state(|state| state.answering().next().map(|(pod, _)| pod.clone()));
        let witness = witness.ok_or_else(|| no_target("a member to ask DNS from", "none answers"))?;
        let (node, container) = cx.containers(std::slice::from_ref(&witness)).await?.remove(0);
        let is_answered = async |seconds: &str| {
            let said = node.script_in(&container, "", ASK).arg(seconds).within(self.timeout.0).run().await;
            said.map(|bytes| bytes != "0").map_err(Error::Command)
        };
        if !is_answered("5").await? {
            return Err(no_target("the cluster's DNS", format!("it does not answer {}", witness.name)));
        }

        let (table, nodes) = (Table::new(), &cx.cluster.control_planes);
        let fault =
            cx.start(self, Victims::nobody("for every pod"), Some(Undo::each(nodes, |it| table.undo(it))))?;
        let rules = || [("forward", "meta l4proto { tcp, udp } th dport 53 drop".to_owned())];
        try_join_all(nodes.iter().map(|node| table.add(node, rules()).run()).collect::<Vec<_>>()).await?;
        if is_answered("1").await? {
            return Err(Error::Unconfirmed(format!("DNS still answers {}", witness.name)));
        }
        Ok(fault.confirm_by_answer())
    }
}
