# yaml-language-server: $schema=../../docs/scenario.schema.json
version: 1
name: upgrade
about: The operator goes from the release of `--from` to that of `--set` under load, and then meets a rotation.
suites: [conformance]
needs: [budget]
cluster: five-workers
store: {members: 5, storage: memory, preload: 1MiB}
steps:
  - hold: 2s
  - upgrade: {}
  # No event tells that the new release has had its first look at the store.
  - hold: 10s
  - settle: [healthy]
  - settle: [budget]
  # This one must finish, so a budget that blocks everything does not pass.
  - drain: {node: {hosting: follower}}
  - repeat: 2
    steps:
      - settle: [membership, budget]
      - drain: {node: {hosting: follower}, timeout: 15s, may-block: true}
  - heal: all
