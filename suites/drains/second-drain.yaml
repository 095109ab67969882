# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: second-drain
about: A second member's node is drained while the first is still out. The budget must hold it back.
suites: [conformance]
needs: [budget]
cluster: three-workers
store: {members: 3}
steps:
  - drain: {node: {hosting: follower}}
  - settle: [budget]
  - drain: {node: {hosting: follower}, timeout: 8s, may-block: true}
  # Longer than both limits on an outage.
  - hold: 12s
  - heal: all
