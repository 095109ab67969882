# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: kubelet-freeze
about: The leader's kubelet is frozen until Kubernetes has deleted its pod, which keeps running.
suites: [conformance]
cluster: five-workers
timings: short
store: {members: 3}
steps:
  - kubelet-hang: {node: {hosting: leader}, mode: frozen}
  - settle: [terminating]
    timeout: 7m
  - hold: 6s
  - heal: all
