//! `kubelet-hang`: a kubelet stops working while its containers run on.

use futures::future::try_join_all;
use quorate_plan::action::{Hang, KubeletHang};

use super::aim::Aim;
use super::{Confirmed, Error, Fault, StepContext, Undo, Victims};
use crate::cluster::Node;

/// Sets to `$1` the freezer of the kubelet's own group, and not of its slice, which holds the pods too.
/// `systemctl freeze` is refused where the controllers are of cgroup v1.
const FREEZER: &str = r#"
group=$(systemctl show --property ControlGroup --value kubelet)
for root in /sys/fs/cgroup /sys/fs/cgroup/unified; do
  if [ -n "$group" ] && [ -f "$root$group/cgroup.freeze" ]; then echo "$1" >"$root$group/cgroup.freeze"; exit; fi
done
[ "$1" = 0 ] || { echo "error: the kubelet has no cgroup.freeze: use mode at-start" >&2; exit 1; }
"#;

/// A killed kubelet is back within a second, so it is the start that is held up. Under /run, a reboot ends that.
const BLOCK: &str = r"
mkdir -p /run/systemd/system/kubelet.service.d
printf '[Service]\nTimeoutStartSec=infinity\nExecStartPre=/bin/sleep infinity\n' >/run/systemd/system/kubelet.service.d/hang.conf
systemctl daemon-reload
systemctl restart --no-block kubelet
";

/// Stopped first, since a restart would only join the start that is under way.
const UNBLOCK: &str = r"
[ -d /run/systemd/system/kubelet.service.d ] || exit 0
rm -f /run/systemd/system/kubelet.service.d/hang.conf
systemctl daemon-reload
systemctl stop kubelet
systemctl start kubelet
";

impl Fault for KubeletHang {
    async fn inject(&self, cx: &StepContext<'_>) -> Result<Confirmed, Error> {
        hang(cx, self, &cx.aim(&self.node).await?).await
    }
}

/// Hangs the kubelets of `aim`, whichever nodes `spec` names.
pub(super) async fn hang(cx: &StepContext<'_>, spec: &KubeletHang, aim: &Aim) -> Result<Confirmed, Error> {
    let (script, undo_script) = match spec.mode {
        Hang::Frozen => (FREEZER, FREEZER),
        Hang::AtStart => (BLOCK, UNBLOCK),
    };
    let undo = Undo::each(&aim.nodes, |node| Undo::script(node, undo_script, &["0"]));
    // The members run on, so nothing is excused until Kubernetes deletes them.
    let fault = cx.start(spec, Victims::nodes(aim, &[]), Some(undo))?;
    let inject = |node: &Node| node.script(script).arg("1").run();
    try_join_all(aim.nodes.iter().map(inject).collect::<Vec<_>>()).await?;
    fault.confirm_silence(spec.timeout.0, &aim.nodes).await
}
