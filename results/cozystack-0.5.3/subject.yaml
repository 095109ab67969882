title: cozystack v0.5.3
profile: cozystack-etcd
about: |
  Only `rotation` has been run, once, with etcd 3.5.16. `harness/judge/tests/records` has its record. To reproduce the findings, run
  `quorate run rotation --operator cozystack-etcd --set version=0.5.3`.
findings:
  - title: Evictions leave fewer than a majority of the members.
    scenarios: [rotation]
    fails: [quorum-floor]
    cause: |
      The PodDisruptionBudget uses `maxUnavailable`, so it allows more evictions as memory-backed members leave. Five members are evicted down to two.
      v0.5.4 passes this check.
    report: Pull request 351 mended it.
  - title: A replacement member crash-loops on an outdated member list.
    scenarios: [rotation]
    fails: [converges, membership]
    cause: It is not replaced within 6 minutes. v0.5.4 passes these checks.
    report: Pull request 352 mended it.
