title: cozystack v0.5.4
profile: cozystack-etcd
about: |
  Each scenario was run once, with etcd 3.5.16. The runs had none of the checks `placement`, `responsive`, `service`, `reconciles`, `operator-stable`,
  `updates`, `atomic`, `watches` and `leases`. The first two pass on the stored records of `rotation` and `upgrade`.
  It passed every scenario of `conformance` that applies and has no finding below, but these were not run:
  the [grey failures](grey.md), the [second day](operations.md), `expand-shrink`, `expand-fixed`, `expand-operator-kill`, `expand-pod-kill`, `full-disk` and `moved-volume`.
  To reproduce a finding, run `quorate run SCENARIO --operator cozystack-etcd`. For `upgrade`, add `--from version=0.5.3`.
findings:
  - title: The status reports five ready members for as long as a replacement is pending.
    scenarios: [rotation, upgrade, stale-replacement]
    fails: [status-true]
    cause: v0.5.3 does the same.
    report: We have not searched for one.
  - title: A drain during a scale-up costs the quorum.
    scenarios: [scale-up-drain]
    fails: [quorum, available]
    cause: "While one member grows to three, the PodDisruptionBudget keeps `minAvailable: 1`, and lets one of two voters be evicted."
    report: We have not searched for one.
  - title: The node of a lone member can never be drained.
    scenarios: [lone-member]
    fails: [drain-ends]
    cause: "A store of one member gets `minAvailable: 1`."
    report: We have not searched for one.
  - title: A member is never replaced after a graceful reboot.
    scenarios: [graceful-reboot]
    fails: [converges, membership, node-returns]
    cause: The node's shutdown leaves its pod in the phase Succeeded.
    report: We have not searched for one.
  - title: A larger volume size is accepted, but no volume grows.
    scenarios: [expand-online, expand-ephemeral]
    fails: [capacity]
    cause: |
      The operator adopts a larger `storage.size`, even for members in memory. `explore --seed 1 --for 30m` found the same, and nothing else, in 4 schedules
      with 26 faults.
    report: We have not searched for one.
