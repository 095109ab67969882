# yaml-language-server: $schema=../../docs/scenario.schema.json
# After https://github.com/bitnami/charts/issues/16069
version: 1
name: moved-volume
about: A member's node is drained and stays cordoned. Its volume follows it to another node.
suites: [conformance]
cluster: five-workers
timings: short
store: {members: 3, class: quorate-online, volume: 512Mi, preload: 1MiB}
steps:
  - drain: {node: {hosting: follower}}
  - settle: [healthy]
  - heal: all
