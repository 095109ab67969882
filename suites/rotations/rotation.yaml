# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: rotation
about: Three of five members' nodes are drained in turn while no replacement can be scheduled.
suites: [conformance, incidents]
needs: [budget]
cluster: five-workers
store: {members: 5, storage: memory, preload: 1MiB}
steps:
  - settle: [budget]
  # This one must finish, so a budget that blocks everything does not pass.
  - drain: {node: {hosting: follower}}
  - repeat: 2
    steps:
      - settle: [membership, budget]
      - drain: {node: {hosting: follower}, timeout: 15s, may-block: true}
  - heal: all
