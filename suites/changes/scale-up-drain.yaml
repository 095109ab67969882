# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: scale-up-drain
about: One member grows towards three, and the second voter's node is drained while the third cannot be scheduled.
suites: [conformance]
needs: [budget]
cluster: three-workers
store: {members: 1, preload: 1MiB}
steps:
  # This holds the store at two voters, where the loss of either costs the quorum.
  - drain: {node: {spare: 1}}
  - scale: {members: 3, until-voters: 2}
  - drain: {node: {hosting: last}, timeout: 8s, may-block: true}
  # Longer than both limits on an outage.
  - hold: 12s
  - heal: all
