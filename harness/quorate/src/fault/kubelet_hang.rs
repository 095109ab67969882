//! `kubelet-hang`: a kubelet stops working while its containers run on.

use std::time::Duration;

use futures::future::try_join_all;
use quorate_plan::{Hang, KubeletHang};

use super::{Aim, Error, Nemesis, Undo};
use crate::cluster::Node;
use crate::tool;

/// Sets the freezer of the kubelet's own group, and not of its slice, which holds the pods too. `systemctl freeze`
/// is refused where the controllers are of cgroup v1.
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

pub async fn kubelet_hang(nemesis: &Nemesis<'_>, step: &str, it: &KubeletHang) -> Result<(), Error> {
    hang(nemesis, step, &nemesis.aim(&it.node, step).await?, it.mode, it.timeout).await
}

pub(super) async fn hang(
    nemesis: &Nemesis<'_>,
    step: &str,
    aim: &Aim,
    mode: Hang,
    within: Duration,
) -> Result<(), Error> {
    // No victims: the members run on, so nothing is excused until Kubernetes deletes them.
    let (id, nodes) = (nemesis.disturb(step, "kubelet-hang", aim, &[]), &aim.nodes);
    nemesis.plan_undo(
        id,
        &Undo::on_each(nodes, if mode == Hang::Frozen { Undo::Thaw } else { Undo::Unblock }),
    )?;
    let inject = |node: &Node| match mode {
        Hang::Frozen => node.script(FREEZER).arg("1").run(),
        Hang::AtStart => node.script(BLOCK).run(),
    };
    try_join_all(nodes.iter().map(inject).collect::<Vec<_>>()).await?;
    nemesis.confirm_silence(id, within, nodes).await
}

pub(super) async fn thaw(node: &Node) -> Result<(), tool::Error> {
    node.unless_stopped(node.script(FREEZER).arg("0")).await
}

pub(super) async fn unblock(node: &Node) -> Result<(), tool::Error> {
    node.unless_stopped(node.script(UNBLOCK)).await
}
