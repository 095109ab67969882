title: etcd-druid v0.37.1
profile: etcd-druid
about: |
  This is gardener/etcd-druid with etcd-wrapper v0.6.2 and etcd-backup-restore v0.41.2, which are the versions that it takes by itself. The wrapper has etcd 3.4.34 built in.
  It had no backup store, and a new store takes about two minutes to start. Its profile allows the status a lag of 45 s.
findings:
  - title: A rollout takes down a second member while one is stalled.
    scenarios: [stalled-rollout]
    fails: [quorum, available, quorum-floor, no-self-harm]
    control: rollout
    cause: |
      `internal/component/statefulset/builder.go` gives the StatefulSet the strategy `RollingUpdate`, which restarts the pod with the highest ordinal whatever the state of the others.
      No write was acknowledged until the stalled member went on. No data was lost.
    report: "[Issue 588](https://github.com/gardener/etcd-druid/issues/588). [Pull request 879](https://github.com/gardener/etcd-druid/pull/879) has the design of a remedy."
  - title: Members that return from a partition can keep the others from electing a leader.
    scenarios: [minority-partition]
    fails: [quorum]
    control: leader-kill
    cause: |
      etcd 3.4 has Raft's pre-vote off by default, and the configuration in `internal/component/configmap/etcdconfig.go` does not turn it on. Members that are cut off raise their terms, and
      depose the leader when they return. Their logs are behind, so they cannot win, but each of their campaigns restarts the others' election timers. Chance decides how long that lasts:
      in the first run it was 6.1 s, against a limit of 5 s. No data was lost.
    report: "[etcd 8499](https://github.com/etcd-io/etcd/issues/8499) describes it. We found none against the operator."
  - title: A member whose log has lost its end crash-loops, and is not replaced.
    scenarios: [trial-3, trial-3-1, trial-3-2]
    fails: [converges, membership]
    control: corrupt-log
    cause: |
      `explore --seed 1` found this. The sidecar's `verifyWALDir`, in `pkg/initializer/validator/datavalidator.go`, accepts a log that ends early, and etcd cuts off the torn record as it would after a power cut. The
      leader knows that the member had more, so the member panics with "tocommit is out of range" at each start. Only an election ends that, which is how one of the three trials recovered. The other
      members went on serving. [The trial that failed again](../results/etcd-druid-0.37.1/trial-3-2.yaml) is stored, and was not shrunk further.
    report: "[etcd 13509](https://github.com/etcd-io/etcd/issues/13509) describes the panic. We found none against the operator."
