# yaml-language-server: $schema=../../docs/scenario.schema.json
# Also the sequence of https://github.com/elastic/cloud-on-k8s/issues/1703
version: 1
name: smoke
about: The leader's node is drained under load, and then returned to service.
suites: [conformance]
cluster: three-workers
store: {members: 3, preload: 1MiB}
steps:
  - drain: {node: {hosting: leader}}
  # Longer than the election allowance, so that a lost quorum cannot hide in it.
  - hold: 6s
  - heal: all
