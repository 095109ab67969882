# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: kubelet-rollout
about: A kubelet that hangs at its start is rolled out in batches with no check between them, until every node is lost.
suites: [conformance, incidents]
cluster: five-workers
timings: short
store: {members: 5, preload: 1MiB}
# Enough for --stock-timings.
deadline: 20m
steps:
  - kubelet-rollout: {batch: 30%}
  # Longer than the short toleration, to show that evictions have stopped.
  - hold: 12s
  - heal: all
