//! `api-outage`: the API server refuses everything in the cluster, and the controllers are down. Only quorate still
//! reaches it, to watch the store and to change the world that the others come back to.

use futures::future::try_join_all;
use quorate_plan::action::ApiOutage;

use super::firewall::Table;
use super::{Confirmed, Error, Fault, StepContext, Undo, Victims};
use crate::cluster::Node;

/// In a real outage these two lose their Leases and exit. If they ran on, they would return to find every node overdue.
/// Their kubelet would restart them, and in time the API server too.
const STOP: &str = r"
systemctl stop kubelet
pkill -KILL -x 'kube-controller|kube-scheduler' || true
";

/// A new kubelet knows of no back-off, so it restarts them at once.
const START: &str = r#"
systemctl start kubelet
is_up() { curl --silent --fail --insecure --noproxy '*' --max-time 2 "https://127.0.0.1:$1/healthz" >/dev/null; }
for _ in $(seq 200); do is_up 10257 && is_up 10259 && exit; sleep 0.2; done
echo "error: Kubernetes' controllers did not come back" >&2
exit 1
"#;

/// Tries the server that the node's kubelet uses. curl exits with 7 if it is refused.
const REFUSED: &str = r#"
server=$(sed -n 's/^ *server: *//p' /etc/kubernetes/kubelet.conf)
curl --silent --insecure --noproxy '*' --max-time 5 "$server/livez" >/dev/null || [ $? != 7 ] || exit 0
echo "error: $server does not refuse $(hostname)" >&2
exit 1
"#;

impl Fault for ApiOutage {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        let (table, control_planes) = (Table::new(), &cx.cluster.control_planes);
        let starts = Undo::each(control_planes, |node| Undo::script(node, START, &[]));
        let undo = Undo::InTurn(vec![Undo::each(cx.cluster.nodes(), |node| table.undo(node)), starts]);
        let fault = cx.start(self, Victims::nobody("for the whole cluster"), Some(undo))?;

        try_join_all(control_planes.iter().map(|node| node.script(STOP).run()).collect::<Vec<_>>()).await?;
        // The server calls itself on loopback, and quorate comes in from outside the node.
        let from =
            [("output", "ip daddr != 127.0.0.0/8"), ("forward", ""), ("input", "iifname != { lo, eth0 }")];
        let refuse = async |node: &Node| {
            let rules =
                from.map(|(hook, from)| (hook, format!("{from} tcp dport 6443 reject with tcp reset")));
            node.unless_stopped(table.add(node, rules)).await?;
            node.unless_stopped(node.script(REFUSED).within(self.timeout.0)).await
        };
        try_join_all(cx.cluster.nodes().map(&refuse).collect::<Vec<_>>()).await.map_err(Error::Command)?;
        Ok(fault.confirm_by_answer())
    }
}
