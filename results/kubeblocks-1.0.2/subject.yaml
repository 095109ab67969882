title: KubeBlocks v1.0.2
profile: kubeblocks-etcd
set: {next-etcd-image: "etcd:v3.6.11"}
about: |
  This is apecloud/kubeblocks with the etcd add-on of the same version. The add-on's image of bash and BusyBox was replaced by Debian's static builds of the two,
  with only the commands that the add-on's scripts need, and with a `cp` that replaces a program that is running. The add-on copies every command of that image onto
  each member's volume, so the published image may need larger volumes than the scenarios' 512 MiB. The image of tools had those builds in place of Alpine.
  `upgrade-store` leads to etcd 3.6.11. On a starved machine, requests through the Service failed for 8 to 13 s in it and in `zone-outage`. Those runs have no verdict.
  The search with random faults had `--seed 1 --exclude fill --exclude node-stop --exclude partition`, since those faults were known to fail.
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
    scenarios: [partition, one-way-partition, minority-partition, stalled-rollout, trial-2, trial-2-1, trial-2-2, finding-1, trial-3, trial-3-1, finding-2]
    fails: [service]
    control: leader-kill
    cause: |
      The add-on's `templates/cmpd.yaml` gives etcd no readiness probe, so a pod is an endpoint while its member or its disk is stalled, and while it is cut off. Between 32 and 52% of the requests then failed or were slow.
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
  - title: A leader that wakes from a stall can revoke leases that were kept. This is a fault of etcd 3.5.16, and not of the operator.
    scenarios: [trial-3-1]
    fails: [leases]
    control: leader-kill
    cause: |
      The leader was stalled for 13 s, and the others elected a new one, with which a client went on renewing its lease. When the old leader went on, its leases had run out by its own
      clock, and it had the new leader revoke them. `ensureLeadership` in etcd's `server/etcdserver/server.go` is meant to prevent that, but skips its check if Raft has just ticked, which it may have
      as soon as the process goes on. That is a race, and it was lost in one of the three trials with such a stall. [That trial](../results/kubeblocks-1.0.2/trial-3-1.yaml) is stored.
    report: "[etcd 15247](https://github.com/etcd-io/etcd/issues/15247) has the same effect from a stalled disk, and led to that function. We found none of this race."
  - title: Four crash points failed through a fault of quorate's, which is mended.
    scenarios:
      - expand-online-kill-update-components-878972
      - expand-online-kill-update-clusters-e52797
      - expand-online-stale-opsrequests-55bae8
      - expand-online-stale-persistentvolumeclaims-4edd06
    fails: [end-state]
    cause: |
      quorate counted the distinct times at which the request's three volumes were done, so it saw a difference if two were done in one second. That was the only difference in these trials,
      and in the one with no verdict. They have not been run again.
    report: None is due.
  - title: One partition failed a second check through a fault of quorate's, which is mended.
    scenarios: [minority-partition]
    fails: [responsive]
    cause: It is the same as on etcd-io's operator, and this record too now passes the check.
    report: None is due.
