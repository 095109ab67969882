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

#[cfg(test)]
mod tests {
    use backon::Retryable;

    use super::*;
    use crate::image::{Kubernetes, Stock, cached_or_present};
    use crate::util::polling;
    use crate::util::tool::docker;

    /// A kubelet with no API server, set up as kind does it, and one pod.
    const START: &str = r#"
mkdir -p /var/lib/kubelet
echo 'KUBELET_KUBEADM_ARGS="--kubeconfig= --bootstrap-kubeconfig="' >/var/lib/kubelet/kubeadm-flags.env
echo '{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, cgroupDriver: systemd, cgroupRoot: /kubelet,
  failSwapOn: false, staticPodPath: /etc/kubernetes/manifests, imageGCHighThresholdPercent: 100,
  evictionHard: {nodefs.available: 0%}, authentication: {webhook: {enabled: false}}, authorization: {mode: AlwaysAllow}}' |
  sed '1i ---' >/var/lib/kubelet/config.yaml
echo '{apiVersion: v1, kind: Pod, metadata: {name: idle},
  spec: {hostNetwork: true, containers: [{name: idle, image: "registry.k8s.io/pause:3.10"}]}}' |
  sed '1i ---' >/etc/kubernetes/manifests/idle.yaml
systemctl start kubelet
"#;

    struct Removed(Node);

    impl Drop for Removed {
        fn drop(&mut self) {
            let _ =
                std::process::Command::new("docker").args(["rm", "--force", "--volumes", &self.0.0]).output();
        }
    }

    /// It needs no cluster, so it also runs in a slow virtual machine with the other version of cgroups.
    #[tokio::test]
    async fn a_node_boots_and_its_kubelet_alone_is_frozen_and_thawed() {
        let image = cached_or_present(Stock::Node(Kubernetes::default())).await;
        let image = image.expect("no engine, or no node image in it: run the tests with ci/test");
        let Removed(node) = &Removed(Node(format!("quorate-test-{}", std::process::id())));
        let flags = "--detach --tty --privileged --cgroupns=private --tmpfs=/tmp --tmpfs=/run --volume=/var";
        let start = docker(["run", "--name", &node.0]).args(flags.split(' ')).arg(image);
        start.within(std::time::Duration::from_secs(600)).run().await.unwrap();
        node.await_boot().await;
        node.script(START).run().await.unwrap();

        let pod_runs = || node.script("[ $(ctr --namespace k8s.io tasks list | grep -c RUNNING) = 2 ]").run();
        let health =
            || node.script("curl --silent --fail --max-time 10 http://127.0.0.1:10248/healthz").run();
        pod_runs.retry(polling(500, 600)).await.unwrap();
        assert_eq!(health().await.unwrap(), "ok");

        node.script(FREEZER).arg("1").run().await.unwrap();
        let while_frozen = (health().await.is_ok(), pod_runs().await.is_ok());
        node.script(FREEZER).arg("0").run().await.unwrap();
        assert_eq!(while_frozen, (false, true));
        assert_eq!(health().await.unwrap(), "ok");
        assert_eq!(
            node.script("systemctl show --property NRestarts --value kubelet").run().await.unwrap(),
            "0"
        );
    }
}
