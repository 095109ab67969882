title: cozystack v0.5.4
profile: cozystack-etcd
about: |
  Each scenario was run once, with etcd 3.5.16. The runs had none of the checks `placement`, `responsive`, `service`, `reconciles`, `operator-stable`,
  `updates`, `atomic`, `watches` and `leases`. The first two pass on the stored records of `rotation` and `upgrade`.

  It fails `rotation`, `upgrade`, `stale-replacement`, `scale-up-drain`, `lone-member`, `graceful-reboot`, `expand-online` and `expand-ephemeral` in the ways that the next section gives for
  a later commit. `explore --seed 1 --for 30m` found the failure of `expand-online`, and nothing else, in 4 schedules with 26 faults.
  It passed every other scenario of `conformance` that applies, but these were not run:
  the [grey failures](grey.md), the [second day](operations.md), `expand-shrink`, `expand-fixed`, `expand-operator-kill`, `expand-pod-kill`, `full-disk` and `moved-volume`.
  To reproduce a failure, run `quorate run SCENARIO --operator cozystack-etcd`. For `upgrade`, add `--from version=0.5.3`.
