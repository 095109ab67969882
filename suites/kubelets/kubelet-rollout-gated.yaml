# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: kubelet-rollout-gated
about: The same rollout asks each kubelet for its health, and halts after the first batch.
suites: [conformance]
cluster: five-workers
timings: short
store: {members: 5, preload: 1MiB}
deadline: 20m
steps:
  - kubelet-rollout: {batch: 30%, gate: true}
  - heal: all
