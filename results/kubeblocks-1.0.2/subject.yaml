title: KubeBlocks v1.0.2
profile: kubeblocks-etcd
set: {next-etcd-image: "etcd:v3.6.11"}
about: |
  This is apecloud/kubeblocks with the etcd add-on of the same version. The add-on's image of bash and BusyBox was replaced by Debian's static builds of the two,
  with only the commands that the add-on's scripts need, and with a `cp` that replaces a program that is running. The add-on copies every command of that image onto
  each member's volume, so the published image may need larger volumes than the scenarios' 512 MiB. The image of tools had those builds in place of Alpine.
  `upgrade-store` leads to etcd 3.6.11. It and `zone-outage` have no verdict, because the machine was starved while requests through the Service failed.
findings:
  - title: Volumes do not grow while the cluster is stopped.
    scenarios: [expand-offline, expand-offline-kill]
    fails: [capacity]
    control: expand-online
    cause: |
      KubeBlocks accepts a VolumeExpansion request for a stopped cluster, but changes no claim until the cluster has been started. It does so on purpose, in `handleUpdate` of
      `controllers/apps/component/transformer_component_workload.go`. So it has no offline expansion, and storage that cannot grow while it is in use has to win a race with the
      starting pods. In these runs it did win, and no data was lost.
    report: We found none.
  - title: A member that cannot serve stays Ready, so clients are sent to it.
    scenarios: [partition, one-way-partition, minority-partition, stalled-rollout]
    fails: [service]
    control: leader-kill
    cause: |
      The add-on's `templates/cmpd.yaml` gives etcd no readiness probe, so a pod is an endpoint while its member is stalled or cut off. Between 32 and 52% of the requests then failed or were slow.
      By default the add-on makes only a headless Service, so this was measured through quorate's [stand-in](checks.md#the-clients-service). No data was lost.
    report: We found none.
  - title: A restart or an upgrade takes down a second member while one is stalled.
    scenarios: [stalled-rollout, stalled-upgrade]
    fails: [quorum, available, quorum-floor, no-self-harm]
    control: rollout
    cause: |
      `rollingUpdateQuota` in `pkg/controller/instanceset/reconciler_update.go` counts the pods that are not available, and with no readiness probe a stalled member is not among them.
      No write was acknowledged for 10 to 19 s. No data was lost.
    report: We found none.
  - title: A member that restarts on a full disk never starts again, even after its volume has grown.
    scenarios: [full-disk]
    fails: [quorum, available, converges, membership]
    control: expand-online
    cause: |
      At each start, `update_etcd_conf` in the add-on's `scripts/start.sh` copies a template over `etcd.conf` on the data volume. On a full disk that leaves the file empty. Every later start
      first looks for a key in that file, finds none, and exits, because the script runs with `set -e` and `pipefail`. Two of three members were lost in this way, and the store stayed down.
    report: We found none.
  - title: A member is never replaced after a graceful reboot.
    scenarios: [graceful-reboot]
    fails: [converges, membership, node-returns]
    control: power-cut
    cause: |
      The node's shutdown leaves the member's pod in the phase Succeeded, which the kubelet never restarts. A StatefulSet would delete such a pod, but KubeBlocks' InstanceSet, in
      `pkg/controller/instanceset/reconciler_instance_alignment.go`, only creates the pods whose names are missing.
    report: "[Issue 10135](https://github.com/apecloud/kubeblocks/issues/10135) reports the same of a preempted pod."
  - title: A store of one member that is scaled to three loses its quorum, and does not regain it.
    scenarios: [scale-up]
    fails: [quorum, available, reconciles]
    control: operator-kill
    cause: |
      The add-on's `scripts/member-join.sh` adds the second member as a voter, so the store needs it at once. But `scripts/start.sh` gives that member a list of all three pods, and etcd refuses to
      start with a list that is longer than the cluster's. The control adds only one member, to two. The run was interrupted after four minutes without a write.
    report: "[Issue 10917](https://github.com/apecloud/kubeblocks/issues/10917) has the same refusal as a passing race, when one member is added to three. We found none of the lasting outage."
  - title: One partition failed a second check through a fault of quorate's, which is mended.
    scenarios: [minority-partition]
    fails: [responsive]
    cause: It is the same as on etcd-io's operator, and this record too now passes the check.
    report: None is due.
